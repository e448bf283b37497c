package proc

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Holders lists the pids that have one of the files, or a file below one of the folders, open.
func Holders(ctx context.Context, paths []string) ([]int, error) {
	var folders, files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			folders = append(folders, "+D", path)
		} else if err == nil {
			files = append(files, path)
		}
	}
	if len(folders)+len(files) == 0 {
		return nil, nil
	}
	fields, err := lsof(ctx, 'p', append(append(folders, "--"), files...)...)
	var pids []int
	for _, field := range fields {
		if pid, err := strconv.Atoi(field); err == nil && !isMAM(pid) {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// isMAM tells a mam that only watches a folder, for which it opens every file in it on macOS, from a real holder.
func isMAM(pid int) bool { return programOf(Argv(pid)) == "mam" }

// unescape restores the bytes that lsof spells as \xNN in a locale that cannot print them.
func unescape(name string) string {
	return regexp.MustCompile(`\\x[0-9a-f]{2}`).ReplaceAllStringFunc(name, func(escape string) string {
		raw, _ := hex.DecodeString(escape[2:])
		return string(raw)
	})
}

func lsof(ctx context.Context, field byte, args ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	out, err := Command{Argv: append([]string{"lsof", "-nPw", "-F", string(field)}, args...)}.Output(ctx)
	// lsof exits 1 as soon as one of the paths is not open.
	if exit, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || exit.ExitCode() != 1) {
		return nil, fmt.Errorf("cannot tell which files are in use: %w; install lsof", err)
	}
	var values []string
	for line := range strings.Lines(out) {
		if line[0] == field {
			values = append(values, unescape(strings.TrimSuffix(line[1:], "\n")))
		}
	}
	return values, nil
}
