package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestEnvFileIsReadAsTyped(t *testing.T) {
	for line, want := range map[string]string{
		`MAM_A="echo 'done' >> $HOME/mam.log"`: "echo 'done' >> $HOME/mam.log",
		`MAM_A="notify-send \"MAM done\""`:     `notify-send "MAM done"`,
		`MAM_A="echo # $NAME"`:                 "echo # $NAME",
		`MAM_A= # note`:                        "",
		"MAM_A='say 완료'\t# note":               "say 완료",
		"export mam_a = say 완료  # it's a note": "say 완료",
		`MAM_A=$HOME/bin/tell me`:              "$HOME/bin/tell me",
	} {
		values, err := parseEnvFile(line)
		assert.Check(t, err, line)
		assert.Check(t, cmp.Equal(values["MAM_A"], want), line)
	}
}

func TestEnvFileRefusesWhatWouldBeMisread(t *testing.T) {
	for _, line := range []string{
		`MAM_A=notify-send "MAM hunter2"`, `MAM_A=curl hunter2/#done`, `A=hunter2 MAM_B=2`, `MAM_A="hunter2`,
		`MAM_A="\$hunter2"`, `MAM_A="a"hunter2`,
	} {
		_, err := parseEnvFile("# ours\n" + line)
		assert.Check(t, cmp.ErrorContains(err, "line 2"), line)
		assert.Check(t, err == nil || !strings.Contains(err.Error(), "hunter2"), line)
	}
}

func TestNotifyCommandFromTheRepositoryNeedsTrust(t *testing.T) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	assert.NilError(t, err)
	root := Root{Dir: base + "/repo"}
	assert.NilError(t, os.Mkdir(root.Dir, 0o700))
	for _, file := range []string{base + "/own.env", root.Dir + "/.mam.env"} {
		assert.NilError(t, os.WriteFile(file, []byte("MAM_NOTIFY=ring"), 0o600))
	}
	assert.NilError(t, os.Symlink(base+"/own.env", root.Dir+"/out"))
	assert.NilError(t, os.Symlink(root.Dir+"/.mam.env", base+"/in"))
	t.Setenv(NotifySetting, "")
	for file, withheld := range map[string]bool{
		"": true, root.Dir + "/out": true, base + "/in": true, base + "/own.env": false,
	} {
		t.Setenv("MAM_ENV_FILE", file)
		settings, err := root.Settings()
		assert.NilError(t, err)
		settings.Trust("another")
		assert.Equal(t, settings.WithholdsNotify(), withheld, file)
		assert.Equal(t, settings.Get(NotifySetting) == "", withheld, file)
		settings.Trust("ring")
		assert.Equal(t, settings.Get(NotifySetting), "ring")
	}
}
