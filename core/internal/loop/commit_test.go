package loop

import (
	"strings"
	"testing"

	"gotest.tools/v3/assert"

	"multi-agent-mux/core/internal/delegation"
)

func TestTheSubjectIsTheTasksFirstSentenceHoweverItIsWrapped(t *testing.T) {
	for task, want := range map[string]string{
		"Reject an empty name, so that\ncallers get an error.": "Reject an empty name, so that callers get an error.",
		"Reject an empty name.\nnpm test shows it.":            "Reject an empty name.",
		"Reject an empty name\n- in the parser":                "Reject an empty name",
	} {
		subject, _, _ := strings.Cut(Record{Options: Options{Task: task}}.CommitMessage(), "\n")
		assert.Equal(t, subject, want)
	}
}

func TestAReportOnConflictsDoesNotReplaceTheSummary(t *testing.T) {
	s := newStory(t, func(*Options) {})
	s.CreatorSummary, s.Conflicts = "Added a cache.", []string{"a.go"}
	s.answers("maker", delegation.Implement, "Resolved a.go.")
	assert.Equal(t, s.CreatorSummary, "Added a cache.")
}
