package rig

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"multi-agent-mux/tests/rig/script"
)

// RegistryFile and ResetSpecFile are paths in the repository.
const (
	RegistryFile  = ".mam/agent-sessions.yaml"
	ResetSpecFile = ".mam/reset-spec.json"
)

// Fields is a YAML mapping.
type Fields = map[string]any

// Registry reads the registry as plain YAML.
func (w *World) Registry() (registry Fields) {
	w.T.Helper()
	w.Must(yaml.Unmarshal([]byte(w.Read(RegistryFile)), &registry))
	return registry
}

// EditRegistry changes the registry as a person with an editor would.
func (w *World) EditRegistry(edit func(registry Fields)) {
	w.T.Helper()
	registry := w.Registry()
	edit(registry)
	content, err := yaml.Marshal(registry)
	w.Must(err)
	w.Write(RegistryFile+".new", string(content))
	w.Must(os.Rename(w.Path(RegistryFile+".new"), w.Path(RegistryFile)))
}

func rowOf(registry Fields, name string) Fields {
	rows, _ := registry["sessions"].([]any)
	for _, row := range rows {
		if row.(Fields)["name"] == name {
			return row.(Fields)
		}
	}
	return nil
}

// Row is the agent's row as it is stored, or nil.
func (a *Agent) Row() Fields { return rowOf(a.world.Registry(), a.Name) }

// EditRow changes the agent's row. See EditRegistry.
func (a *Agent) EditRow(edit func(row Fields)) {
	a.world.EditRegistry(func(registry Fields) { edit(rowOf(registry, a.Name)) })
}

// ID is the conversation that the agent's row records.
func (a *Agent) ID() string {
	id, _ := a.Row()["conversation_id"].(string)
	return id
}

// Stop is a `mam stop` for this agent.
func (a *Agent) Stop(flags ...string) *Command {
	return a.world.Mam(append([]string{"stop", "--session", a.Name}, flags...)...)
}

// Purge is a Stop that purges without asking.
func (a *Agent) Purge() *Command { return a.Stop("--purge-conversation", "--yes") }

// Resume is a `mam resume` for this agent.
func (a *Agent) Resume() *Command { return a.world.Mam("resume", "--session", a.Name) }

// Chat is a person who types a line in the pane, and waits for the end of that turn.
func (a *Agent) Chat(line string) {
	a.world.T.Helper()
	turns := len(a.Log(script.TurnEnded))
	a.Type(line + "\r")
	a.Logs(turns+1, script.TurnEnded)
}

// Live lists the launches of the agent that are still running.
func (a *Agent) Live() []int {
	var live []int
	for _, launch := range a.Log(script.Started) {
		if Alive(launch.PID) && startedBy(launch.PID, launch.At) {
			live = append(live, launch.PID)
		}
	}
	return live
}

// Transcripts maps each conversation that a scripted claude has stored under HOME to its file.
func (w *World) Transcripts() map[string]string {
	files := map[string]string{}
	found, _ := fs.Glob(os.DirFS(w.Home), ".claude/projects/*/*.jsonl")
	for _, file := range found {
		files[strings.TrimSuffix(filepath.Base(file), ".jsonl")] = filepath.Join(w.Home, file)
	}
	return files
}

// HoldOpen starts `tail -f` on a file, and returns once that has the file open.
func (w *World) HoldOpen(path string) *Process {
	w.T.Helper()
	holder := w.Command("tail", "-n", "1", "-f", path).Start()
	holder.Prints("\n")
	return holder
}
