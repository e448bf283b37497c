package main

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"multi-agent-mux/tests/rig/script"
)

//go:embed verbs.sh
var verbs string

const hungUp = 128 + int(syscall.SIGHUP)

// turn is one run of a snippet.
type turn struct {
	snippet string
	env     []string
	process *os.Process

	prompt, message, failure, followup, dialog string
}

type job struct{ id, kind, brief string }

var jobLine = regexp.MustCompile(`^MAM job (\S+): read (/.*/brief\.md) and follow it\.$`)

func parseJob(line string) job {
	match := jobLine.FindStringSubmatch(line)
	if match == nil {
		return job{}
	}
	var stored struct{ Kind string }
	data, _ := os.ReadFile(filepath.Join(filepath.Dir(match[2]), "job.json"))
	_ = json.Unmarshal(data, &stored)
	return job{match[1], stored.Kind, match[2]}
}

// jobTurn counts from the log, so that the numbers carry on after a resume.
func (a *agent) jobTurn(line string) *turn {
	job := parseJob(line)
	if job.id == "" {
		return &turn{snippet: a.files.Load().Jobs[script.Chat]}
	}
	var ofKind []string
	deliveries := 0
	for _, entry := range a.files.Log(script.Line) {
		if entry.Kind == job.kind && !slices.Contains(ofKind, entry.Job) {
			ofKind = append(ofKind, entry.Job)
		}
		if entry.Job == job.id {
			deliveries++
		}
	}
	count, jobs := slices.Index(ofKind, job.id)+1, a.files.Load().Jobs
	if job.kind == "onboard" {
		delete(jobs, "*")
	}
	return &turn{
		snippet: cmp.Or(jobs[fmt.Sprint(job.kind, "#", count)], jobs[job.kind], jobs["*"], "default"),
		env: []string{
			"JOB=" + job.id, "KIND=" + job.kind, fmt.Sprint("COUNT=", count), fmt.Sprint("DELIVERY=", deliveries),
			"BRIEF=" + job.brief, "REPORT=" + filepath.Join(filepath.Dir(job.brief), "report.md"),
		},
	}
}

func shell(snippet string, env []string) *exec.Cmd {
	command := exec.Command("sh", "-c", verbs+"\n"+snippet)
	command.Env = append(os.Environ(), env...)
	return command
}

// spawn runs a snippet in a process group of its own, and posts ended after it.
func (a *agent) spawn(snippet string, env []string, ended func(*os.Process), extra ...*os.File) *os.Process {
	output := must(os.OpenFile(a.files.Output(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	defer output.Close()
	command := shell(snippet, env)
	command.Stdout, command.Stderr, command.ExtraFiles = output, output, extra
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(command.Start())
	go func() {
		_ = command.Wait()
		// A closing pane hangs up on the snippet too, which must not pass for the end of its work.
		if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() == syscall.SIGHUP ||
			status.ExitStatus() == hungUp {
			a.posted <- func() { a.exit(hungUp, "other") }
		}
		a.posted <- func() { ended(command.Process) }
	}()
	return command.Process
}

func (a *agent) beginTurn(prompt string, t *turn) {
	a.turn, t.prompt = t, prompt
	a.history = append(a.history, "> "+prompt)
	verbsIn, verbsOut, err := os.Pipe()
	check(err)
	acksIn, acksOut, err := os.Pipe()
	check(err)
	t.process = a.spawn(t.snippet, t.env, func(*os.Process) { a.endTurn(t) }, verbsOut, acksIn)
	_, _ = verbsOut.Close(), acksIn.Close()
	go func() {
		defer verbsIn.Close()
		for told := bufio.NewReader(verbsIn); ; {
			verb, _ := told.ReadString(0)
			argument, err := told.ReadString(0)
			if err != nil {
				a.posted <- func() { _ = acksOut.Close() }
				return
			}
			ack := func() { _, _ = acksOut.WriteString("\n") }
			a.posted <- func() {
				a.obey(t, strings.TrimSuffix(verb, "\x00"), strings.TrimSuffix(argument, "\x00"), ack)
			}
		}
	}()
}

func (a *agent) obey(t *turn, verb, argument string, ack func()) {
	switch verb {
	case "say":
		t.message = argument
	case "failure":
		t.failure = argument
	case "followup":
		t.followup = argument
	case "dialog":
		t.dialog = argument
	case "background":
		a.background[a.spawn(argument, t.env, func(process *os.Process) { a.backgroundEnded(process, t) })] = true
	case "ask":
		a.dialog = &dialog{text: argument, permission: true, closed: ack}
		a.claude.asked(argument)
		return
	case "die":
		_ = syscall.Kill(-t.process.Pid, syscall.SIGKILL)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	ack()
}

func (a *agent) backgroundEnded(process *os.Process, from *turn) {
	if a.turn != nil {
		a.after(pollInterval, func() { a.backgroundEnded(process, from) })
		return
	}
	delete(a.background, process)
	const prompt = "<task-notification>A background command finished.</task-notification>"
	a.claude.prompted(prompt, true)
	a.beginTurn(prompt, &turn{snippet: from.followup, env: from.env})
}

func (a *agent) endTurn(t *turn) {
	if a.turn != t { // interrupted
		return
	}
	a.turn = nil
	message := cmp.Or(t.message, "Done.")
	if t.failure != "" {
		message = cmp.Or(t.message, "API Error: "+t.failure)
	}
	a.history = append(a.history, "● "+message[:min(len(message), 300)])
	a.claude.stopped(message, t.failure, len(a.background))
	a.files.Record(script.Entry{Type: script.TurnEnded, Text: t.failure})
	if t.dialog != "" {
		a.dialog = &dialog{text: t.dialog, closed: func() {}}
	}
}

func (a *agent) interrupt() {
	_ = syscall.Kill(-a.turn.process.Pid, syscall.SIGKILL)
	if a.script.PutsBack {
		a.input = a.turn.prompt
	} else {
		a.claude.interrupted()
	}
	a.turn, a.dialog = nil, nil
	a.history = append(a.history, "  Interrupted")
	a.files.Record(script.Entry{Type: script.Interrupted})
}
