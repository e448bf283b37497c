package runstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/loop"
)

// shellLog is the shell loop's record of a run.
const shellLog = "run.log"

// ShellFile is a path among the working files of the shell loop.
func (s Store) ShellFile(parts ...string) string {
	return s.root.State(append([]string{"shell-loop"}, parts...)...)
}

// ShellJobs lists the last job that the shell loop gave to each agent, unless its run was approved.
func (s Store) ShellJobs() (jobs []string) {
	briefs, _ := os.ReadDir(s.ShellFile("briefs"))
	for _, file := range briefs {
		if filepath.Ext(file.Name()) == ".id" {
			id, _ := os.ReadFile(s.ShellFile("briefs", file.Name()))
			jobs = append(jobs, strings.Fields(string(id))...)
		}
	}
	return jobs
}

// BeginShellRun replaces the shell loop's working files with those of a new run, which reads variables from them.
func (s Store) BeginShellRun(run string, variables map[string]string) error {
	var script strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(&script, "%s=%s\n", name, text.ShellCommand(variables[name]))
	}
	return errors.Join(
		os.RemoveAll(s.ShellFile()),
		os.MkdirAll(s.ShellFile("briefs"), 0o700),
		os.MkdirAll(s.ShellFile("reports", "record"), 0o700),
		os.WriteFile(s.ShellFile("options.sh"), []byte(script.String()), 0o600),
		os.WriteFile(s.ShellFile("reports", shellLog), []byte("version 1\nrun "+run+"\n"), 0o600),
	)
}

// ShellProgress is the shell loop's run with each agent's last job, if that run has not been exported yet.
func (s Store) ShellProgress() (run loop.Record, found bool) {
	var jobs strings.Builder
	for _, id := range s.ShellJobs() {
		job, _ := os.ReadFile(filepath.Join(s.root.Jobs(), id, "job.json"))
		jobs.Write(job)
	}
	run, err := readShellRun(s.ShellFile("reports"), jobs.String())
	return run, err == nil
}

// readShellRun reads what the shell loop exports in place of RecordFile: a log, and a folder with the task, the jobs
// and their reports. moreJobs has the JSON of the jobs that the folder lacks.
func readShellRun(dir, moreJobs string) (loop.Record, error) {
	path := filepath.Join(dir, shellLog)
	log, err := text.ReadFile(path, delegation.ReportLimit)
	if err != nil {
		return loop.Record{}, err
	}
	// A file is missing if the run did not get that far.
	kept := func(name string) string {
		content, _ := text.ReadFile(filepath.Join(dir, "record", filepath.Base(name)), delegation.ReportLimit)
		return content
	}
	run := loop.ShellRun{
		ID: filepath.Base(dir), Log: log, Task: kept("task.txt"), Changes: kept("changes.txt"),
		Verify: kept("verify.txt"), Reports: map[string]string{},
	}
	for jobs := json.NewDecoder(strings.NewReader(kept("jobs.json") + moreJobs)); ; {
		var job delegation.Job
		if jobs.Decode(&job) != nil {
			break
		}
		run.Jobs, run.Reports[job.ID] = append(run.Jobs, job), kept(job.ID+".md")
	}
	record := run.Record()
	return record, statefile.CheckVersion(path, record.Version, loop.RecordVersion)
}
