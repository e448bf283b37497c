//go:build agents

package agents

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"multi-agent-mux/tests/model"
	"multi-agent-mux/tests/rig"
)

// bareCLI is how to run a CLI without MAM, and so without its hooks.
type bareCLI struct {
	command func(w *world) []string
	// prompt goes before a prompt that is given as an argument.
	prompt string
	// confine turns on the CLI's own sandbox, where the command does not.
	confine []string
	// ready is on the screen once the input box is.
	ready string
	// record matches the file below HOME in which the CLI says, with the words of ended, that a turn is over.
	record string
	ended  string
}

var bareCLIs = map[*cli]bareCLI{
	claude: {
		command: func(*world) []string {
			return []string{"env", "CLAUDE_CODE_SANDBOXED=1", "claude", "--permission-mode=dontAsk"}
		},
		confine: []string{
			"--settings", `{"sandbox":{"enabled":true,"failIfUnavailable":true,"network":{"allowedDomains":[]}}}`,
		},
		prompt: "--",
		ready:  "shift+tab to cycle",
		record: "/.claude/sessions/*.json",
		ended:  `"status":"idle"`,
	},
	codex: {
		command: func(w *world) []string {
			return []string{
				"codex", "--no-daemon", "-s", "read-only", "-a", "never", "-c",
				`projects={"` + w.Repo + `"={trust_level="trusted"}}`,
			}
		},
		prompt: "--",
		ready:  "for shortcuts",
		record: "/.codex/sessions/*/*/*/*.jsonl",
		ended:  `"type":"task_complete"`,
	},
	// Only its start is timed.
	opencode: {
		// Killed in the middle of its npm install, it leaves a lock that would hold up the next start for a minute.
		command: func(w *world) []string { return []string{"env", "XDG_STATE_HOME=" + w.Dir + "/bare", "opencode"} },
		prompt:  "--prompt",
	},
}

// BenchmarkHandOff times a turn of one request, less the model's own time: from the start to the model's request,
// plus from its answer to the end. It gives the medians of two agents that take turns:
//
//   - mam: the whole process of `mam job submit` to a read-only agent.
//   - bare: from one tmux call that pastes a line and presses Enter, until the CLI's own file says that the turn
//     is over, read every millisecond. That is claude's status file turning idle, and codex's task_complete record.
//
// Run it on a quiet machine: go test -tags agents -run '^$' -bench HandOff -benchtime 40x ./tests/agents
func BenchmarkHandOff(b *testing.B) {
	for _, c := range pair {
		b.Run(c.kind, func(b *testing.B) {
			managed, bare := buildWorld(b, []*cli{c}), buildWorld(b, []*cli{c})
			managed.create(c, "agent", "reviewer", "--no-onboard")
			pane := bare.Tmux(append([]string{
				"new-session", "-d", "-x", "200", "-y", "50", "-P", "-F", "#{pane_id}", "--",
			}, bareCLIs[c].command(bare)...)...).Run().OK().Stdout
			pane = strings.TrimSpace(pane)
			bare.shows(pane, bareCLIs[c].ready)
			submit := func() { managed.submit("agent", "Work.").Run().OK() }
			paste := func() { bare.pasteAndAwait(pane, bareCLIs[c]) }
			for range 3 { // a CLI's first turns load much of its code
				managed.timeTurn(submit)
				bare.timeTurn(paste)
			}

			var mam, plain []turnTimes
			for b.Loop() {
				mam, plain = append(mam, managed.timeTurn(submit)), append(plain, bare.timeTurn(paste))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(reportMedians(b, "mam", mam)-reportMedians(b, "bare", plain), "added-ms")
		})
	}
}

type turnTimes struct{ in, out time.Duration }

// timeTurn has the model think for a while, so that no work of a turn's start runs on into its end.
func (w *world) timeTurn(turn func()) turnTimes {
	w.model.Use(func(model.Request) model.Reply { return model.Reply{Text: "Done.", Delay: 500 * time.Millisecond} })
	time.Sleep(500 * time.Millisecond) // the other CLI is still drawing the end of its turn
	before, started := len(w.model.Exchanges()), time.Now()
	turn()
	ended := time.Now()
	own := slices.DeleteFunc(w.model.Exchanges()[before:], func(e model.Exchange) bool { return e.Side })
	if len(own) != 1 || own[0].Answered.IsZero() {
		w.t.Fatalf("want one request, and its answer before the end; got %d", len(own))
	}
	return turnTimes{own[0].At.Sub(started), ended.Sub(own[0].Answered)}
}

func (w *world) pasteAndAwait(pane string, c bareCLI) {
	before := len(w.model.Exchanges())
	line := "MAM job 20260101-000000000-000000: read " + w.JobFile("20260101-000000000-000000",
		"brief.md") + " and follow it."
	w.Tmux("set-buffer", line, ";", "paste-buffer", "-dp", "-t", pane, ";", "send-keys", "-t", pane, "Enter").Run().OK()
	w.Until("the model is asked", func() bool {
		return slices.ContainsFunc(w.model.Exchanges()[before:], func(e model.Exchange) bool { return !e.Side })
	})
	var record string
	w.Until("the CLI's file shows the turn", func() bool {
		found, _ := filepath.Glob(w.Home + c.record)
		record = strings.Join(found, "")
		return record != "" && !endsWithLineOf(record, c.ended)
	})
	for deadline := time.Now().Add(rig.Patience); !endsWithLineOf(record, c.ended); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("%s never says %s", record, c.ended)
		}
	}
}

// endsWithLineOf reads only the end of the file, so as to take no time from the CLI.
func endsWithLineOf(path, words string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _ = file.Seek(-2048, io.SeekEnd) // a shorter file is read whole
	tail, _ := io.ReadAll(file)
	tail = bytes.TrimSpace(tail)
	return bytes.Contains(tail[bytes.LastIndexByte(tail, '\n')+1:], []byte(words))
}

// reportMedians returns that of the whole hand-off.
func reportMedians(b *testing.B, name string, turns []turnTimes) float64 {
	median := func(unit string, of func(turnTimes) time.Duration) float64 {
		slices.SortFunc(turns, func(x, y turnTimes) int { return cmp.Compare(of(x), of(y)) })
		milliseconds := of(turns[len(turns)/2]).Seconds() * 1000
		b.ReportMetric(milliseconds, name+unit)
		return milliseconds
	}
	median("-in-ms", func(t turnTimes) time.Duration { return t.in })
	median("-out-ms", func(t turnTimes) time.Duration { return t.out })
	return median("-ms", func(t turnTimes) time.Duration { return t.in + t.out })
}
