// Package herdrstandin is the `herdr` that tests find on PATH. With HERDR_BIN set it runs that real herdr;
// otherwise it is a server of its own that behaves as herdr 0.8.2 was seen to, in the calls that MAM makes.
// With HERDR_SCHEMA set, every request and reply of either is checked against herdr's API schema.
package herdrstandin

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// ProtocolVariable makes the stand-in, even where there is a real herdr, a server of another protocol.
const ProtocolVariable = "HERDR_STANDIN_PROTOCOL"

const (
	pidFile       = "server.pid"
	violationsLog = "violations.log"
)

// Main is the program. It does not return.
func Main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// place is where one server listens and where it keeps its state.
type place struct{ name, socket, dir string }

func run(args []string) error {
	binary := os.Getenv("HERDR_BIN")
	if os.Getenv(ProtocolVariable) != "" {
		binary = ""
	}
	if binary != "" && os.Getenv("HERDR_CONFIG_PATH") == "" {
		return errors.New("without the tests' HERDR_CONFIG_PATH, herdr would look for updates")
	}
	at, command := locate(args)
	switch {
	case len(command) == 1 && command[0] == "server":
		return serve(at, binary, args)
	case binary != "":
		return syscall.Exec(binary, append([]string{binary}, args...), os.Environ())
	case len(command) == 1 && command[0] == "--version":
		fmt.Println("herdr", version)
		return nil
	}
	return fmt.Errorf("the stand-in has no command %q", command)
}

// locate keeps herdr's order: --session, HERDR_SOCKET_PATH, HERDR_SESSION.
func locate(args []string) (at place, command []string) {
	at.name, at.socket = cmp.Or(os.Getenv("HERDR_SESSION"), "default"), os.Getenv("HERDR_SOCKET_PATH")
	if len(args) >= 2 && args[0] == "--session" {
		at.name, at.socket, args = args[1], "", args[2:]
	}
	at.dir = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "herdr")
	if at.name != "default" {
		at.dir = filepath.Join(at.dir, "sessions", at.name)
	}
	at.socket = cmp.Or(at.socket, filepath.Join(at.dir, "herdr.sock"))
	return at, args
}

func (at place) beside(file string) string { return filepath.Join(filepath.Dir(at.socket), file) }

func (at place) notePID(pid int) error {
	return os.WriteFile(at.beside(pidFile), []byte(strconv.Itoa(pid)), 0o600)
}

func serve(at place, binary string, args []string) error {
	if listens(at.socket) {
		return errors.New("herdr server is already running")
	}
	_ = os.Remove(at.socket)
	check, err := newChecker(os.Getenv("HERDR_SCHEMA"), at.beside(violationsLog))
	if err = errors.Join(err, os.MkdirAll(at.dir, 0o700), at.notePID(os.Getpid())); err != nil {
		return err
	}
	switch {
	case binary == "":
		return standIn(at, check)
	case check == nil:
		return syscall.Exec(binary, append([]string{binary}, args...), os.Environ())
	}
	return proxy(at, check, binary, args)
}
