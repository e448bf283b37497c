package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/delegation"
)

// monitorPoll finds deaths and deadlines, which no file announces.
const monitorPoll = time.Second

// mending is one disagreement, and what was done about it.
type mending struct {
	Session string `json:"session"`
	Job     string `json:"job,omitempty"`
	Drift   string `json:"drift"`
	// Change is empty where nothing was changed.
	Change string `json:"change"`
}

func monitorCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "monitor", Usage: "mend drift: dead panes, late or changed conversation IDs, overdue jobs",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "once", Usage: "make one pass and exit"},
			&cli.BoolFlag{Name: "dry-run", Usage: "only report, in one pass"},
			&cli.BoolFlag{Name: "emit-diff", Usage: "print each pass that finds drift as a line of JSON"},
			spanFlag("timeout", 0, "exit after `SECONDS`"),
			jsonFlag(),
		},
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runMonitor(c, s, desk) }),
	}
}

func runMonitor(c *cli.Context, s Streams, desk *delegation.Desk) error {
	once := c.Bool("once") || c.Bool("dry-run")
	timeout, began := spanOf(c, "timeout"), time.Now()
	waker := wake.New()
	defer waker.Close()
	for reported := ""; ; {
		found, err := mendDrift(c.Context, desk, c.Bool("dry-run"))
		// Drift that cannot be mended is reported once, not at every pass.
		if fresh := fmt.Sprint(found) != reported; fresh && len(found) > 0 || once && err == nil {
			err = errors.Join(err, s.printMendings(found, c.Bool("json") || c.Bool("emit-diff")))
		}
		if err != nil || once || timeout > 0 && time.Since(began) >= timeout {
			return err
		}
		reported = fmt.Sprint(found)
		pause := monitorPoll
		if timeout > 0 {
			pause = min(pause, timeout-time.Since(began))
		}
		if err := waker.Wait(c.Context, pause); err != nil {
			return err
		}
	}
}

func (s Streams) printMendings(found []mending, asJSON bool) error {
	if asJSON {
		return s.printJSON(map[string]any{"drift": append([]mending{}, found...)})
	}
	if len(found) == 0 {
		s.printf("no drift")
	}
	for _, m := range found {
		if m.Change == "" {
			m.Change = "not changed"
		}
		s.printf("%s: %s; %s", m.Session, m.Drift, m.Change)
	}
	return nil
}

// mendDrift makes one pass. Jobs come first, so that one whose agent died ends for that reason.
func mendDrift(ctx context.Context, desk *delegation.Desk, dryRun bool) (found []mending, err error) {
	sightings, unanswered := desk.Team.Survey(ctx)
	if sightings == nil {
		return nil, unanswered
	}
	ended, err := desk.Overdue(ctx, dryRun)
	for _, job := range ended {
		m := mending{Session: job.Session, Job: job.ID, Drift: "job_" + job.Reason}
		if !dryRun {
			m.Change = fmt.Sprintf("job %s: open -> %s", job.ID, job.Status)
		}
		found = append(found, m)
	}
	for _, sighting := range sightings {
		if sighting.Drift == "" {
			continue
		}
		m := mending{Session: sighting.Name, Drift: string(sighting.Drift)}
		if !dryRun {
			var failed error
			m.Change, failed = desk.Team.Mend(ctx, sighting)
			err = errors.Join(err, failed)
		}
		found = append(found, m)
	}
	return found, errors.Join(unanswered, err)
}
