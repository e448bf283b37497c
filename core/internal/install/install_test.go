package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/base/fault"
)

func TestInstallUpdateRemoveLeavesEachLayoutAsItWas(t *testing.T) {
	layouts := map[string]func(t *testing.T, root string){
		"nothing": func(*testing.T, string) {},
		"empty folders of the user's": func(t *testing.T, root string) {
			assert.NilError(t, os.MkdirAll(root+"/.claude/skills", 0o750))
			assert.NilError(t, os.Mkdir(root+"/.agents", 0o750))
		},
		"links folder is the skills folder": func(t *testing.T, root string) {
			write(t, root+"/.agents/skills/own/SKILL.md", "own")
			link(t, "../.agents/skills", root+"/.claude/skills")
		},
		"the same before it exists": func(t *testing.T, root string) {
			link(t, "../.agents/skills", root+"/.claude/skills")
		},
		"skills folder is the links folder": func(t *testing.T, root string) {
			write(t, root+"/.claude/skills/own/SKILL.md", "own")
			link(t, "../.claude/skills", root+"/.agents/skills")
		},
		"links folder at another depth": func(t *testing.T, root string) {
			write(t, root+"/tools/ai/config/settings.json", "{}")
			link(t, "tools/ai/config", root+"/.claude")
		},
	}
	for name, layOut := range layouts {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			layOut(t, root)
			before := contents(t, root)
			mustInstall(t, root, sampleRelease(t, "1"))
			assert.Equal(t, mustInstall(t, root, sampleRelease(t, "2")).Previous, "1")
			assert.Equal(t, read(t, root+"/.claude/skills/multi-agent-mux-one/SKILL.md"), "one 2")
			for path := range contents(t, root) {
				assert.Check(t, !strings.Contains(path, "mux-v1"), "%s outlived its version", path)
			}
			assert.Assert(t, mustRemove(t, root).Kept == nil)
			assert.DeepEqual(t, contents(t, root), before)
		})
	}
}

func TestSecondInstallChangesNothingAndStopsNobody(t *testing.T) {
	root, release := t.TempDir(), sampleRelease(t, "1")
	mustInstall(t, root, release)
	before := contents(t, root)
	release.Source = Source{}
	result, err := Install(t.Context(), root, release, func() error { return errors.New("busy") })
	assert.NilError(t, err)
	assert.Assert(t, !result.Changed)
	assert.DeepEqual(t, contents(t, root), before)
}

func TestInstallMendsWhatIsMissingOrNotExecutable(t *testing.T) {
	root, release := t.TempDir(), sampleRelease(t, "1")
	mustInstall(t, root, release)
	whole := contents(t, root)
	assert.NilError(t, os.Remove(root+"/"+oneSkill))
	assert.NilError(t, os.Chmod(root+"/"+oneScript, 0o644))
	assert.Equal(t, mustInstall(t, root, release).Saved, "")
	assert.DeepEqual(t, contents(t, root), whole)
}

func TestInstallOverwritesNothingThatIsNotItsOwn(t *testing.T) {
	obstacles := map[string]func(t *testing.T, root string){
		"lib.sh is not MAM's": func(t *testing.T, root string) {
			write(t, root+"/.agents/skills/lib.sh", "mine")
		},
		"SKILL.md is not MAM's": func(t *testing.T, root string) { write(t, root+"/"+oneSkill, "mine") },
		"multi-agent-mux-one is not MAM's": func(t *testing.T, root string) {
			write(t, root+"/.claude/skills/multi-agent-mux-one/SKILL.md", "mine")
		},
		"is not a plain folder": func(t *testing.T, root string) {
			link(t, "../..", root+"/.agents/skills/multi-agent-mux-one")
		},
		"must be a folder inside": func(t *testing.T, root string) { link(t, t.TempDir(), root+"/.agents") },
	}
	for cause, place := range obstacles {
		t.Run(cause, func(t *testing.T) {
			root := t.TempDir()
			place(t, root)
			before := contents(t, root)
			_, err := Install(t.Context(), root, sampleRelease(t, "1"), idle)
			assert.ErrorContains(t, err, cause)
			assert.Equal(t, fault.KindOf(err), fault.Refused)
			Tidy(root)
			assert.DeepEqual(t, contents(t, root), before)
		})
	}
}

func TestLinksFolderOutsideTheRepositoryIsLeftAlone(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	link(t, outside, root+"/.claude")
	result := mustInstall(t, root, sampleRelease(t, "1"))
	assert.Assert(t, strings.Contains(result.Warnings[0], "not linked"))
	assert.Equal(t, len(contents(t, outside)), 1)
}

func TestEditsAreSavedAndAdditionsStay(t *testing.T) {
	root := t.TempDir()
	mustInstall(t, root, sampleRelease(t, "1"))
	write(t, root+"/"+oneSkill, "edited once")
	notes := root + "/.agents/skills/multi-agent-mux-v1/notes.md"
	write(t, notes, "added")
	updated := mustInstall(t, root, sampleRelease(t, "2"))
	assert.Equal(t, read(t, updated.Saved+"/multi-agent-mux-one/SKILL.md"), "edited once")
	assert.Equal(t, len(contents(t, updated.Saved)), 3, "only the edited file is saved")
	assert.Equal(t, read(t, root+"/"+oneSkill), "one 2")

	write(t, root+"/"+oneSkill, "edited twice")
	removed := mustRemove(t, root)
	assert.Equal(t, read(t, removed.Saved+"/multi-agent-mux-one/SKILL.md"), "edited twice")
	assert.Equal(t, read(t, updated.Saved+"/multi-agent-mux-one/SKILL.md"), "edited once")
	assert.Equal(t, read(t, notes), "added")
}

func TestStateGoesOnlyOnRequestAndNeverWithAWorktree(t *testing.T) {
	root := t.TempDir()
	write(t, root+"/.mam.env", "MAM_MUX=tmux")
	before := contents(t, root)
	mustInstall(t, root, sampleRelease(t, "1"))
	write(t, root+"/.mam/jobs/1/report.md", "report")
	write(t, root+"/.mam/worktrees/fix/main.go", "unsaved work")
	write(t, root+"/.agents/reports/20260101-120000-7/run.log", "summary")
	_, err := Remove(t.Context(), root, true)
	assert.ErrorContains(t, err, "git worktree remove")
	assert.Equal(t, read(t, root+"/"+oneSkill), "one 1")

	assert.NilError(t, os.RemoveAll(root+"/.mam/worktrees/fix"))
	_, err = Remove(t.Context(), root, true)
	assert.NilError(t, err)
	assert.DeepEqual(t, contents(t, root), before)
}

func TestRemoveKeepsStateAndReports(t *testing.T) {
	root := t.TempDir()
	mustInstall(t, root, sampleRelease(t, "1"))
	write(t, root+"/.mam/jobs/1/report.md", "report")
	write(t, root+"/.agents/reports/20260101-120000-7/run.log", "summary")
	assert.DeepEqual(t, mustRemove(t, root).Kept, []string{
		filepath.Join(root, reportsDir), filepath.Join(root, stateDir),
	})
	assert.Equal(t, read(t, root+"/.mam/jobs/1/report.md"), "report")
	assert.Equal(t, read(t, root+"/.agents/reports/20260101-120000-7/run.log"), "summary")
}
