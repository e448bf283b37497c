// Command mam keeps a team of coding agents resident in terminal panes.
package main

import (
	"os"

	"multi-agent-mux/core/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
