// Package doctor finds what would keep MAM from working, and names the remedy. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/session"
	"multi-agent-mux/core/internal/teamfile"
	"multi-agent-mux/core/internal/workspace"
)

// Level says how much a finding matters.
type Level string

// A Problem keeps some command from working. A Warning does not.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is one result of a check. Only one that is OK has no remedy.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// findings are those of one check.
type findings []Finding

func (f *findings) add(level Level, remedy, format string, args ...any) {
	*f = append(*f, Finding{Level: level, Detail: fmt.Sprintf(format, args...), Remedy: remedy})
}

// fail makes a problem of each of err's lines. MAM's errors are a cause, a semicolon and a remedy.
func (f *findings) fail(err error, fallbackRemedy string) {
	if err == nil {
		return
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if cause, remedy, found := strings.Cut(line, "; "); found {
			f.add(Problem, remedy, "%s", cause)
		} else {
			f.add(Problem, fallbackRemedy, "%s", line)
		}
	}
}

// of names the check. If it has found nothing, it finds that all is well.
func (f findings) of(check, well string) findings {
	if len(f) == 0 {
		f.add(OK, "", "%s", well)
	}
	for i := range f {
		f[i].Check = check
	}
	return f
}

// Examine runs every check that can be run from the current folder.
func Examine(ctx context.Context) []Finding {
	var unusable findings
	root, err := workspace.FindOrBegin()
	if err != nil {
		unusable.fail(err, "run it in your repository")
		return slices.Concat(programs(ctx, ".", workspace.Settings{}), unusable.of("installation", ""))
	}
	var service *delegation.Service
	settings, err := root.Settings()
	team := &session.Team{Root: root, Settings: settings, Notef: func(string, ...any) {}}
	if err == nil {
		service, err = delegation.NewService(team)
	}
	unusable.fail(err, "correct the file that MAM_ENV_FILE names, or .mam.env")
	for _, warning := range settings.Warnings {
		cause, remedy, _ := strings.Cut(warning, "; ")
		unusable.add(Warning, remedy, "%s", cause)
	}
	if settings.Trust(teamfile.TrustedNotify(root)); settings.WithholdsNotify() {
		unusable.add(Warning, "`mam up` shows it, and asks", "the MAM_NOTIFY command of .mam.env is not trusted")
	}
	all := slices.Concat(programs(ctx, root.Dir, settings), installation(root),
		unusable.of("settings", "valid"), teamFile(root))
	if service == nil {
		return all
	}
	return slices.Concat(all, stateFiles(team, service), snapshots(ctx, root), sandboxes(ctx, root),
		leftovers(ctx, team, service))
}
