package delegation

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

// The limits on what goes to an agent and what comes back.
const (
	PromptLimit = text.MiB
	ReportLimit = 16 * text.MiB
)

var errUnwritten = errors.New("the report is empty or missing")

// oversize is an error if report.md is over the limit. It does not read the file, so it is cheap to ask often.
func (s store) oversize(id string) error {
	path := s.path(id, reportFile)
	if info, err := os.Stat(path); err == nil && info.Size() > ReportLimit {
		return fmt.Errorf("%s has %d bytes, which is over the limit of 16 MiB; shorten it", path, info.Size())
	}
	return nil
}

// draft is report.md as the agent has it now.
func (s store) draft(id string) (string, error) {
	if err := s.oversize(id); err != nil {
		return "", err
	}
	path := s.path(id, reportFile)
	report, err := text.ReadFile(path, ReportLimit)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(report) == "" {
		return "", fmt.Errorf("%w; write it to %s first", errUnwritten, path)
	}
	return report, err
}

// ownDraft is draft, unless another agent has tried to finish the job with that very report.
func (s store) ownDraft(job Job) (string, error) {
	report, err := s.draft(job.ID)
	if err == nil && digest(report) == job.Disowned {
		return "", errors.New("the report is another agent's")
	}
	return report, err
}

// seal keeps the report as it was at completion, so that a late edit of report.md changes nothing.
func (s store) seal(job Job, report string) error {
	if (job.ByMessage || job.ByMarkedMessage) && job.Reason == ReasonTurnEnded {
		if err := statefile.Write(s.path(job.ID, reportFile), []byte(report)); err != nil {
			return err
		}
	}
	return statefile.Write(s.path(job.ID, answerFile), []byte(report))
}

// Report is the report that a job was completed with.
func (s store) Report(id string) (string, error) {
	// Decoding may have made it longer than the agent wrote it.
	return text.ReadFile(s.path(id, answerFile), 3*ReportLimit)
}

func digest(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// ReportFile is where the report that a job was completed with is kept.
func (s store) ReportFile(id string) string { return s.path(id, answerFile) }
