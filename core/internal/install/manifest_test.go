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
		assert.Equal(t, manifest.Source, Source{Location: recorded})
		assert.Equal(t, release.Source.Public(), Source{Location: recorded, Upstream: recorded})
	}
}

func TestManifestHoldsNoPathOfThisMachine(t *testing.T) {
	t.Setenv("HOME", "/home/someone")
	const remote = "https://example.com/mam.git"
	for given, recorded := range map[Source]string{
		{Location: "/srv/mam-1.tar.gz"}:                          "",
		{Location: "/srv/a:b/mam", Upstream: remote}:             remote,
		{Location: "/srv/mam", Upstream: "../mam.git"}:           "",
		{Location: "/srv/mam", Upstream: "host:mam.git"}:         "host:mam.git",
		{Location: "file:///home/someone/mam"}:                   "",
		{Location: "file:///home/someone/mam", Upstream: remote}: remote,
	} {
		// The manifest of an earlier install may hold the path already.
		root, release := t.TempDir(), sampleRelease(t, "1")
		write(t, root+"/"+manifestFile, fmt.Sprintf(`{"version": 1, "release": "1", "source": %q, "upstream": %q}`,
			given.Location, given.Upstream))
		for _, release.Source = range []Source{{}, given} {
			mustInstall(t, root, release)
			manifest, err := ReadManifest(root)
			assert.NilError(t, err)
			assert.Equal(t, manifest.Source, Source{Location: recorded})
		}
	}
}

func TestManifestTellsBuildsApart(t *testing.T) {
	root, release := t.TempDir(), sampleRelease(t, "1")
	release.Commit = "aaaa"
	mustInstall(t, root, release)
	manifest, err := ReadManifest(root)
	assert.NilError(t, err)
	assert.Assert(t, manifest.Records(release))
	assert.Assert(t, manifest.Records(sampleRelease(t, "1")), "a build from outside git has no commit")
	otherCommit, otherSkills := release, release
	otherCommit.Commit, otherSkills.Skills = "bbbb", sampleRelease(t, "2").Skills
	for _, other := range []Release{otherCommit, otherSkills, sampleRelease(t, "2")} {
		assert.Assert(t, !manifest.Records(other))
	}
}
