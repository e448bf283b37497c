// Package report turns a run into Markdown for a pull request, or into one HTML page.
package report

import (
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/loop/tags"
	"multi-agent-mux/core/internal/runstore"
)

//go:embed page.html page.css
var templates embed.FS

// maxReportBytes is how much a page shows of the plan and of each last report.
const maxReportBytes = 32 << 10

type page struct {
	runstore.Run
	Timeline        timeline
	Diff            diff
	Reports, Passes []written
}

type written struct{ Name, Text string }

// HTML is the run as one page that needs no other file, and has no script. html/template keeps every text a text.
func HTML(r runstore.Run) (string, error) {
	p := page{Run: r, Timeline: timelineOf(r.Record), Reports: lastReports(r), Passes: passes(r.Record)}
	patch, err := os.Open(filepath.Join(r.Folder, runstore.DiffFile))
	if err == nil {
		defer patch.Close()
		p.Diff, err = readDiff(patch)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	parsed, err := template.New("page.html").Funcs(template.FuncMap{
		"span": span, "thousands": text.Thousands, "line": text.Line, "trim": strings.TrimSpace,
		"markdown": markdown, "findingTone": findingTone, "jobTone": jobTone, "jobResult": jobResult,
		"headline": func(task string) string {
			first, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
			return text.Line(first, 140)
		},
	}).ParseFS(templates, "page.html", "page.css")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, p)
	// Spelled out, not dropped: a character that reorders a line of code is something that its reader must see.
	return text.Escaped(out.String()), err
}

// lastReports are the plan and each agent's last report of each kind.
func lastReports(r runstore.Run) (reports []written) {
	entries, _ := os.ReadDir(r.Folder)
	for _, entry := range entries {
		name, markdown := strings.CutSuffix(entry.Name(), ".md")
		// A link could put any file of the reader's on a page that is then passed on.
		if !markdown || entry.Name() == runstore.SummaryFile || !entry.Type().IsRegular() {
			continue
		}
		content, err := text.ReadFile(filepath.Join(r.Folder, entry.Name()), 16*text.MiB)
		if err != nil {
			content = err.Error()
		}
		reports = append(reports, written{name, text.Shorten(secret.Mask(content), maxReportBytes)})
	}
	return reports
}

// FindingsAt lists the findings about one line of a changed file.
func (p page) FindingsAt(file string, line int) (found []loop.Finding) {
	for _, finding := range p.Findings {
		// A finding's path starts at the working tree, which may be a folder below the top of the repository.
		if finding.Line == line && line > 0 && (file == finding.Path || p.isBelowTop(file, finding.Path)) {
			found = append(found, finding)
		}
	}
	return found
}

func (p page) isBelowTop(file, path string) bool {
	folder, below := strings.CutSuffix(file, "/"+path)
	return below && strings.HasSuffix(p.Options.Dir, "/"+folder)
}

func findingTone(finding loop.Finding) string {
	switch {
	case finding.Fate == loop.Fixed:
		return "good"
	case finding.Fate != loop.Open:
		return "dispute"
	case finding.Severity == tags.Blocking:
		return "bad"
	}
	return "warn"
}

// Tone is the colour of the outcome.
func (p page) Tone() string {
	switch p.Outcome {
	case loop.Approved, loop.Planned:
		return "good"
	case "", loop.NeedsPerson, loop.Interrupted:
		return "warn"
	}
	return "bad"
}

func span(length time.Duration) string {
	if length < 10*time.Second {
		return length.Round(100 * time.Millisecond).String()
	}
	return length.Round(time.Second).String()
}
