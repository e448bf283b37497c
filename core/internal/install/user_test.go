package install

import (
	"errors"
	"os"
	"testing"

	"gotest.tools/v3/assert"
)

// sampleHome has a folder of the user's own, which the install shares.
func sampleHome(t *testing.T) (dir string, home Home, installVersion func(string, func() error) (Result, error)) {
	dir = t.TempDir()
	write(t, dir+"/.config/other", "the user's")
	home = Home{Binary: dir + "/.local/bin/mam", State: dir + "/.local/state/mam"}
	return dir, home, func(version string, stopAgents func() error) (Result, error) {
		completions := map[string]string{dir + "/.config/fish/mam.fish": "complete " + version}
		return home.Install(t.Context(), sampleRelease(t, version), completions, stopAgents)
	}
}

func TestUserInstallLeavesNothingWhenRemoved(t *testing.T) {
	dir, home, install := sampleHome(t)
	before := contents(t, dir)
	for i, version := range []string{"1", "2", "2"} {
		result, err := install(version, idle)
		assert.NilError(t, err)
		assert.Equal(t, result.Changed, i < 2)
		assert.Equal(t, read(t, home.Binary), "mam "+version)
	}
	installed := contents(t, dir)
	busy := func() error { return errors.New("busy") }
	_, err := install("3", busy)
	assert.Error(t, err, "busy")
	_, err = home.Remove(t.Context(), busy)
	assert.Error(t, err, "busy")
	assert.DeepEqual(t, contents(t, dir), installed)

	_, err = home.Remove(t.Context(), idle)
	assert.NilError(t, err)
	_, err = home.Remove(t.Context(), idle)
	assert.ErrorContains(t, err, "not installed")
	assert.DeepEqual(t, contents(t, dir), before)
}

func TestUserInstallTouchesNoFileOfTheUsers(t *testing.T) {
	dir, home, install := sampleHome(t)
	link(t, "../../.config/other", home.Binary)
	before := contents(t, dir)
	_, err := install("1", idle)
	assert.ErrorContains(t, err, "is not MAM's")
	assert.DeepEqual(t, contents(t, dir), before)

	assert.NilError(t, os.Remove(home.Binary))
	_, err = install("1", idle)
	assert.NilError(t, err)
	edited := dir + "/.config/fish/mam.fish"
	write(t, edited, "edited")
	result, err := install("2", idle)
	assert.NilError(t, err)
	assert.Equal(t, len(result.Warnings), 1)
	result, err = home.Remove(t.Context(), idle)
	assert.NilError(t, err)
	assert.DeepEqual(t, result.Yours, []string{edited})
	assert.Equal(t, read(t, edited), "edited")
}

func TestUserUpdateThatFailsHalfWayCanBeRepeated(t *testing.T) {
	dir, home, install := sampleHome(t)
	_, err := install("1", idle)
	assert.NilError(t, err)
	// A folder in the binary's place fails the last write, after the completion file has been replaced.
	_, err = install("2", func() error {
		return errors.Join(os.Rename(home.Binary, dir+"/old"), os.Mkdir(home.Binary, 0o700))
	})
	assert.ErrorContains(t, err, "cannot write")
	assert.NilError(t, errors.Join(os.Remove(home.Binary), os.Rename(dir+"/old", home.Binary)))
	result, err := install("3", idle)
	assert.NilError(t, err)
	assert.DeepEqual(t, result, Result{Previous: "1", Changed: true})
	assert.Equal(t, read(t, dir+"/.config/fish/mam.fish"), "complete 3")
}
