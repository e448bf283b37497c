// Command mam keeps a team of coding agents resident in terminal panes.
package main

import (
	"os"

	"multi-agent-mux/core/internal/base/debug"
	"multi-agent-mux/core/internal/cli"
)

func main() {
	defer debug.ExitOnPanic()
	debug.StartLog(os.Stderr)
	os.Exit(cli.Run(os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
