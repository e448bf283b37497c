// Package tests drives the built binary and the installed wrappers against real git and real panes, with scripted
// agents. Each file has one subject, and tests/rig has what they share.
package tests
