package proc

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"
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
// It starts them all at once, so the others may not have opened their files yet.
func pipelineOutputs() (paths []string) {
	// The limit is for a shell that is busy with other work.
	pollUntil(3*time.Second, func() bool {
		var starting bool
		paths, starting = lookAtPipeline()
		return !starting
	})
	return paths
}

// lookAtPipeline knows the files of `tee` everywhere, and the standard output of other commands only where there is
// /proc. It asks whether a process is still starting before it lists what that process may start or open.
func lookAtPipeline() (paths []string, starting bool) {
	for _, above := range OwnLineage() {
		starting = starting || above.PID != os.Getpid() && isStarting(above.PID)
		if !inOwnGroup(above.PID) { // This may be an interactive shell, which stays out of its pipelines' groups.
			break
		}
	}
	for _, pid := range allPIDs() {
		if pid == os.Getpid() || !inOwnGroup(pid) {
			continue
		}
		starting = starting || isStarting(pid)
		if programOf(Argv(pid)) == "tee" {
			paths = append(paths, OpenFiles(pid)...)
		} else if path, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/1", pid)); err == nil {
			paths = append(paths, path)
		}
	}
	return paths, starting
}

func inOwnGroup(pid int) bool {
	group, err := syscall.Getpgid(pid)
	return err == nil && group == syscall.Getpgrp()
}
