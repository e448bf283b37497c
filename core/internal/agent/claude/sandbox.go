package claude

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
)

func checkSandbox(ctx context.Context, _ agent.Instance) error {
	if runtime.GOOS == "darwin" { // whose sandbox is part of the system
		return nil
	}
	return sandbox.Probe(ctx, "socat")
}

// folders is a policy in Claude Code's terms. There, a denial covers all that lies below it, whatever is allowed.
type folders struct {
	writable, denied []string
	// state holds MAM's folder if that lies in a writable one. It cannot be denied, since the jobs are in it.
	state []string
}

func sortFolders(launch agent.Launch, policy sandbox.Policy) (f folders) {
	f.writable = policy.Paths(sandbox.Writable)
	readOnly := sandbox.Existing(policy.Paths(sandbox.ReadOnly))
	// A temporary folder that holds HOME stays read-only. Claude Code still gives each command a $TMPDIR.
	f.writable = slices.DeleteFunc(f.writable, func(folder string) bool {
		return slices.Contains(policy.Temporary, folder) && slices.ContainsFunc(readOnly, func(path string) bool {
			return sandbox.Holds(folder, path) && holdsAny(path, policy.Paths(sandbox.Writable))
		})
	})
	// Claude Code makes its working folder writable of its own accord.
	open := append([]string{launch.Pane.Cwd}, f.writable...)
	for _, path := range readOnly {
		switch {
		case !slices.ContainsFunc(open, func(folder string) bool { return sandbox.Holds(folder, path) }):
		case holdsAny(path, f.writable):
			f.denyAround(path)
			if path == filepath.Dir(launch.JobsDir) {
				f.state = []string{path}
			}
		default:
			f.denied = append(f.denied, path)
		}
	}
	return f
}

func holdsAny(folder string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return sandbox.Holds(folder, path) })
}

// denyAround denies all that a folder holds, except for the way to each writable folder in it.
func (f *folders) denyAround(folder string) {
	for _, path := range agent.Glob(folder, "*") {
		if !holdsAny(path, f.writable) {
			f.denied = append(f.denied, path)
		} else if !slices.Contains(f.writable, path) {
			f.denyAround(path)
		}
	}
}

// editRules keep the file tools, which run outside the sandbox, to the same folders.
func (f folders) editRules() (allow, deny []string) {
	deny = pathRules("Edit", f.denied)
	for _, state := range f.state {
		// This covers what MAM creates later. Only "jobs" starts with j, and a rule cannot negate a letter.
		deny = append(deny, "Edit("+pathPattern(state)+"/[.a-ik-z]*)")
	}
	return pathRules("Edit", f.writable), deny
}

func sandboxSettings(policy sandbox.Policy, f folders) object {
	return object{
		"enabled": true, "failIfUnavailable": true, "allowUnsandboxedCommands": false,
		"filesystem": object{
			"allowWrite": list(f.writable), "denyWrite": list(f.denied),
			// On Linux, a folder that is hidden and then shown again is read-only, and its writable folders stay so.
			"denyRead":  list(append(sandbox.Existing(policy.Paths(sandbox.Secret)), f.state...)),
			"allowRead": list(f.state),
		},
		"network": object{"allowLocalBinding": true, "allowedDomains": list(policy.Network), "strictAllowlist": true},
	}
}
