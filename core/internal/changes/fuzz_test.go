package changes

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"gotest.tools/v3/assert"
)

// Undoing an edit that is wholly there gives the old text, and undoing one that is absent changes nothing.
// Whatever the text has become, no line is made up, and one with words of its own stays unless it counts as reworded.
func FuzzUndoLines(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nB\nc\nd", "z\na\n  B\nc\n", false)
	f.Add("}\n}\n", "}\nx y\n}\n}\n", "x y z\n}\n", true)
	f.Fuzz(func(t *testing.T, before, after, now string, dormant bool) {
		assert.Equal(t, undoLines(before, after, after, dormant).without, before)
		assert.Equal(t, undoLines(before, after, before, dormant).without, before)
		undone := undoLines(before, after, now, dormant)
		kept := splitLines(undone.without)
		for _, line := range kept {
			assert.Assert(t, slices.Contains(splitLines(now), line) || slices.Contains(splitLines(before), line))
		}
		for _, line := range splitLines(now) {
			isOwn := !strings.Contains(after, strings.TrimSpace(line))
			assert.Assert(t, !isOwn || undone.mixed || slices.Contains(kept, line), "%q is lost", line)
		}
	})
}

// fuzzedRepo is a repository with one commit, and a way to run git in it.
func fuzzedRepo(f *testing.F) (*Repo, func(t testing.TB, input string, args ...string) string) {
	dir := f.TempDir()
	git := func(t testing.TB, input string, args ...string) string {
		command := exec.Command("git", append([]string{"-c", "user.name=a", "-c", "user.email=a@b"}, args...)...)
		command.Dir, command.Stdin = dir, strings.NewReader(input)
		command.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + dir}
		out, err := command.Output()
		if err != nil {
			t.Skip("git refuses this input")
		}
		return strings.TrimSuffix(string(out), "\n")
	}
	git(f, "", "init", "-q", "--template=")
	git(f, "", "commit", "-q", "--allow-empty", "-m", "Start")
	return &Repo{checkout: checkout{top: dir}}, git
}

// No commit message shifts the fields of git's log or reflog, or passes for approved without naming its own tree.
func FuzzLogAndTrailers(f *testing.F) {
	f.Add("Fix: it\n\nMAM-Run: r\nMAM-Approved-Tree: TREE")
	f.Add("\n\nMAM-Approved-Tree: TREE\nMAM-Approved-Tree: 0\n %x00\t\xff")
	repo, git := fuzzedRepo(f)
	tree, start := git(f, "", "write-tree"), git(f, "", "rev-parse", "HEAD")
	f.Fuzz(func(t *testing.T, message string) {
		message = strings.ReplaceAll(message, "TREE", tree)
		id := git(t, message, "commit-tree", "-p", start, tree)
		git(t, "", "update-ref", "-m", "commit: "+message, "HEAD", id)
		commits, err := repo.TrailedCommits(t.Context(), start+"..HEAD")
		assert.NilError(t, err)
		assert.Assert(t, len(commits) == 1 && commits[0].ID == id, "%v", commits)
		assert.Assert(t, !commits[0].Intact || strings.Contains(message, tree))
		moves, err := repo.readMoves(t.Context(), "--walk-reflogs", "-1", "HEAD")
		assert.NilError(t, err)
		assert.Assert(t, len(moves) == 1 && moves[0].To == id && !moves[0].byAgent(), "%v", moves)
		assert.DeepEqual(t, moves[0].parents, []string{start})
	})
}

// Each name comes back from git's listings as it is, and reviewers hear of a file just if the patch hides its text.
func FuzzPathsAndPatches(f *testing.F) {
	f.Add("a b/c\td\n", "\x00")
	f.Add("x and b/y", "\x00")
	f.Add("x and /dev/null", "\x00")
	f.Add("a", "++ b/other\nBinary files a and b differ\n")
	repo, git := fuzzedRepo(f)
	empty, patch := git(f, "", "write-tree"), filepath.Join(f.TempDir(), "patch")
	f.Fuzz(func(t *testing.T, path, content string) {
		if strings.Contains(path, "\x00") || len(content) > 8000 { // git looks no further for a NUL.
			return
		}
		git(t, "", "read-tree", "--empty")
		file := version{"100644", git(t, content, "hash-object", "-w", "--stdin")}
		git(t, "", "update-index", "--add", "--cacheinfo", file.Mode+","+file.ID+","+path)
		listed := splitAtNUL(git(t, "", "ls-files", "--stage", "-v", "-z"))
		assert.Equal(t, parseEntry(listed[0]), entry{"H", file, path})
		tree := git(t, "", "write-tree")
		edits, err := gitIn(repo.top).listEdits(t.Context(), empty, tree)
		assert.NilError(t, err)
		assert.Assert(t, len(edits) == 1 && edits[0].Path == path && edits[0].After == file, "%v", edits)

		assert.NilError(t, os.WriteFile(patch, []byte(git(t, "", "diff-tree", "-p", empty, tree)+"\n"), 0o600))
		binary, _, err := filesWithoutText(patch)
		assert.NilError(t, err)
		assert.Equal(t, len(binary) == 1, strings.Contains(content, "\x00") && path != ".gitattributes", "%q", binary)
		if len(binary) == 1 && binary[0][:1] != `"` && utf8.ValidString(path) {
			assert.Equal(t, binary[0], path)
		}
	})
}

// A list of refs is refused, or else the commit of its last line is judged, whatever comes before that line.
func FuzzPushedRefs(f *testing.F) {
	f.Add("", "refs/heads/main")
	f.Add("(delete) 0000 refs/heads/old 0000\n", "HEAD@{1 day ago}")
	f.Add("a --all b --not\n", "")
	repo, git := fuzzedRepo(f)
	tip := git(f, "", "rev-parse", "HEAD")
	f.Fuzz(func(t *testing.T, earlier, local string) {
		refs := earlier + "\n" + local + " " + tip + " refs/heads/main " + strings.Repeat("0", len(tip)) + "\n"
		revisions, err := Push{}.Revisions(t.Context(), repo.top, "origin", strings.ReplaceAll(refs, "\n\n", "\n"))
		// An earlier line that ends in a name of the commit says that the remote has it.
		if err == nil && !slices.ContainsFunc(strings.Split(earlier+"\n"+local, "\n"), func(line string) bool {
			fields := strings.Fields(line)
			named, _ := gitIn(repo.top).resolve(t.Context(), strings.Join(fields[max(len(fields)-1, 0):], ""))
			return named != ""
		}) {
			assert.Assert(t, len(revisions) > 0 && revisions[len(revisions)-1].Tip == tip, "%v", revisions)
		}
	})
}
