package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Every path here is relative to the control root, and is opened through an os.Root so that no link leads out of it.
const (
	skillsDir    = ".agents/skills"
	linksDir     = ".claude/skills" // This is for the agent CLIs that do not read skillsDir.
	reportsDir   = ".agents/reports"
	manifestFile = ".agents/mam/install.json"
	stateDir     = ".mam"
	stateIgnore  = stateDir + "/.gitignore"
	registryFile = stateDir + "/agent-sessions.yaml"
	worktreesDir = stateDir + "/worktrees"
	savedDir     = stateDir + "/saved-skills"
	lockFile     = stateDir + "/install.lock"
	stageDir     = stateDir + "/install-stage"
	journalFile  = stageDir + "/journal.json" // lib.sh looks for it too
	skillPrefix  = "multi-agent-mux-"

	// Binary is the installed mam.
	Binary = stateDir + "/bin/mam"
)

// sharedFolders may be the user's own. They are removed only if an install made them.
var sharedFolders = []string{".agents", ".agents/mam", skillsDir, ".claude", linksDir}

// isSkillPlace reports whether MAM could have installed a skill file or link at name.
func isSkillPlace(name string) bool {
	return fs.ValidPath(name) && (name == skillsDir+"/lib.sh" || inSkillFolder(path.Dir(name)) ||
		path.Dir(name) == linksDir && strings.HasPrefix(path.Base(name), skillPrefix))
}

func inSkillFolder(folder string) bool { return strings.HasPrefix(folder, skillsDir+"/"+skillPrefix) }

// tree is a control root.
type tree struct{ *os.Root }

func openTree(dir string) (tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return tree{}, fmt.Errorf("%w; name the repository's folder", err)
	}
	return tree{root}, nil
}

func (t tree) abs(name string) string { return path.Join(t.Name(), name) }

func (t tree) exists(name string) bool {
	_, err := t.Lstat(name)
	return err == nil
}

// checkNoDetour refuses a skill folder that is a link: what lies behind it is somebody else's.
func (t tree) checkNoDetour(name string) error {
	for folder := path.Dir(name); inSkillFolder(folder); folder = path.Dir(folder) {
		if info, err := t.Lstat(folder); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is not a plain folder; move it away", t.abs(folder))
		}
	}
	return nil
}

// missingFolders lists the folders above names that do not exist, outermost first.
func (t tree) missingFolders(names []string) []string {
	var missing []string
	for _, name := range names {
		for folder := path.Dir(name); folder != "." && !t.exists(folder); folder = path.Dir(folder) {
			missing = append(missing, folder)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// removeIfEmpty takes folders outermost first.
func (t tree) removeIfEmpty(folders ...string) {
	for _, folder := range slices.Backward(folders) {
		if info, err := t.Lstat(folder); err == nil && info.IsDir() {
			_ = t.Remove(folder)
		}
	}
}

// pruneAbove removes the skill folders that the removal of name left empty.
func (t tree) pruneAbove(name string) {
	for folder := path.Dir(name); inSkillFolder(folder); folder = path.Dir(folder) {
		t.removeIfEmpty(folder)
	}
}

func (t tree) removeIfThere(name string) error {
	if err := t.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
