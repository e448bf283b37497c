package rig

import (
	"fmt"
	"os"
)

// Intercept runs shell lines before and after each call of one of the world's tools.
func (w *World) Intercept(tool, before, after string) {
	w.T.Helper()
	actual, err := os.Readlink(w.Bin + "/" + tool)
	w.Must(err)
	w.Write(w.Dir+"/"+tool, fmt.Sprintf("#!/bin/sh\n%s\n%s \"$@\"\ncode=$?\n%s\nexit $code\n", before, actual, after))
	w.Link(tool, w.Dir+"/"+tool)
}
