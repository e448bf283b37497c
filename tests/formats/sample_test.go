package formats

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/tools/txtar"
	"gotest.tools/v3/assert"

	"multi-agent-mux/tests/rig"
)

const (
	samples = "../data/formats"
	// encoded marks a file that an archive cannot hold as text. A name that ends in a slash is an empty folder.
	encoded = ".base64"
)

// standIns pairs what differs from world to world with the words that a sample has in its place.
func standIns(w *rig.World) []string {
	return []string{
		w.Programs.Mam, "/MAM",
		w.Dir, "/WORLD",
		regexp.MustCompile(`\W`).ReplaceAllString(w.Dir, "-"), "-WORLD", // as in claude's project folders
		fmt.Sprintf("%.16x", sha256.Sum256([]byte(w.Repo))), "REPO-HASH", // as in the trust record's name
	}
}

var (
	// processStart is replaced so that a sample's processes are those of an earlier boot.
	processStart = regexp.MustCompile(`\b[0-9a-f]{8}/\d+/(\d+)`)
	notState     = regexp.MustCompile(`^(repo/(\.mam/bin|\.agents/skills|\.claude|\.git/logs)|home/\.claude/sessions)$`)
)

// pack makes a sample of the world's repository and home folder.
func pack(w *rig.World, about string) []byte {
	archive, portable := txtar.Archive{Comment: []byte(about + "\n")}, strings.NewReplacer(standIns(w)...)
	add := func(name, content string) {
		archive.Files = append(archive.Files, txtar.File{Name: portable.Replace(name), Data: []byte(content)})
	}
	for _, top := range []string{"home", "repo"} {
		w.Must(fs.WalkDir(os.DirFS(w.Dir), top, func(name string, entry fs.DirEntry, err error) error {
			path := filepath.Join(w.Dir, name)
			switch {
			case err != nil:
				return err
			case notState.MatchString(name):
				return fs.SkipDir
			case entry.IsDir():
				if inside, _ := os.ReadDir(path); len(inside) == 0 {
					add(name+"/", "")
				}
				return nil
			}
			content := w.Read(path)
			if utf8.ValidString(content) && (content == "" || strings.HasSuffix(content, "\n")) {
				add(name, processStart.ReplaceAllString(portable.Replace(content), "00000000/1/$1"))
			} else {
				add(name+encoded, base64.StdEncoding.EncodeToString([]byte(content)))
			}
			return nil
		}))
	}
	return txtar.Format(&archive)
}

// inEachFormat runs check in a world that holds each format's sample of that name.
func inEachFormat(t *testing.T, sample string, check func(t *testing.T, w *rig.World)) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(samples, "*", sample+".txtar"))
	assert.Assert(t, len(paths) > 0, "no format has the sample %s", sample)
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			assert.NilError(t, err)
			w := newWorld(t)
			unpack(w, archive)
			w.Mam("install", w.Repo).Run().OK() // over the stored manifest, as in a teammate's clone
			check(t, w)
		})
	}
}

func unpack(w *rig.World, archive *txtar.Archive) {
	pairs := standIns(w)
	slices.Reverse(pairs)
	local := strings.NewReplacer(pairs...)
	w.Must(os.RemoveAll(w.Repo))
	for _, file := range archive.Files {
		path := w.Dir + "/" + local.Replace(file.Name)
		if strings.HasSuffix(path, "/") {
			w.Must(os.MkdirAll(path, 0o700))
		} else if path, isEncoded := strings.CutSuffix(path, encoded); isEncoded {
			content, err := base64.StdEncoding.DecodeString(string(file.Data))
			w.Must(err)
			w.Write(path, string(content))
		} else {
			w.Write(path, local.Replace(string(file.Data)))
		}
	}
}

// newWorld has the scripted agent on PATH as claude, and the skills out of git, so that no sample holds a copy.
func newWorld(t *testing.T) *rig.World {
	w := rig.New(t, rig.On(rig.Tmux{}), rig.Bare())
	w.Write(".git/info/exclude", ".agents/\n.claude/\n")
	w.Mam("install", w.Repo).Run().OK()
	w.Link("claude", w.ScriptedAgent)
	return w
}
