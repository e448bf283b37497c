package rig

import (
	"strings"

	"golang.org/x/sys/unix"
)

func environment(pid int) []string {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return strings.Split(string(data), "\x00")
}
