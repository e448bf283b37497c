package install

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// A manifest comes with a clone, and says what an update may delete. It is refused, or it names only MAM's places.
func FuzzManifest(f *testing.F) {
	for _, name := range []string{
		".agents/skills/lib.sh", ".agents/skills/multi-agent-mux-x/../../../a", ".claude/skills/multi-agent-mux-x",
	} {
		f.Add(`{"version":1,"release":"1","files":{"` + name + `":"x"},"folders":[".agents"]}`)
	}
	root := f.TempDir()
	path := filepath.Join(root, manifestFile)
	assert.NilError(f, os.MkdirAll(filepath.Dir(path), 0o700))
	own := regexp.MustCompile(`^\.(agents|claude)/skills/(lib\.sh$|multi-agent-mux-)`)
	f.Fuzz(func(t *testing.T, content string) {
		assert.NilError(t, os.WriteFile(path, []byte(content), 0o600))
		manifest, err := ReadManifest(root)
		if err != nil {
			assert.ErrorContains(t, err, path)
			return
		}
		for name := range manifest.Files {
			assert.Assert(t, own.MatchString(filepath.Clean(name)), name)
		}
		for _, folder := range manifest.Folders {
			assert.Assert(t, strings.HasPrefix(folder, ".agents") || strings.HasPrefix(folder, ".claude"), folder)
		}
	})
}

// No password of a URL reaches the manifest, whatever it holds.
func FuzzCredentials(f *testing.F) {
	f.Add("https", "user", "p@ss:w?rd#")
	f.Add("git+ssh", "git", "%zz")
	f.Fuzz(func(t *testing.T, scheme, user, password string) {
		if !regexp.MustCompile(`^[a-z][a-z+]*$`).MatchString(scheme) || scheme == "file" ||
			strings.Contains(user+password, "/") || strings.Contains(user, "SECRET") {
			return // For git, a slash ends the host.
		}
		shared := Source{Location: scheme + "://" + user + ":" + password + "SECRET@host/repo.git"}.shared().Location
		assert.Assert(t, !strings.Contains(shared, "SECRET") && strings.HasSuffix(shared, "host/repo.git"), shared)
	})
}
