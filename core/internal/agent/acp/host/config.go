// Package host is the process in the pane of an agent that speaks the Agent Client Protocol (ACP). It holds the
// connection to the agent's CLI, shows the conversation, takes typed prompts, and writes ordinary signals.
package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
)

const formatVersion = 1

// Config is what a launch tells the host.
type Config struct {
	Version int
	// Name is what messages call the CLI.
	Name string
	// Argv starts the CLI, and Sandbox is the command that goes before it, if any.
	Argv, Sandbox []string
	Dir           string
	// JobsDir holds the jobs. If CopiesDir is not empty, the agent reads each job from a copy there.
	JobsDir, CopiesDir string
	// Resume is the conversation to open, and is empty for a new one.
	Resume string
	// Mode, Model and Effort are set through the protocol, unless they are empty.
	Mode, Model, Effort string
	// Login is the command with which a person logs in to the CLI, where that is known.
	Login  string
	Rules  Rules
	Habits Habits
}

// Habits are the ways in which one CLI departs from the others.
type Habits struct {
	// UsageAddsUp says that the tokens in a reply are those of all turns so far.
	UsageAddsUp bool
	// ErrorPrefix starts the message by which the CLI reports a failed turn, for which it sends no error.
	ErrorPrefix string
	// NoticePrefix starts the messages that are the CLI's own and not the model's.
	NoticePrefix string
	// PlanTool is the title of the request to leave plan mode, without which the agent could never edit again.
	PlanTool string
}

func (c Config) howToLogIn() string {
	if c.Login == "" {
		return "log in to its CLI in a terminal"
	}
	return "log in with `" + c.Login + "` in a terminal"
}

func configFile(stateDir string) string { return filepath.Join(stateDir, "acp.json") }

// Save writes the configuration where Run reads it.
func (c Config) Save(stateDir string) error {
	c.Version = formatVersion
	return statefile.WriteJSON(configFile(stateDir), c)
}

// Drives reports whether the agent's latest launch saved a Config, for a kind that is not always driven by the host.
func Drives(stateDir string) bool {
	_, err := os.Stat(configFile(stateDir))
	return err == nil
}

// Forget removes the Config of an earlier launch.
func Forget(stateDir string) error { return os.RemoveAll(configFile(stateDir)) }

func loadConfig(stateDir string) (config Config, err error) {
	err = statefile.ReadJSON(configFile(stateDir), formatVersion, &config)
	return config, err
}

// Known is what the host has learnt of the CLI. It outlasts a stop.
type Known struct {
	Version int
	Offers  agent.Offers
	// Used is the last conversation that had a prompt. A CLI stores nothing of a conversation before that.
	Used string
}

func knownFile(stateDir string) string { return filepath.Join(stateDir, "acp-known.json") }

// LoadKnown gives the zero value for a CLI that has never answered.
func LoadKnown(stateDir string) (known Known, err error) {
	err = statefile.ReadJSON(knownFile(stateDir), formatVersion, &known)
	if errors.Is(err, fs.ErrNotExist) {
		return Known{}, nil
	}
	return known, err
}

func (k Known) save(stateDir string) error {
	k.Version = formatVersion
	return statefile.WriteJSON(knownFile(stateDir), k)
}
