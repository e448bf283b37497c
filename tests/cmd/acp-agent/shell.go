package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	acp "github.com/coder/acp-go-sdk"
)

// runTurn has the shell script of --turn do a job, with JOB, KIND and BRIEF set. It prints the steps to take.
// An interrupt ends the script, and then there is only the step that says so.
func (a *agent) runTurn(ctx context.Context, brief string) string {
	var job struct{ ID, Kind string }
	stored, _ := os.ReadFile(filepath.Join(filepath.Dir(brief), "job.json"))
	_ = json.Unmarshal(stored, &job)
	var steps strings.Builder
	script := exec.Command("sh", *turnScript)
	script.Env = append(os.Environ(), "JOB="+job.ID, "KIND="+job.Kind, "BRIEF="+brief)
	script.Stdout, script.SysProcAttr = &steps, &syscall.SysProcAttr{Setpgid: true}
	select {
	case <-a.cancels: // This one came after the turn that it was meant for.
	default:
	}
	if script.Start() != nil {
		return "do: exit 1"
	}
	ended := make(chan struct{})
	go func() {
		_ = script.Wait()
		close(ended)
	}()
	select {
	case <-ended:
		return steps.String()
	case <-a.cancels:
	case <-ctx.Done():
	}
	_ = syscall.Kill(-script.Process.Pid, syscall.SIGKILL)
	<-ended
	return "do: stop " + string(acp.StopReasonCancelled)
}
