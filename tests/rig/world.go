// Package rig gives black-box tests, the demo and benchmarks a world of their own to run MAM in.
//
//	w := rig.New(t)
//	w.Create(rig.Spec{Name: "maker", Role: "creator"})
//	w.Create(rig.Spec{Name: "rev", Kind: "claude", Jobs: rig.Jobs{"review#1": "reject 'Add a test.'"}})
//	w.Wrapper("run_loop.sh", "--task", "Fix it.").Run().OK()
//
// With RIG_KEEP=1 a failed test's folder stays. RIG_MUX names the multiplexer of worlds that ask for none.
package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"multi-agent-mux/tests/rig/script"
)

// TB is the part of testing.TB that the rig needs.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Failed() bool
	Cleanup(func())
}

// Patience bounds every wait. It is far above what a loaded machine needs.
const Patience = 4 * time.Minute

// World is an environment built from nothing, with a git repository that has MAM installed.
type World struct {
	Programs
	T   TB
	Mux Mux
	// Dir holds everything else. Bin is the whole of PATH.
	Dir, Home, Tmp, Bin, Repo string

	mu     sync.Mutex
	env    map[string]string
	agents []*Agent

	bare, ownInstall bool
}

// Option changes a world before it is made.
type Option func(*World)

// On picks the multiplexer.
func On(mux Mux) Option { return func(w *World) { w.Mux = mux } }

// RepoAt puts the repository at a path below the world's folder.
func RepoAt(path string) Option { return func(w *World) { w.Repo = filepath.Join(w.Dir, path) } }

// Bare leaves MAM out of the repository.
func Bare() Option { return func(w *World) { w.bare = true } }

// OwnInstall runs `mam install` in this very world, so that its user has a record of the install.
func OwnInstall() Option { return func(w *World) { w.ownInstall = true } }

// tools are all that a world's PATH has of this machine, so that no agent CLI of the machine's can be run.
var tools = strings.Fields(`awk basename bash cat chmod cmp cp cut date dd diff dirname env expr false find git
	grep gzip
	head id kill ln ls lsof mkdir mkfifo mktemp mv nohup od printenv printf ps pwd readlink rm rmdir sed seq setsid sh
	sha256sum shasum sleep sort stat stty tail tar tee test touch tr true uname uniq wc xargs yes`)

// New makes a world. Nothing of it outlives the test.
func New(t TB, options ...Option) *World {
	t.Helper()
	w := &World{Programs: Build(t), T: t, Mux: defaultMux(t)}
	dir, err := os.MkdirTemp("/tmp", "mam") // short enough for sockets
	w.Must(err)
	w.Dir, err = filepath.EvalSymlinks(dir)
	w.Must(err)
	w.Home, w.Tmp, w.Bin, w.Repo = w.Dir+"/home", w.Dir+"/tmp", w.Dir+"/bin", w.Dir+"/repo"
	for _, option := range options {
		option(w)
	}
	t.Cleanup(w.close)
	for _, dir := range []string{w.Home, w.Tmp, w.Bin, w.Repo, w.scripts()} {
		w.Must(os.MkdirAll(dir, 0o700))
	}
	w.env = map[string]string{
		"HOME": w.Home, "TMPDIR": w.Tmp, "PATH": w.Bin, "SHELL": "/bin/sh", "LANG": "C.UTF-8",
		"GIT_CONFIG_NOSYSTEM": "1", "TMUX_TMPDIR": w.Dir, "MAM_MUX": w.Mux.Name(),
		script.DirVariable: w.scripts(), worldVariable: w.Dir,
	}
	w.AddTools(tools...)
	w.Mux.Setup(w)
	w.Write(w.Home+"/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"+
		"[maintenance]\nauto = false\n")
	if w.bare || w.ownInstall {
		w.beginRepo(w.Repo, !w.bare)
	} else {
		w.installFromTemplate()
	}
	return w
}

// beginRepo makes a repository with one commit.
func (w *World) beginRepo(dir string, withMam bool) {
	w.T.Helper()
	w.Git("-C", dir, "init", "-q", "--template=")
	w.Write(dir+"/README.md", "# A project\n")
	if withMam {
		w.Mam("install", dir).Run().OK()
	}
	w.Git("-C", dir, "add", "-A")
	w.Git("-C", dir, "commit", "-q", "-m", "Start")
}

func (w *World) scripts() string { return filepath.Join(w.Dir, "agents") }

// AddTools puts those of the machine's programs that exist on the world's PATH.
func (w *World) AddTools(names ...string) {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			w.Link(name, path)
		}
	}
}

// Link puts a program on the world's PATH.
func (w *World) Link(name, path string) {
	_ = os.Remove(filepath.Join(w.Bin, name))
	w.Must(os.Symlink(path, filepath.Join(w.Bin, name)))
}

// Setenv sets a variable for every later command. An empty value removes it.
func (w *World) Setenv(name, value string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.env[name] = value; value == "" {
		delete(w.env, name)
	}
}

// Env is the world's whole environment.
func (w *World) Env() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var env []string
	for name, value := range w.env {
		env = append(env, name+"="+value)
	}
	return env
}

// Must fails the test on an error.
func (w *World) Must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatalf("%v", err)
	}
}

// Until waits for a condition.
func (w *World) Until(what string, holds func() bool) {
	w.T.Helper()
	started := time.Now()
	for ; !holds(); time.Sleep(min(5*time.Millisecond+time.Since(started)/10, 200*time.Millisecond)) {
		if time.Since(started) > Patience {
			w.T.Fatalf("waited %s until %s", Patience, what)
		}
	}
}

// Signal opens a gate that a snippet's `await name` waits at.
func (w *World) Signal(name string) { w.Write(script.Gate(w.scripts(), name), "") }

// Signalled reports whether a snippet has run `signal name`.
func (w *World) Signalled(name string) bool { return w.Exists(script.Gate(w.scripts(), name)) }

// Await waits for a snippet's `signal name`.
func (w *World) Await(name string) {
	w.T.Helper()
	w.Until("an agent signals "+name, func() bool { return w.Signalled(name) })
}
