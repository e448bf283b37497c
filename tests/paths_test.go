package tests

import (
	"os"
	"strings"
	"testing"
	"time"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"

	"multi-agent-mux/tests/rig"
)

func TestLongAwkwardPaths(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{
		"spaces and quotes": `my  projects/it's "new" $HOME ` + "`id`",
		"Korean":            "작업 폴더/가나다_저장소",
		"patterns":          `a[1]*?{b,c}\d/#{host} 100%s;`,
		"long":              strings.Repeat("a-long-folder-name/", 12) + strings.Repeat("x", 120),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.EachMux(t, worksThroughALinkFromASubfolder, rig.RepoAt(path))
		})
	}
}

func worksThroughALinkFromASubfolder(t *testing.T, w *rig.World) {
	link := w.Dir + "/a link"
	w.Must(os.Symlink(w.Repo, link))
	w.Write("src/deep/file.txt", "text\n")
	run := func(wrapper string, args ...string) rig.Result {
		t.Helper()
		script := strings.Replace(w.Wrapper(wrapper).Cmd.Path, w.Repo, link, 1)
		return w.Command(script, args...).In(link + "/src/deep").With("PWD=" + link + "/src/deep").Run().OK()
	}
	// Neither agent runs `done`, so only their hooks can end a job. The creator drops an Enter, so its line is read
	// back.
	creator := w.Agent(signalling("maker",
		rig.Script{DropEnter: 100 * time.Millisecond, Jobs: rig.Jobs{"*": "echo $JOB >>src/made; report ok"}}))
	run("create_session.sh", creator.CreateFlags()...)
	run("create_session.sh",
		w.Agent(rig.Spec{Name: "rev", Kind: "claude", Jobs: rig.Jobs{"*": "say '[VERDICT: PASS]'"}}).CreateFlags()...)
	assert.Equal(t, creator.Launch().Dir, w.Repo)
	run("run_loop.sh", "--task", "Make it.")

	conversation := creator.Status().ConversationID
	run("stop_session.sh", "--session", "maker")
	run("resume_session.sh", "--session", "maker")
	assert.Equal(t, creator.Status().ConversationID, conversation)
	creator.SetJobs(rig.Jobs{"*": finishAsTheBriefSays})
	creator.Submit("Work.").In(link + "/src/deep").Run().OK()
	assert.Equal(t, creator.Job(2).Ending(), "completed done")
	gotEachLineOnce(t, w, creator)

	run("create_session.sh", "--agent", "custom", "--role", "planner", "--command", "scripted-agent")
	assert.Assert(t, cmp.Len(w.Sessions(), 3))
	assert.Assert(t, !w.Exists("src/deep/.mam"))
}
