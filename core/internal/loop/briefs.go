package loop

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
)

//go:embed briefs
var builtInBriefs embed.FS

// frame follows every brief and cannot be overridden: it has the tags that the parser relies on.
const frame = "frame.tmpl"

// facts are what a brief's template can use.
type facts struct {
	Kind         delegation.Kind
	Task, Plan   string
	Dir, JobDir  string
	Round        int
	MaxLoop      int
	Verify       string
	Changes      string
	HasCreator   bool
	HasPlanner   bool
	Notes        []note
	Objections   []report
	MayRebut     bool
	Output       string
	LastReview   string
	Answer       string
	Flaw, Flawed string
}

type report struct{ Reviewer, Text string }

type briefs struct{ *template.Template }

// loadBriefs reads the overrides once, so that nothing that happens to them later can change the run.
func loadBriefs(overrides string) (briefs, error) {
	all, err := template.New("").Funcs(template.FuncMap{"quote": quote}).ParseFS(builtInBriefs, "briefs/*")
	if err != nil {
		return briefs{}, err
	}
	entries, err := os.ReadDir(overrides)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return briefs{}, err
	}
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); filepath.Ext(name) == ".md" && name != "readme.md" && name[0] != '.' {
			if err := override(all, name, filepath.Join(overrides, entry.Name())); err != nil {
				return briefs{}, fmt.Errorf("the brief override .agents/mam/briefs/%s: %w; correct or remove it", entry.Name(), err)
			}
		}
	}
	return briefs{all}, nil
}

func override(all *template.Template, name, path string) error {
	if all.Lookup(name) == nil {
		known, _ := fs.Glob(builtInBriefs, "briefs/*.md")
		return fmt.Errorf("it is none of %s", strings.ReplaceAll(strings.Join(known, ", "), "briefs/", ""))
	}
	content, err := text.ReadFile(path, text.MiB)
	if err != nil {
		return err
	}
	if strings.TrimSpace(content) == "" {
		return errors.New("it is empty")
	}
	parsed, err := all.New(name).Parse(content)
	if err != nil {
		return err
	}
	// A wrong field shows now, and not an hour into the run.
	sample := facts{Plan: "-", Verify: "-", LastReview: "-", Answer: "-", Round: 2, Objections: []report{{}}, Notes: []note{{}}}
	return parsed.Execute(&strings.Builder{}, sample)
}

func (r *Runner) brief(request request, asked *asking) (brief string, err error) {
	known := request.facts
	known.Kind, known.Task, known.Plan, known.Verify = request.kind, r.Options.Task, r.CurrentPlan, r.Options.Verify
	known.Dir, known.JobDir, known.Changes = r.Options.Dir, r.Desk.Dir(asked.Job), r.Changes
	known.Round, known.MaxLoop = r.Iteration, r.Options.MaxLoop
	known.HasCreator, known.HasPlanner = r.Options.Creator != "", r.Options.Planner != ""
	if known.Notes, err = statefile.ReadLog[note](r.workFile(notesFile)); err != nil {
		return "", err
	}
	if known.Flaw = asked.Flaw; asked.Flaw != "" {
		if known.Flawed, err = r.Desk.Report(asked.Flawed); err != nil {
			return "", err
		}
	}
	var parts []string
	for _, name := range []string{request.template + ".md", frame} {
		var part strings.Builder
		if err := r.briefs.ExecuteTemplate(&part, name, known); err != nil {
			return "", err
		}
		parts = append(parts, strings.TrimSpace(part.String()))
	}
	return strings.Join(parts, "\n\n"), nil
}

// quote fences a text, so that none of its lines is a tag or a heading.
func quote(quoted string) string {
	quoted = strings.TrimRight(text.Printable(quoted), "\n")
	return fenceFor(quoted) + "text\n" + quoted + "\n" + fenceFor(quoted)
}

// fenceFor is more backticks than any run of them in quoted, and at least three.
func fenceFor(quoted string) string {
	longest, run := 2, 0
	for _, b := range []byte(quoted) {
		if run++; b != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

// excerpt keeps the checkpoint small. The whole text stays in its job's folder.
func excerpt(written string) string { return text.Shorten(written, 16<<10) }
