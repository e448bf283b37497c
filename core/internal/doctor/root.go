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
	"multi-agent-mux/core/internal/runstore"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
	"multi-agent-mux/skills"
)

var thisRelease = install.Release{Version: version.Number, Commit: version.Commit, Skills: skills.Files}

func installation(root workspace.Root) (f findings) {
	const update = "run `mam update`"
	reinstall := "run `" + text.ShellCommand("deploy/install.sh", root.Dir) + "`"
	found, err := install.Inspect(root.Dir)
	if found.Available() != "" {
		reinstall = update
	}
	place := root.Dir
	switch {
	case err != nil:
		f.fail(err, reinstall)
	case root.Updating():
		f.add(Warning, "run this again when it has ended", "an update is under way")
	case found.Unfinished:
		f.add(Problem, reinstall, "an install or an update was killed half way")
	case !root.HasOwnBinary() && workspace.RunsUserBinary():
		if place = workspace.UserBinary(); found.Installed() && !found.Records(thisRelease) {
			f.add(Warning, update, "the skills are of another release, so their scripts do not run")
		}
	case !found.Installed():
		f.add(Problem, reinstall, "the skills are not installed in %s", root.Dir)
	case len(found.Missing) > 0:
		f.add(Problem, reinstall, "missing: %s", text.Line(strings.Join(found.Missing, ", "), 200))
	case found.Release != version.Number:
		f.add(Problem, update, "the skills are of MAM %s, and this mam is %s", found.Release, version.Number)
	case !found.Records(thisRelease):
		f.add(Problem, update, "the skills are of another build of MAM %s than this mam", version.Number)
	case len(found.Edited) > 0:
		f.add(Warning, "to undo that, "+reinstall, "edited: %s", text.Line(strings.Join(found.Edited, ", "), 200))
	}
	f = f.of("installation", fmt.Sprintf("MAM %s in %s", version.Number, place))
	if line := root.PathLine(); line != "" {
		f.add(Warning, "run `"+line+"`", "the installed mam is not the one on PATH")
	}
	return f.of("installation", "")
}

func teamFile(root workspace.Root) (f findings) {
	file, err := teamfile.Trusted(root)
	f.fail(err, "correct "+teamfile.NameIn(root))
	if fault.KindOf(err) == fault.Unconfirmed {
		f[0].Level = Warning
	}
	for _, m := range file.Agents {
		if kind, _ := kinds.Named(m.Kind); m.Command == "" && !kind.OnPath() {
			f.add(Problem, "install it, or give the agent a `command:` in "+teamfile.Name,
				"%s needs %s, which is not on PATH", m.Name, kind.Executable)
		}
	}
	if len(file.Agents) == 0 {
		return f.of("team file", "no team yet; `mam up` proposes one")
	}
	return f.of("team file", teamfile.NameIn(root)+" is trusted")
}

func stateFiles(team *session.Team, service *delegation.Service) (f findings) {
	root := team.Root
	rows, unreadable := registry.Load(root)
	if unreadable == nil {
		f.fail(team.CheckProtection(rows), "correct the registry")
	}
	_, jobs := service.All()
	_, checkpoint := runstore.In(root).Current(loop.Full)
	for _, err := range []error{unreadable, jobs, checkpoint, reset.CheckSpec(root)} {
		if !errors.Is(err, fs.ErrNotExist) {
			f.fail(err, "make it yours to read, or move it away")
		}
	}
	for _, err := range runstore.In(root).Latest() {
		if err != nil {
			f.add(Warning, "delete the folder of that run", "a run cannot be read: %v", err)
		}
	}
	if info, err := os.Stat(root.State()); err == nil && info.Mode().Perm()&0o077 != 0 {
		f.add(Warning, "run `"+text.ShellCommand("chmod", "700", root.State())+"`",
			"other users can reach the briefs and reports in .mam/")
	}
	return f.of("state files", "readable")
}

// leftovers passes over the files that cannot be read, which stateFiles reports.
func leftovers(ctx context.Context, team *session.Team, service *delegation.Service) (f findings) {
	root := team.Root
	statuses, unanswered := team.Survey(ctx)
	if statuses != nil {
		f.fail(unanswered, "end that server, then run `mam up`")
	}
	for _, seen := range statuses {
		switch seen.Drift {
		case "":
		case session.SocketLost:
			f.add(Problem, "run `mam up` or `mam resume --all`",
				"the socket %s is gone, though %s still runs in its server", seen.Socket, seen.Name)
		case session.Displaced:
			f.add(Problem, "`mam up` or `mam resume --all` restarts it, and `mam down` stops it",
				"%s gets no work, because its folder or its state was moved, replaced or deleted", seen.Name)
		default:
			remedy := cmp.Or(driftRemedies[seen.Drift], "run `mam monitor --once`")
			f.add(Warning, remedy, "%s has drifted (%s)", seen.Name, seen.Drift)
		}
	}
	if _, busy := root.LoopHolder(); busy {
		return f.of("leftovers", "none; a loop or a reset is running")
	}
	overdue, _ := service.Overdue(ctx, true)
	for _, job := range overdue {
		f.add(Warning, "run `mam monitor --once`", "job %s has ended (%s), but is stored as open", job.ID, job.Reason)
	}
	if record, err := runstore.In(root).Current(loop.Full); err == nil && record.Outcome == "" {
		f.add(Warning, "`mam loop --resume` goes on with it; a new run cancels its jobs",
			"run %s was killed at its %s step", record.Run, record.Step)
	}
	if reset.Unfinished(root) {
		f.add(Warning, "`mam reset` goes on with it", "a reset is unfinished")
	}
	if paths := root.Leftovers(); len(paths) > 0 {
		f.add(Warning, "they block nothing, and the next loop or reset removes them", "a killed run left %s",
			strings.Join(paths, " and "))
	}
	return f.of("leftovers", "none")
}

var driftRemedies = map[session.Drift]string{
	session.AgentGone:    "`mam up` or `mam resume --all` brings it back",
	session.PaneMissing:  "`mam up` or `mam resume --all` finds its pane, or restarts it",
	session.Unverifiable: "end it in its pane, then run `mam monitor --once`",
}
