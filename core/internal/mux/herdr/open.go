package herdr

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/mux"
)

const (
	// kindVariable tells herdr which agent a process is, whatever its executable is called.
	kindVariable = "HERDR_AGENT"
	exitedTitle  = "[the agent has exited]"
	defaultLabel = "mam"
)

// paneScript is the pane's first process, because herdr closes a pane as soon as that one ends. It runs the agent,
// and survives Ctrl-C. When the agent exits, it hangs up on the agent's children, marks the pane as dead by its
// title, and discards all input, so that the last screen stays and nothing typed can run.
const paneScript = `trap : INT QUIT TERM
` + kindVariable + `=$0 "$@"
trap '' HUP; kill -HUP 0; trap - HUP
stty raw -echo
printf '\033\\\033]2;%s\007' '` + exitedTitle + `'
exec cat >/dev/null`

// Open gives each agent a tab of its own, so that it has the whole window.
func (s server) Open(ctx context.Context, spec mux.Spec) (mux.Pane, error) {
	// herdr would fall back on the home folder without a word.
	if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
		return mux.Pane{}, fmt.Errorf("cannot open a pane in %s: it is not a folder", spec.Dir)
	}
	paneID, err := s.openInWorkspace(ctx, spec)
	if err != nil {
		return mux.Pane{}, err
	}
	// This call is not cancelled, because a caller that never learns of the new pane could not close it.
	reply, err := s.call(context.WithoutCancel(ctx), "pane.get", params{"pane_id": paneID})
	if err != nil {
		return mux.Pane{}, err
	}
	s.showName(ctx, reply.Pane.pane(), spec)
	return reply.Pane.pane(), nil
}

// openInWorkspace holds the lock because labels are not unique: two callers would each make a workspace.
func (s server) openInWorkspace(ctx context.Context, spec mux.Spec) (paneID string, err error) {
	held, err := s.lock(ctx)
	if err != nil {
		return "", err
	}
	defer held.Release()
	found, err := s.ensureRunning(ctx, spec.ServerEnv)
	if err != nil {
		return "", err
	}
	ctx = context.WithoutCancel(ctx)
	label := cmp.Or(text.Printable(spec.Label), defaultLabel)
	for _, workspace := range found.Workspaces {
		if workspace.Label != label {
			continue
		}
		// A workspace closes with its last pane, which someone may have closed just now.
		paneID, err = s.openTab(ctx, spec, params{"workspace_id": workspace.ID})
		if !refused(err, "workspace_not_found") {
			return paneID, err
		}
	}
	created, err := s.call(ctx, "workspace.create", params{"label": label, "cwd": spec.Dir})
	if err != nil {
		return "", err
	}
	// A new workspace comes with a shell in a tab. The agent's tab replaces that one.
	if paneID, err = s.openTab(ctx, spec, params{"tab_id": created.RootPane.TabID}); err != nil {
		_ = s.Close(ctx, created.RootPane.pane())
	}
	return paneID, err
}

// openTab uses the one call that runs an argv as it is. All others type into the user's shell.
func (s server) openTab(ctx context.Context, spec mux.Spec, where params) (paneID string, err error) {
	where["tab_label"] = paneLabel(spec.Name)
	where["root"] = params{
		"type": "pane", "label": paneLabel(spec.Name), "cwd": spec.Dir,
		"command": append([]string{"/bin/sh", "-c", paneScript, agentKind(spec)}, spec.Argv...),
	}
	reply, err := s.call(ctx, "layout.apply", where)
	return reply.Layout.Root.ID, err
}

func agentKind(spec mux.Spec) string { return cmp.Or(spec.AgentKind, "agent") }
