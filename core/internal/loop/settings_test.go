package loop

import (
	"slices"
	"testing"
	"time"

	"gotest.tools/v3/assert"
)

func given(t *testing.T, pairs ...string) (Settings, error) {
	t.Helper()
	settings := Settings{}
	for pair := range slices.Chunk(pairs, 2) {
		row := slices.IndexFunc(OptionTable, func(option Option) bool { return option.Name == pair[0] })
		if err := settings.Add(OptionTable[row], "--"+pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	return settings, nil
}

func TestFlagsWinOverTheFileAndListsAddUp(t *testing.T) {
	file, _ := given(t, "verify", "make", "exclude", "*.log", "max-loop", "5", "timeout", "15m")
	flags, err := given(t, "verify", "", "exclude", "*.tmp", "exclude", "*.log", "max-loop", "08")
	assert.NilError(t, err)
	assert.DeepEqual(t, flags.Over(file.Over(DefaultOptions())), Options{
		Mode: Full, PlanTalk: 1, MaxRebut: 1, MaxLoop: 8, Timeout: 15 * time.Minute,
		Exclude: []string{"*.log", "*.tmp"},
	})
}

func TestAWrongValueIsRefusedByName(t *testing.T) {
	for pair, want := range map[[2]string]string{
		{"max-loop", "0"}:       "--max-loop must be a whole number from 1 up",
		{"max-rebut", "0x10"}:   "--max-rebut must be a whole number from 0 up",
		{"verify-timeout", "0"}: "--verify-timeout must be more than 0",
		{"timeout", "soon"}:     `--timeout: "soon" is not a length of time`,
	} {
		_, err := given(t, pair[0], pair[1])
		assert.ErrorContains(t, err, want)
	}
}

func TestAResumeMayRepeatAFixedOptionButNotChangeIt(t *testing.T) {
	began := Options{Creator: "maker", MaxLoop: 1}
	same, _ := given(t, "creator", "maker", "max-loop", "2")
	amended, err := same.Amend(began)
	assert.NilError(t, err)
	assert.Equal(t, amended.MaxLoop, 2)
	other, _ := given(t, "creator", "other")
	_, err = other.Amend(began)
	assert.ErrorContains(t, err, "cannot change the creator")
}
