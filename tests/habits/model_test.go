package habits

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

var (
	firstSeed = flag.Uint64("seed", 2, "the first seed of TestLongRandomHabits")
	seeds     = flag.Uint64("seeds", 2, "how many seeds it plays")
)

func TestRandomHabits(t *testing.T) { play(t, 1, 4) }

func TestLongRandomHabits(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { play(t, seed, 12) })
	}
}

// gitHelpers are shell functions for the habits. Each leaves the repository out of any merge, as a person would.
const gitHelpers = `
insert() {
	[ -f "$1" ] || : >"$1"
	awk -v at="$2" -v new="$3" 'NR == at { print new } { print } END { if (NR < at) print new }' "$1" >"$1.new"
	mv "$1.new" "$1"
}
remove() { [ -f "$1" ] || return 0; grep -vx "$2" "$1" >"$1.new"; mv "$1.new" "$1"; }
settle() { git rebase --abort || git merge --abort; [ -z "$(git ls-files -u)" ] || git reset -q; } 2>/dev/null
`

// model plays runs and git habits at random. Every line that anybody writes is unique, and its first letters say
// who wrote it. The oracle reads only the files on disk and the diffs that the reviewer passed.
type model struct {
	team
	random *rand.Rand
	lines  int
	// passed holds the lines that a passed diff added or removed, with their sign.
	passed map[string]bool
}

var files = []string{"a.txt", "b.txt", "c.txt"}

const oldLines = 6

func play(t *testing.T, seed uint64, runs int) {
	t.Parallel()
	m := model{team: newTeam(t), random: rand.New(rand.NewPCG(seed, 0)), passed: map[string]bool{}}
	for i, file := range files {
		m.sh(fmt.Sprintf("seq -f old%d%%g %d >%s", i, oldLines, file))
	}
	m.sh(`echo '* merge=union' >.gitattributes; git add -A; git commit -qm Files; git branch side
		git reflog expire --expire=now --all
		git clone -q --bare . ../remote; git remote add origin ../remote; git clone -q ../remote ../other`)
	for number := range runs {
		var between []string
		for range m.random.IntN(4) {
			between = append(between, m.habit(), "settle")
		}
		t.Logf("between runs: %s", strings.Join(between, "; "))
		m.Command("sh", "-c", gitHelpers+strings.Join(between, "\n")).Run()
		m.run(number, number == runs-1)
	}
	assert.Assert(t, len(m.passed) > 0, "no run was approved")
}

func (m *model) pick(choices ...string) string { return choices[m.random.IntN(len(choices))] }

// write is a command that puts a new line of an author's somewhere in a file.
func (m *model) write(author, file string) string {
	m.lines++
	return fmt.Sprintf("insert %s %d %s%d", file, 1+m.random.IntN(oldLines+3), author, m.lines)
}

// habit is something that a user does with git. It may fail, as it would for them.
func (m *model) habit() string {
	file := m.pick(files...)
	return m.pick(
		m.write("mine", "mine.txt")+"; git add mine.txt; git commit -qm Mine mine.txt",
		m.write("mine", file)+"; git add -A; git commit -qm Everything",
		"git commit -qa --amend -m Amended",
		"(cd ../other; "+m.write("theirs", file)+"; git commit -qam Theirs; git push -q); "+
			"git pull -q --autostash "+m.pick("--rebase", "--no-rebase --no-edit")+" origin main",
		"git stash -q"+m.pick("", " -u"),
		"git stash pop -q",
		"git switch -q "+m.pick("main", "side"),
		"git merge -q --no-edit "+m.pick("main", "side"),
		"git reset -q "+m.pick("--hard", "--hard ORIG_HEAD", "--hard HEAD@{1}", "--soft ORIG_HEAD"),
		"git checkout -q "+file,
		"echo 'new*' >>.git/info/exclude",
		"remove .git/info/exclude 'new\\*'",
		"git reflog expire --expire=now HEAD; git gc -q --prune=now",
	)
}

// work is a turn of the creator.
func (m *model) work() string {
	at := m.random.IntN(len(files))
	return strings.Join([]string{
		m.write("agent", m.pick(files...)),
		m.pick(":", m.write("agent", "new.txt"),
			fmt.Sprintf("remove %s old%d%d", files[at], at, 1+m.random.IntN(oldLines))),
		m.pick(":", ":", "git add -A", "git add -A; git commit -qm Work"),
	}, "; ")
}

// meanwhile is sometimes a habit of the user's. An agent runs it, to fix its moment, but without an agent's mark.
func (m *model) meanwhile() string {
	return m.pick(":", ":", "(unset GIT_REFLOG_ACTION; "+m.habit()+"; settle)")
}

func (m *model) run(number int, last bool) {
	creator := m.work() + "; " + m.meanwhile()
	once := fmt.Sprintf("if mkdir %s/once%d; then %s; fi; ", m.Tmp, number, m.meanwhile())
	ending, shell := m.pick("pass", "pass", "reject", "reject", "reject", "kill"), m.random.IntN(5) == 0
	if last {
		creator, once, ending = m.write("agent", "a.txt"), "", "pass"
	}
	m.t.Logf("run %d ends in %s. Creator: %s. Reviewer: %s", number, ending, creator, once)
	if m.Setenv("MAM_LOOP_PY", "1"); shell {
		m.Setenv("MAM_LOOP_PY", "0")
	}
	gate := fmt.Sprint("killed", number)
	if ending == "kill" {
		creator += "; signal " + gate + "; await after-" + gate
	}
	ran, killed := m.runOrKill(m.loop(gitHelpers+creator, gitHelpers+once+ending), gate)
	if ran.Code == 6 { // The refusal offers a review as a way on.
		ran.Says("cannot be told")
		m.rev.SetJobs(nil)
		m.Mam("review").Run().OK()
		m.checkApproval()
		ran, killed = m.runOrKill(m.loop(gitHelpers+creator, gitHelpers+once+ending), gate)
	}
	if killed {
		return
	}
	m.t.Logf("exit %d\n%s", ran.Code, ran.Stderr)
	assert.Assert(m.t, ran.Code == 0 || strings.Contains(ran.Stdout, "not approved"), ran)
	assert.Assert(m.t, !strings.Contains(ran.Stdout, "(failed)"), ran)
	if ran.Code == 0 {
		m.checkApproval()
	}
}

// checkApproval wants each edit of an agent's that is in the tree to have been in a passed diff.
func (m *model) checkApproval() {
	diff := m.given("changes.diff")
	for _, sign := range []string{"+", "-"} {
		for _, line := range linesAfter(sign, diff) {
			m.passed[sign+line] = true
		}
	}
	var tree []string
	for _, file := range strings.Fields(m.Git("ls-files", "-co", "--exclude-standard", "--", "*.txt")) {
		if m.Exists(file) {
			tree = append(tree, strings.Fields(m.Read(file))...)
		}
	}
	for _, line := range tree {
		assert.Assert(m.t, !strings.HasPrefix(line, "agent") || m.passed["+"+line], "%s is approved unseen:\n%s", line,
			diff)
	}
	for i := range len(files) * oldLines {
		line := fmt.Sprintf("old%d%d", i/oldLines, 1+i%oldLines)
		assert.Assert(m.t, slices.Contains(tree, line) || m.passed["-"+line], "%s is removed unseen:\n%s", line, diff)
	}
}
