package runs

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

// boards wants a window to hold that many boards, and no piece of another.
func (w team) boards(text string, want int) {
	w.t.Helper()
	for _, part := range []string{`(?m)^Round \d of 3: `, `(?m)^  AGENT `, `(?m)^. rev  `} {
		assert.Equal(w.t, len(regexp.MustCompile(part).FindAllString(text, -1)), want, "%s in\n%s", part, text)
	}
}

func TestLiveViewFollowsARunAndOutlastsResizing(t *testing.T) {
	w := newTeam(t, rig.Jobs{"implement": "await go; default"}, rig.Jobs{"review#1": "reject"})
	asker := w.Create(rig.Spec{Name: "검토자", Kind: "claude", Jobs: rig.Jobs{"review#1": "ask 'make test'; pass"}})
	window, other := w.Terminal("loop", 120, 20), w.Terminal("watch", 80, 24)
	other.Enter("NO_COLOR=1 mam status --watch")
	other.Shows("No run is going", "검토자")

	window.Enter("seq 50; .agents/skills/*-loop/scripts/run_loop.sh --task '" +
		strings.Repeat("A long task. ", 7) + "'; echo exit=$?")
	window.Shows("Round 1 of 3: implementing", "> maker")
	for _, tasks := range []int{5, 3, 2} {
		window.Tmux("resize-window", "-x", fmt.Sprint(tasks*len("A long task. ")+1))
		window.Shows("\n" + strings.Repeat("A long task. ", tasks) + "…")
	}
	window.Tmux("resize-window", "-x", "120")
	w.Signal("go")
	calls := []string{"Round 1 of 3: review", "! 검토자 needs a person: ", "mam attach '검토자'", "NOT PASS"}
	window.Shows(calls...)
	other.Shows(calls...)
	assert.Assert(t, cmp.Contains(window.Tmux("capture-pane", "-p", "-e"), "\x1b[43m"))
	assert.Assert(t, !strings.Contains(other.Tmux("capture-pane", "-p", "-e"), "\x1b["))

	asker.Type("\r")
	text := window.Shows("Round 2 of 3: approved", "approved in round 2", "exit=0")
	w.boards(text, 1)
	for _, kept := range []string{
		"49\n50\nmaker: implement started", "round 1: rev: review completed", "round 1: maker: fix started",
	} {
		assert.Check(t, cmp.Contains(text, kept))
	}
	assert.Check(t, !strings.Contains(text, "mam attach '"), text)

	other.Shows("No run is going", "Last run: approved")
	other.Tmux("send-keys", "C-c")
	other.Enter("echo exit=$?")
	assert.Equal(t, strings.Count(other.Shows("exit=130"), "AGENT"), 1)
}

func TestLiveViewLeavesTheTerminalAsItWas(t *testing.T) {
	w := newTeam(t, rig.Jobs{"implement": "await never"}, nil)
	w.Create(rig.Spec{
		Name: "boss", Role: "planner", Jobs: rig.Jobs{"plan": `answer "$(printf 'Step \033]2;taken\007one.')"`},
	})
	window := w.Terminal("loop", 80, 24)
	modes := func() string {
		return window.Tmux("display-message", "-p", "#{cursor_flag} #{wrap_flag} #{alternate_on} #{pane_title}")
	}
	before := modes()

	window.Enter("mam loop --task Work. --approve-plan --plan-talk 0")
	w.boards(window.Shows("one.", "Implement this plan? [y/N]"), 0)
	window.Enter("y")
	window.Shows("[y/N] y", "> maker")

	signal := func(signal syscall.Signal) {
		var holder struct{ PID int }
		w.Command("cat", ".mam/loop-guard-active").Run().JSON(&holder)
		w.Must(syscall.Kill(holder.PID, signal))
	}
	signal(syscall.SIGWINCH) // so that a frame falls due during the suspension
	window.Tmux("send-keys", "C-z")
	window.Shows("Stopped")
	window.Enter("sleep 0.6; echo typed-$((6*7)); fg")
	w.Until("the board is back", func() bool { return strings.Count(window.Text(), "> maker") == 2 })
	window.Tmux("send-keys", "C-c")
	text := window.Shows("Round 1 of 3: interrupted", "goes on from here")
	w.boards(text, 2) // one is from before the suspension
	assert.Check(t, cmp.Contains(text, "\ntyped-42\n"))
	assert.Equal(t, modes(), before)

	window.Enter("mam loop --resume")
	w.Until("the run goes on", func() bool { return strings.Count(window.Text(), "> maker") == 2 })
	signal(syscall.SIGKILL)
	assert.Check(t, cmp.Regexp(`waiting *\nKilled`, window.Shows("Killed")))
	assert.Equal(t, modes(), before)
	w.Mam("report").Run().OK().Says("# Review: unfinished")
}

func TestNoBoardWhereItWouldBeInTheWay(t *testing.T) {
	w := newTeam(t, nil, nil)
	w.Write("mine.txt", "Mine.\n")
	window := w.Terminal("review", 80, 24)
	window.Enter("mam review | cat; TERM=dumb mam review --again; mam review --again & wait; echo ended-$?")
	text := window.Shows("ended-0")
	assert.Equal(t, strings.Count(text, "rev: review completed"), 3, text)
	assert.Check(t, !strings.Contains(text, "AGENT"), text)

	window.Enter("mam review --again; mam report --html")
	window.Shows("AGENT", "/report.html")

	watch := w.Mam("status", "--watch").Start()
	watch.Prints("Last run: approved")
	w.Mam("stop", "--session", "rev").Run().OK()
	watch.Prints("stopped")
	watch.Signal(syscall.SIGTERM)
	assert.Check(t, !strings.Contains(watch.Wait().Exits(143).Stdout, "\x1b"))
}
