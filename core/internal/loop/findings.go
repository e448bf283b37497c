package loop

import (
	"fmt"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/loop/tags"
)

// Fate is what has become of a finding.
type Fate string

// The fates.
const (
	Open Fate = "open"
	// Fixed means that the reviewer no longer reports it of a later tree.
	Fixed Fate = "fixed"
	// Withdrawn means that the reviewer took it back, and Overruled that the arbiter set it aside.
	Withdrawn Fate = "withdrawn"
	Overruled Fate = "overruled"
)

// Finding is one point of a review.
type Finding struct {
	ID       string        `json:"id"`
	Reviewer string        `json:"reviewer"`
	Round    int           `json:"round"`
	Severity tags.Severity `json:"severity"`
	// Path starts at the working tree. It is empty, and Line is 0, for a finding that names no line in that tree.
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
	Fate Fate   `json:"fate"`
}

// Place is "path:line: " as editors and terminals recognise it, or nothing.
func (f Finding) Place() string {
	if f.Path == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", f.Path, f.Line)
}

func (f Finding) String() string {
	return fmt.Sprintf("%s%s: %s (%s of %s, %s)", f.Place(), f.Severity, f.Text, f.ID, f.Reviewer, f.Fate)
}

func (f Finding) blocks() bool { return f.Severity == tags.Blocking }

// sameAs leaves the line out, since an edit above a fault moves it.
func (f Finding) sameAs(other Finding) bool { return f.Path == other.Path && f.Text == other.Text }

// FindingsIn reads a report's findings. A place outside the working tree in dir stays in the text, so that nothing
// takes it for a file to open.
func FindingsIn(report tags.Report, dir string) (findings []Finding) {
	for _, said := range report.Findings() {
		finding := Finding{Severity: said.Severity, Text: said.Text, Fate: Open}
		path := said.Path
		if inside, err := filepath.Rel(dir, path); filepath.IsAbs(path) && err == nil {
			path = inside
		}
		if filepath.IsLocal(path) && path[0] != '~' {
			finding.Path, finding.Line = filepath.Clean(path), said.Line
		} else if path != "" {
			finding.Text = fmt.Sprintf("%s:%d %s", said.Path, said.Line, said.Text)
		}
		findings = append(findings, finding)
	}
	return findings
}

// takeFindings enters a review's findings. The reviewer was told to repeat those that still hold, so the others are
// fixed. Only a rejection in free text leaves them open, since it does not say which.
func (r *Record) takeFindings(reviewer string, answer Answer) {
	reported := slices.Clone(answer.Findings)
	saysWhich := answer.Pass || slices.ContainsFunc(reported, Finding.blocks)
	for i, earlier := range r.Findings {
		if earlier.Reviewer != reviewer || earlier.Fate != Open {
			continue
		}
		if again := slices.IndexFunc(reported, earlier.sameAs); again >= 0 {
			r.Findings[i].Severity, r.Findings[i].Line = reported[again].Severity, reported[again].Line
			r.Findings[i].Fate = reported[again].Fate
			reported = slices.Delete(reported, again, again+1)
		} else if saysWhich {
			r.Findings[i].Fate = Fixed
		}
	}
	for _, finding := range reported {
		finding.ID, finding.Reviewer, finding.Round = fmt.Sprintf("F%d", len(r.Findings)+1), reviewer, r.Iteration
		r.Findings = append(r.Findings, finding)
	}
}

// blockingFindings returns the reviewer's open findings that block, to be changed in place.
func (r *Record) blockingFindings(reviewer string) (blocking []*Finding) {
	for i, finding := range r.Findings {
		if finding.Reviewer == reviewer && finding.Fate == Open && finding.blocks() {
			blocking = append(blocking, &r.Findings[i])
		}
	}
	return blocking
}
