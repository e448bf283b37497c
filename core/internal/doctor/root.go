package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/base/version"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/reset"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

func installation(root workspace.Root) (f findings) {
	reinstall := "run `" + text.ShellCommand("deploy/install.sh", root.Dir) + "`"
	found, err := install.Inspect(root.Dir)
	if found.Available() != "" {
		reinstall = "run `mam update`"
	}
	switch {
	case err != nil:
		f.fail(err, reinstall)
	case root.Updating():
		f.add(Warning, "run this again when it has ended", "an update is under way")
	case found.Unfinished:
		f.add(Problem, reinstall, "an install or an update was killed half way")
	case !found.Installed():
		f.add(Problem, reinstall, "the skills are not installed in %s", root.Dir)
	case len(found.Missing) > 0:
		f.add(Problem, reinstall, "missing: %s", text.Line(strings.Join(found.Missing, ", "), 200))
	case found.Release != version.Number:
		f.add(Problem, reinstall, "the skills are of MAM %s, and this mam is %s", found.Release, version.Number)
	case len(found.Edited) > 0:
		f.add(Warning, "to undo that, "+reinstall, "edited: %s", text.Line(strings.Join(found.Edited, ", "), 200))
	}
	f = f.of("installation", fmt.Sprintf("MAM %s in %s", version.Number, root.Dir))
	if line := root.PathLine(); line != "" {
		f.add(Warning, "run `"+line+"`", "the installed mam is not the one on PATH")
	}
	return f.of("installation", "")
}

func teamFile(root workspace.Root) (f findings) {
	file, err := teamfile.Trusted(root)
	f.fail(err, "correct "+teamfile.Name)
	if fault.KindOf(err) == fault.Unconfirmed {
		f[0].Level = Warning
	}
	for _, m := range file.Agents {
		if kind, _ := kinds.Named(m.Kind); m.Command == "" && !kind.Traits().OnPath() {
			f.add(Problem, "install it, or give the agent a `command:` in "+teamfile.Name, "%s needs %s, which is not on PATH", m.Name, kind.Traits().Executable)
		}
	}
	if len(file.Agents) == 0 {
		return f.of("team file", "no team yet; `mam up` proposes one")
	}
	return f.of("team file", teamfile.Name+" is trusted")
}

func stateFiles(desk *delegation.Desk) (f findings) {
	root := desk.Team.Root
	_, rows := registry.Load(root)
	_, jobs := desk.All()
	_, checkpoint := loop.ReadRecord(root.Checkpoint())
	for _, err := range []error{rows, jobs, checkpoint, reset.CheckSpec(root)} {
		if !errors.Is(err, fs.ErrNotExist) {
			f.fail(err, "make it yours to read, or move it away")
		}
	}
	if info, err := os.Stat(root.State()); err == nil && info.Mode().Perm()&0o077 != 0 {
		f.add(Warning, "run `"+text.ShellCommand("chmod", "700", root.State())+"`", "other users can reach the briefs and reports in .mam/")
	}
	return f.of("state files", "readable")
}

// leftovers passes over the files that cannot be read, which stateFiles reports.
func leftovers(ctx context.Context, desk *delegation.Desk) (f findings) {
	root := desk.Team.Root
	sightings, unanswered := desk.Team.Survey(ctx)
	if sightings != nil {
		f.fail(unanswered, "end that server, then run `mam up`")
	}
	for _, seen := range sightings {
		if seen.Drift != "" {
			f.add(Warning, cmp.Or(driftRemedies[seen.Drift], "run `mam monitor --once`"), "%s has drifted (%s)", seen.Name, seen.Drift)
		}
	}
	if _, busy := root.LoopHolder(); busy {
		return f.of("leftovers", "none; a loop or a reset is running")
	}
	overdue, _ := desk.Overdue(ctx, true)
	for _, job := range overdue {
		f.add(Warning, "run `mam monitor --once`", "job %s has ended (%s), but is stored as open", job.ID, job.Reason)
	}
	if record, err := loop.ReadRecord(root.Checkpoint()); err == nil && record.Outcome == "" {
		f.add(Warning, "`mam loop --resume` goes on with it; a new run cancels its jobs", "run %s was killed at its %s step", record.Run, record.Step)
	}
	if _, err := os.Stat(root.ResetSpec()); err == nil {
		f.add(Warning, "`mam reset` goes on with it", "a reset is unfinished")
	}
	if paths := root.Leftovers(); len(paths) > 0 {
		f.add(Warning, "they block nothing, and the next loop or reset removes them", "a killed run left %s", strings.Join(paths, " and "))
	}
	return f.of("leftovers", "none")
}

var driftRemedies = map[session.Drift]string{
	session.AgentGone:    "`mam up` or `mam resume --all` brings it back",
	session.Unverifiable: "end it in its pane, then run `mam monitor --once`",
}
