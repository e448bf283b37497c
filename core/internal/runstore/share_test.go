package runstore

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

func TestExportIsIgnoredWhateverItsFolderHeld(t *testing.T) {
	for _, held := range []string{"", ".gitkeep", ".gitignore", "old/notes.md", "20261224-notes.md"} {
		root := workspace.Root{Dir: t.TempDir()}
		assert.NilError(t, os.Mkdir(root.State(), 0o700))
		if path := filepath.Join(root.Reports(), held); held != "" {
			assert.NilError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			assert.NilError(t, os.WriteFile(path, []byte("*.tmp\n"), 0o600))
		}
		assert.NilError(t, In(root).Export(loop.Record{Run: "20270101-120000000-abcdef"}, nil, nil))
		status := exec.Command("sh", "-c", "git init -q && git status --porcelain -uall .agents")
		status.Dir = root.Dir
		untracked, err := status.Output()
		assert.NilError(t, err)
		want := "?? .agents/reports/" + held + "\n"
		if held == "" {
			want = ""
		}
		assert.Equal(t, string(untracked), want)
	}
}

func TestExportIsIgnoredDespiteAnException(t *testing.T) {
	store, record := In(workspace.Root{Dir: t.TempDir()}), loop.Record{Run: "20270101-120000000-abcdef"}
	assert.NilError(t, errors.Join(store.root.Prepare(), os.MkdirAll(store.root.Reports(), 0o700)))
	assert.NilError(t, os.WriteFile(filepath.Join(store.root.Reports(), ignoreFile), []byte("*\n!*/\n!*.md\n"), 0o600))
	assert.NilError(t, store.Export(record, map[string]string{SummaryFile: "Done."}, nil))
	assert.Assert(t, exists(filepath.Join(store.ExportDir(record.Run), ignoreFile)))
}

func TestAVerdictIsMaskedWhateverItsReviewerIsCalled(t *testing.T) {
	t.Setenv("API_TOKEN", "12345678")
	masked, err := Masked(loop.Record{ReviewStatus: map[string]loop.Verdict{
		"reviewer": {Tree: "12345678", Text: "It prints 12345678."},
	}})
	assert.NilError(t, err)
	assert.Equal(t, masked.ReviewStatus["reviewer"].Text, "It prints [masked].")
	assert.Equal(t, masked.ReviewStatus["reviewer"].Tree, "12345678")
}

func TestAUsersFileOutlastsASecondExportAndPruning(t *testing.T) {
	store, record := In(workspace.Root{Dir: t.TempDir()}), loop.Record{Run: "20270101-120000000-abcdef"}
	assert.NilError(t, store.root.Prepare())
	assert.NilError(t, store.Export(record, nil, nil))
	notes := filepath.Join(store.ExportDir(record.Run), "review-notes.md")
	assert.NilError(t, errors.Join(os.WriteFile(notes, []byte("Mine."), 0o600), touch(notes)))
	assert.NilError(t, store.Export(record, nil, nil))
	assert.NilError(t, store.Remove(t.Context(), []string{record.Run}, nil))
	assert.Assert(t, exists(notes) && !exists(filepath.Join(store.ExportDir(record.Run), RecordFile)))
}

func TestNotesHaveLimits(t *testing.T) {
	store := In(workspace.Root{Dir: t.TempDir()})
	assert.ErrorContains(t, store.AddNote("a", "", strings.Repeat("a", noteLimit+1)), "limit of 64 KiB")
	assert.NilError(t, store.AddNote("a", "", strings.Repeat("a", noteLimit/10)))
	for range allNotesLimit/noteLimit - 1 {
		assert.NilError(t, store.AddNote("a", "", strings.Repeat("a", noteLimit)))
	}
	assert.ErrorContains(t, store.AddNote("a", "", strings.Repeat("a", noteLimit)), "limit of 1 MiB")
}
