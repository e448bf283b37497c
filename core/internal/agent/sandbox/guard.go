package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// Guard allows or refuses each tool call of a CLI whose own rules would ask a person instead. The CLI runs
// `mam guard` before every call, and that command reads the Guard from the agent's state folder.
type Guard struct {
	Version int    `json:"version"`
	Policy  Policy `json:"policy"`
	// Folder is the agent's working folder, and Home is what a leading ~ stands for.
	Folder string `json:"folder"`
	Home   string `json:"home"`
	// Sandboxed says that the CLI's shell is confined, so that any command may run. Otherwise only Commands may.
	Sandboxed bool     `json:"sandboxed"`
	Commands  []string `json:"commands"`
	// Tools is keyed by the tools' names. Any other is refused, since nothing says what it would do.
	Tools map[string]Tool `json:"tools"`
}

// Tool names the parameters that say what a call would do. The zero Tool is always allowed.
type Tool struct {
	// Runs holds a command line.
	Runs string `json:"runs,omitempty"`
	// Reads and Writes hold a path. Searches holds a folder, all of whose files are read.
	Reads    string `json:"reads,omitempty"`
	Searches string `json:"searches,omitempty"`
	Writes   string `json:"writes,omitempty"`
	// Patches holds a patch, with a line such as "*** Update File: PATH" for each file that it changes.
	Patches string `json:"patches,omitempty"`
	// Forbidden parameters would take the call out of the guard's sight.
	Forbidden []string `json:"forbidden,omitempty"`
	// Online marks a tool that reaches the network from outside the sandbox.
	Online bool `json:"online,omitempty"`
}

const guardVersion = 1

func guardFile(stateDir string) string { return filepath.Join(stateDir, "guard.json") }

// WriteGuard stores the guard of an agent that is about to start, and returns the command that asks it. That command
// reads {"toolName": NAME, "toolInput": {...}} from standard input. It refuses by failing, with the reason on stderr.
func (p Policy) WriteGuard(launch agent.Launch, tools map[string]Tool) ([]string, error) {
	guard := Guard{
		Version:   guardVersion,
		Policy:    p,
		Folder:    launch.Pane.Cwd,
		Home:      home(launch),
		Sandboxed: launch.Sandboxed,
		Commands:  ListedCommands(launch),
		Tools:     tools,
	}
	return []string{launch.Mam, "guard", launch.StateDir}, statefile.WriteJSON(guardFile(launch.StateDir), guard)
}

// Judge returns nil if the agent may make the call. Its error is for the model to read.
func Judge(stateDir string, payload []byte) error {
	var guard Guard
	if err := statefile.ReadJSON(guardFile(stateDir), guardVersion, &guard); err != nil {
		return err
	}
	var call struct {
		ToolName  string
		ToolInput map[string]any
	}
	if json.Unmarshal(payload, &call) != nil {
		// A CLI cuts a large input short, and then passes it as text.
		return errors.New("this call is too large to check; split it into smaller ones")
	}
	return guard.judge(call.ToolName, call.ToolInput)
}

var patchedFile = text.Pattern(`(?m)^\s*\*\*\*\s*\w+\s+(?:File|to):(.*)$`)

