package install

import (
	"strings"
	"testing"
	"unicode/utf16"

	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

// asSaved gives text in the forms that editors write.
func asSaved(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return map[string]string{
		"clean": text, "CRLF": crlf, "CR": strings.ReplaceAll(text, "\n", "\r"), "byte order mark": "\ufeff" + crlf,
		"UTF-16":          string(wide),
		"no last newline": strings.TrimSuffix(text, "\n"), "blank lines": "\n" + text + "\n\n",
	}
}

func TestEnvFileAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	setting := func(content string) *rig.Command {
		w.Write(".mam.env", content)
		return withLib(w, "mam_run setting MAM_LOOP_PY")
	}
	forms := asSaved("MAM_LOOP_PY=0\nOTHER=a$b\n")
	for _, content := range []string{
		"export MAM_LOOP_PY=0", `MAM_LOOP_PY="0" # costs $0`, "MAM_LOOP_PY='0'\r\n",
		"  MAM_LOOP_PY = 0 # not MAM_LOOP_PY=1",
		"# MAM_LOOP_PY=1\rMAM_LOOP_PY=0\r", "mam_loop_py=0", "MAM_LOOP_PY=1\nMAM_LOOP_PY=0",
	} {
		forms[content] = content
	}
	for form, content := range forms {
		assert.Equal(t, setting(content).Run().OK().Stdout, "0\n", form)
	}
	assert.Equal(t, setting("MAM_LOOP_PY=0").With("MAM_LOOP_PY=1").Run().OK().Stdout, "1\n")
	for line, cause := range map[string]string{
		`MAM_LOOP_PY="0`: "quote is left open", "MAM_LOOP_PY 0": "not NAME=value",
		"set MAM_LOOP_PY=0": "not NAME=value",
		"A=1 MAM_LOOP_PY=0": "not run by a shell",
	} {
		setting("# defaults\r\n"+line+"\r\n").Run().Exits(1).Says(".mam.env, line 2", cause)
	}
	assert.Equal(t, setting(`MAM_LOOP_PY="$(touch ran)"`).Run().OK().Stdout, "$(touch ran)\n")
	assert.Assert(t, !w.Exists("ran"))
}

func TestRegistryAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	const registry = ".mam/agent-sessions.yaml"
	const clean = "version: 1\nsessions:\n  - name: 검토\n    agent: custom\n    role: reviewer\n" +
		"    status: stopped\n    mux: tmux\n    conversation_id: abc\n"
	forms := asSaved(clean)
	forms["quotes, comments and capitals"] = "# my team\n---\n" + strings.NewReplacer("abc", "'abc' # mine", "stopped",
		`"Stopped"`).Replace(clean)
	for form, content := range forms {
		w.Write(registry, content)
		row := w.Session("검토")
		assert.Equal(t, row.Role+" "+row.Status+" "+row.ConversationID, "reviewer stopped abc", form)
	}
	for content, cause := range map[string]string{
		strings.Replace(clean, "    role", "\trole", 1): "line ",
		strings.Replace(clean, "stopped", "stoped", 1):  `row 1 has the status "stoped"`,
		clean + "    status: running\n":                 "line 9",
		"version: 1\n":                                  "no list of sessions",
		"":                                              "it is empty",
	} {
		w.Write(registry, content)
		w.Mam("status").Run().Exits(1).Says(registry, cause)
	}
}

func TestTaskFileAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.OwnInstall())
	maker := w.Create(rig.Spec{Name: "maker", Role: "creator"})
	w.Create(rig.Spec{Name: "rev"})
	const task = "# \"인사\" 고치기\nexport NAME='$HOME'"
	path := w.Home + "/task.md"
	briefHasTask := func(form string) {
		jobs := maker.Jobs()
		brief := w.Read(w.JobFile(jobs[len(jobs)-1].ID, "brief.md"))
		assert.Assert(t, strings.Contains(brief, task+"\n") && !strings.ContainsAny(brief, "\r\ufeff"), "%s: %q", form,
			brief)
	}
	for form, content := range asSaved(task + "\n") {
		w.Write(path, content)
		w.Mam("job", "submit", "--agent-session", "maker", "--prompt-file", path).Run().OK()
		briefHasTask(form)
	}
	w.Write(path, asSaved(task + "\n")["UTF-16"])
	w.Mam("loop", "--task-file", path).Run().OK()
	briefHasTask("the loop")
	w.Write(path, "\ufeff\r\n")
	w.Mam("job", "submit", "--agent-session", "maker", "--prompt-file", path).Run().Exits(2).Says("empty")
}
