package install

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

func TestManifestReachesNothingOutsideItsPlaces(t *testing.T) {
	stamp := (&entry{data: []byte("precious")}).stamp()
	listing := func(name string) string { return fmt.Sprintf(`{"version": 1, "files": {%q: %q}}`, name, stamp) }
	manifests := map[string]string{
		listing("src/main.go"):                                           "where MAM installs nothing",
		listing("../neighbour"):                                          "where MAM installs nothing",
		listing(".mam/jobs/keep"):                                        "where MAM installs nothing",
		listing(".agents/skills/own/SKILL.md"):                           "where MAM installs nothing",
		listing(".agents/skills/multi-agent-mux-x/../../../src/main.go"): "where MAM installs nothing",
		listing(".claude/skills/multi-agent-mux-x/main.go"):              "where MAM installs nothing",
		listing(".agents/skills/multi-agent-mux-x/main.go"):              "is not a plain folder",
		`{"version": 1, "folders": ["src"]}`:                             "where MAM installs nothing",
		`{"version": 2}`:                                                 "format version 2",
		`{}`:                                                             "no format version",
		"<<<<<<< HEAD\n{}":                                               "is damaged",
	}
	for manifest, cause := range manifests {
		outer := t.TempDir()
		root := outer + "/repository"
		for _, name := range []string{"../neighbour", "src/main.go", ".mam/jobs/keep", ".agents/skills/own/SKILL.md"} {
			write(t, filepath.Join(root, name), "precious")
		}
		link(t, "../../src", root+"/.agents/skills/multi-agent-mux-x")
		link(t, "../../src", root+"/.claude/skills/multi-agent-mux-x")
		write(t, root+"/"+manifestFile, manifest)
		assert.NilError(t, Recover(t.Context(), root))
		before := contents(t, outer)

		_, err := Remove(t.Context(), root, false)
		assert.ErrorContains(t, err, cause, manifest)
		_, err = Install(t.Context(), root, sampleRelease(t, "1"), idle)
		assert.ErrorContains(t, err, cause, manifest)
		assert.DeepEqual(t, contents(t, outer), before)
	}
}

func TestManifestSavedWithCRLFAndAByteOrderMarkIsRead(t *testing.T) {
	root := t.TempDir()
	mustInstall(t, root, sampleRelease(t, "1"))
	clean, err := ReadManifest(root)
	assert.NilError(t, err)
	write(t, root+"/"+manifestFile, "\ufeff"+strings.ReplaceAll(read(t, root+"/"+manifestFile), "\n", "\r\n"))
	saved, err := ReadManifest(root)
	assert.NilError(t, err)
	assert.DeepEqual(t, saved, clean)
}

func TestManifestHoldsNoCredentials(t *testing.T) {
	for given, recorded := range map[string]string{
		"https://user:secret@example.com/mam.git":     "https://example.com/mam.git",
		"https://secret@example.com/mam.git":          "https://example.com/mam.git",
		"HTTP://user:s@c%ret#?@example.com/mam.git":   "HTTP://example.com/mam.git",
		"https://example.com/mam.tar.gz?token=secret": "https://example.com/mam.tar.gz",
		"ssh://git:secret@example.com:22/mam.git":     "ssh://git@example.com:22/mam.git",
		"git@example.com:team/mam.git":                "git@example.com:team/mam.git",
		"file:///odd@name?/mam":                       "file:///odd@name?/mam",
	} {
		root, release := t.TempDir(), sampleRelease(t, "1")
		release.Source = Source{Location: given, Upstream: given}
		mustInstall(t, root, release)
		manifest, err := ReadManifest(root)
		assert.NilError(t, err)
		assert.Equal(t, manifest.Source, Source{Location: recorded, Upstream: recorded})
	}
}