func (g Guard) judge(name string, input map[string]any) error {
	tool, known := g.Tools[name]
	if !known {
		return fmt.Errorf("the tool %s is switched off; go on without it, and ask any question in your report", name)
	}
	if tool.Online && !g.Policy.Network.Open() {
		return errors.New("the network is closed to you; say in your report what you needed from it")
	}
	for _, parameter := range tool.Forbidden {
		if value := input[parameter]; value != nil && value != "" {
			return fmt.Errorf("the parameter %s is switched off; leave it out", parameter)
		}
	}
	text := func(parameter string) string {
		value, _ := input[parameter].(string)
		return value
	}
	var refusals []error
	if tool.Runs != "" {
		refusals = append(refusals, g.judgeCommand(text(tool.Runs)))
	}
	if tool.Reads != "" {
		refusals = append(refusals, g.judgeRead(text(tool.Reads)))
	}
	if tool.Searches != "" {
		refusals = append(refusals, g.judgeSearch(text(tool.Searches)))
	}
	if tool.Writes != "" {
		refusals = append(refusals, g.judgeWrite(text(tool.Writes)))
	}
	if tool.Patches != "" {
		for _, header := range patchedFile().FindAllStringSubmatch(text(tool.Patches), -1) {
			for path := range strings.SplitSeq(header[1], "->") {
				refusals = append(refusals, g.judgeWrite(strings.TrimSpace(path)))
			}
		}
	}
	return errors.Join(refusals...)
}

// plainArguments matches the words after a command's name, if a shell would neither run nor redirect anything for them.
const plainArguments = `(?: +(?:2>&1|(?:[\pL\pN_./:=,+@%*-]|'[^']*'|"[^"$\\` + "`" + `]*")+))*`

// judgeCommand allows a line without a sandbox only if every command in it is listed.
func (g Guard) judgeCommand(line string) error {
	if g.Sandboxed {
		return nil
	}
	var listed []string
	for _, command := range g.Commands {
		listed = append(listed, regexp.QuoteMeta(command))
	}
	command := `(?:` + strings.Join(listed, "|") + `)` + plainArguments
	if matched, _ := regexp.MatchString(`^\s*`+command+`(?:\s*(?:&&|\|\|?|;|\n)\s*`+command+`)*\s*$`, line); matched {
		return nil
	}
	return errors.New("there is no sandbox here, so you can run only the commands that your brief names; " +
		"say in your report what else you needed")
}

func (g Guard) judgeRead(path string) error {
	resolved, err := g.resolve(path)
	if err == nil && g.Policy.Of(resolved) == Secret {
		return fmt.Errorf("you may not read %s", path)
	}
	return err
}

func (g Guard) judgeSearch(path string) error {
	resolved, err := g.resolve(path)
	if err != nil {
		return err
	}
	for _, secret := range Existing(g.Policy.Paths(Secret)) {
		if Holds(resolved, secret) {
			return fmt.Errorf("%s holds files that you may not read; search a folder inside it", resolved)
		}
	}
	return g.judgeRead(path)
}

func (g Guard) judgeWrite(path string) error {
	resolved, err := g.resolve(path)
	if err == nil && g.Policy.Of(resolved) != Writable {
		return fmt.Errorf("you may not write to %s", resolved)
	}
	return err
}

// resolve finds the file that a tool would open. It refuses a path that the CLI might read in another way.
func (g Guard) resolve(path string) (string, error) {
	given := path
	if rest, inHome := strings.CutPrefix(path+"/", "~/"); inHome {
		path = g.Home + "/" + rest
	}
	// After a link, .. leads to the parent of the link's target. Some CLIs strip quotes and blanks.
	goesBack := strings.Contains(strings.TrimLeft(path, "./")+"/", "/../")
	if goesBack || strings.HasPrefix(path, "~") || strings.Trim(path, "\"'` \t\r\n") != path {
		return "", fmt.Errorf("%q is not a plain path; give the absolute one", given)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(realPath(g.Folder), path)
	}
	resolved := realPath(path)
	// What is still a link now has no target yet, and a write would create that target.
	info, err := os.Lstat(resolved)
	dangling := err == nil && info.Mode()&os.ModeSymlink != 0
	// The paths below these folders differ from one process to the next, and hold the CLI's own key.
	ofProcess := func(path string) bool {
		return Holds("/proc", path) || Holds("/dev", path) && !Holds("/dev/shm", path)
	}
	if dangling || ofProcess(resolved) || ofProcess(filepath.Clean(path)) {
		return "", fmt.Errorf("you may not open %s", given)
	}
	return resolved, nil
}
