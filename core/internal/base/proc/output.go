package proc

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// OutputFiles lists the files that this process's output and errors go to, directly or through a pipeline.
func OutputFiles() []string {
	var files []string
	var piped bool
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		target, err := stream.Stat()
		if err != nil {
			continue
		}
		piped = piped || target.Mode()&fs.ModeNamedPipe != 0
		if target.Mode().IsRegular() {
			files = append(files, slices.DeleteFunc(OpenFiles(os.Getpid()), func(path string) bool {
				info, err := os.Stat(path)
				return err != nil || !os.SameFile(info, target)
			})...)
		}
	}
	if piped {
		files = append(files, pipelineOutputs()...)
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

// pipelineOutputs lists what the commands of this process's group write to. A shell puts a pipeline into one group.
// The files of `tee` are known everywhere, and the standard output of other commands only where there is /proc.
func pipelineOutputs() (paths []string) {
	for _, pid := range allPIDs() {
		if group, err := syscall.Getpgid(pid); err != nil || group != syscall.Getpgrp() {
			continue
		}
		if argv := Argv(pid); len(argv) > 0 && filepath.Base(argv[0]) == "tee" {
			paths = append(paths, OpenFiles(pid)...)
		} else if path, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/1", pid)); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
