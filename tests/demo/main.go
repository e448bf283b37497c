// Command demo shows one run of the loop in real tmux panes, with scripted agents and no account.
package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"multi-agent-mux/tests/rig"
)

func main() {
	rig.Main(func(t rig.TB) { demo(t, os.Stdout, filepath.Join(rig.Build(t).Checkout, ".cache", "demo")) })
}

// demo tells its story on out, and leaves nothing behind but the run's report in keep.
func demo(t rig.TB, out io.Writer, keep string) {
	say := func(words string) { _, _ = fmt.Fprintf(out, "\n%s\n", words) }
	// show runs a command in view, as if it had been typed as line.
	show := func(command *rig.Command, line string) rig.Result {
		_, _ = fmt.Fprintln(out, "$", line)
		command.Cmd.Stdout, command.Cmd.Stderr = out, out
		return command.Run()
	}

	say("This demo needs no account: its three agents are scripts, not models. MAM, git and the tmux panes are real.")
	w := rig.New(t, rig.On(rig.Tmux{}), rig.Bare(), rig.RepoAt("calendar"))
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

	say("The loop: the creator's first fix is wrong, the tester runs the tests and rejects it, and the second passes.")
	show(w.Wrapper("run_loop.sh", "--task", task), fmt.Sprintf("run_loop.sh --task %q", task)).OK()

	firstReview := team[1].Job(2) // after its onboarding
	say("What the tester wrote in round 1:\n" + strings.TrimSpace(w.Read(w.JobFile(firstReview.ID, "report.md"))))
	say("The change that both reviewers approved:")
	show(w.Command("git", "--no-pager", "diff"), "git diff").OK()
	show(w.Command("./test.sh"), "./test.sh").OK()

	page := filepath.Join(keep, "summary.md")
	w.Write(page, w.Command("sh", "-c", "cat .agents/reports/*/summary.md").Run().OK().Stdout)
	for _, a := range team {
		w.Wrapper("stop_session.sh", "--session", a.Name).Run().OK()
	}
	say("The agents are stopped, and the repository is being removed. The run's report stays:\n" + page)
}
