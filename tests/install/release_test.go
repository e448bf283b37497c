// Package install tests what a user does with a release: install, update and remove it, and follow its skills.
package install

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

const (
	nextVersion = "99.0.0"
	target      = runtime.GOOS + "-" + runtime.GOARCH
	nextPackage = "mam-" + nextVersion + "-" + target
	manifest    = ".agents/mam/install.json"
	installed   = ".mam/bin/mam"
	statusSkill = ".agents/skills/multi-agent-mux-status/SKILL.md"
)

// scratch holds the next release, which all tests share and none changes.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "mam-release"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

var buildNext = sync.OnceValue(func() error {
	build := exec.Command("bash", "-ec", `
		mkdir "$0/source"
		cp -R go.mod go.sum core skills deploy docs ./*.md "$0/source"
		cd "$0/source"
		for file in core/internal/base/version/version.go skills/*/SKILL.md; do
			sed 's/"[0-9]*\.[0-9]*\.[0-9]*"$/"'$1'"/' "$file" >edited && mv edited "$file"
		done
		deploy/dist.sh "$0/dist" "$2"`, scratch, nextVersion, target)
	build.Dir = "../.."
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// next copies the "source" or the "dist" of this code under a later version number into the world.
func next(w *rig.World, part string) string {
	w.Must(buildNext())
	dir := filepath.Join(w.Dir, "the "+part)
	w.Must(os.CopyFS(dir, os.DirFS(filepath.Join(scratch, part))))
	return dir
}

// allowGo lets the world build from this machine's caches, and download nothing.
func allowGo(w *rig.World) {
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	w.Must(err)
	values := strings.Split(string(out), "\n")
	w.Link("go", values[0]+"/bin/go")
	w.Setenv("GOCACHE", values[1])
	w.Setenv("GOMODCACHE", values[2])
	w.Setenv("GOPROXY", "off")
}

func deploy(w *rig.World, script string, args ...string) *rig.Command {
	return w.Command(filepath.Join(w.Checkout, "deploy", script), args...)
}

func versionOf(w *rig.World, binary string) string {
	return strings.Fields(w.Command(w.Path(binary), "--version").Run().OK().Stdout)[2]
}

var skillVersion = regexp.MustCompile(`(?m)^  version: "(.*)"$`)

// assertVersion wants the binary, the nine skills and the manifest to agree, and no temporary folder left.
func assertVersion(t *testing.T, w *rig.World, version string) {
	t.Helper()
	assert.Equal(t, versionOf(w, installed), version)
	assert.Assert(t, strings.Contains(w.Read(manifest), `"release": "`+version+`"`))
	skills, err := fs.Glob(os.DirFS(w.Repo), ".claude/skills/multi-agent-mux-*/SKILL.md")
	assert.NilError(t, err)
	assert.Equal(t, len(skills), 9)
	for _, skill := range skills {
		assert.Equal(t, skillVersion.FindStringSubmatch(w.Read(skill))[1], version, skill)
	}
	left, err := fs.Glob(os.DirFS(w.Tmp), "mam-fetch.*")
	assert.NilError(t, err)
	assert.Equal(t, len(left), 0)
}

// everything maps each file, folder and link of the repository, git's own included, to its mode and content.
func everything(w *rig.World) map[string]string {
	found := map[string]string{}
	w.Must(fs.WalkDir(os.DirFS(w.Repo), ".", func(name string, entry fs.DirEntry, err error) error {
		w.Must(err)
		info, err := entry.Info()
		w.Must(err)
		content, _ := os.Readlink(w.Path(name))
		if entry.Type().IsRegular() {
			content = w.Read(name)
		}
		found[name] = fmt.Sprintf("%v %x", info.Mode(), sha256.Sum256([]byte(content)))
		return nil
	}))
	return found
}

// createInstalled starts a scripted agent through the installed skill.
func createInstalled(w *rig.World, spec rig.Spec) *rig.Agent {
	agent := w.Agent(spec)
	w.Wrapper("create_session.sh", agent.CreateFlags()...).Run().OK()
	return agent
}

func runLoop(w *rig.World) {
	createInstalled(w, rig.Spec{Name: "maker", Role: "creator"})
	createInstalled(w, rig.Spec{Name: "rev"})
	w.Wrapper("run_loop.sh", "--task", "Change something.", "--json").Run().OK().Says(`"approved"`)
}
