package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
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
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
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
			values = append(values, strings.TrimSuffix(line[1:], "\n"))
		}
	}
	return values, nil
}
