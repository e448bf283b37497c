// Command demo shows one run of the loop and a short backlog in real tmux panes, with scripted agents and no account.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"multi-agent-mux/tests/rig"
)

func main() {
	rig.Main(func(t rig.TB) { demo(t, os.Stdout, filepath.Join(rig.Build(t).Checkout, ".cache", "demo")) })
}

// demo tells its story on out, and leaves nothing behind but the run's report in keep.
func demo(t rig.TB, out *os.File, keep string) {
	say := func(words string) { _, _ = fmt.Fprintf(out, "\n%s\n", words) }
	// show runs a command in view, as if it had been typed as line.
	show := func(command *rig.Command, line string) rig.Result {
		_, _ = fmt.Fprintln(out, "$", line)
		command.Cmd.Stdout, command.Cmd.Stderr = out, out
		return command.Run()
	}

	say("This demo needs no account: its three agents are scripts, not models. MAM, git and the tmux panes are real.")
	w := rig.New(t, rig.On(rig.Tmux{}), rig.Bare(), rig.RepoAt("calendar"))
	if term.IsTerminal(int(out.Fd())) {
		w.Setenv("PACE", "1")
	}
	w.Write("leap.sh", buggy)
	w.Write("test.sh", tests)
	w.Mam("install", w.Repo).Run().OK()
	w.Commit("Add a leap year check")

	say("A temporary repository, with MAM installed, has a bug:")
	show(w.Command("./leap.sh", "1900"), "./leap.sh 1900").OK()
	show(w.Command("./test.sh"), "./test.sh").Exits(1)

	say("Starting one creator and two reviewers, each in its own pane.")
	var team []*rig.Agent
	for _, spec := range cast {
		a := w.Agent(spec)
		w.Wrapper("create_session.sh", a.CreateFlags()...).Run().OK()
		team = append(team, a)
	}
	show(w.Wrapper("status.sh"), "status.sh").OK()

	say("The loop: the first fix is wrong and both reviewers object. The creator mends one objection and rebuts " +
		"the other.")
	_, _ = fmt.Fprintf(out, "$ run_loop.sh --task %q\n", task)
	// Not through show: the live view needs the terminal itself.
	run := w.Wrapper("run_loop.sh", "--task", task).
		With("TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR")).Cmd
	run.Stdout, run.Stderr = out, out
	w.Must(run.Run())

	firstReview := team[1].Job(2) // after its onboarding
	say("What the tester wrote in round 1:\n" + strings.TrimSpace(w.Read(w.JobFile(firstReview.ID, "report.md"))))
	say("The change that both reviewers approved:")
	show(w.Command("git", "--no-pager", "diff"), "git diff").OK()
	show(w.Command("./test.sh"), "./test.sh").OK()
	show(w.Mam("report", "--check"), "mam report --check").OK()

	page := filepath.Join(keep, "report.html")
	w.Write(page, w.Mam("report", "--html").Run().OK().Stdout)

	w.Commit("Fix the leap year check")
	for _, a := range team {
		a.SetJobs(backlogJobs[a.Role])
	}
	say("Now a backlog. Each approved task becomes a commit, and the one that breaks the tests is parked.")
	w.Write("backlog.md", backlog)
	show(w.Command("cat", "backlog.md"), "cat backlog.md").OK()
	show(w.Mam("queue", "backlog.md", "--max-loop", "1"), "mam queue backlog.md --max-loop 1").Exits(1)
	show(w.Command("git", "--no-pager", "log", "-3", "--oneline"), "git log -3 --oneline").OK()
	show(w.Command("./test.sh"), "./test.sh").OK()

	for _, a := range team {
		w.Wrapper("stop_session.sh", "--session", a.Name).Run().OK()
	}
	say("The agents are stopped, and the repository is being removed. The first run's report stays; " +
		"open it in a browser:\n" + page)
}
