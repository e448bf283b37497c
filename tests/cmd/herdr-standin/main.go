// Command herdr-standin is what tests put on PATH as `herdr`.
package main

import "multi-agent-mux/tests/herdrstandin"

func main() { herdrstandin.Main() }
