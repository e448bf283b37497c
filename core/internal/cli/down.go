package cli

import (
	"errors"
	"sync"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/delegation"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

func downCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "down", Usage: "stop every agent; `mam up` brings them back with their conversations",
		Flags:  []cli.Flag{jsonFlag()},
		Action: s.withDesk(func(c *cli.Context, desk *delegation.Desk) error { return runDown(c, s, desk.Team) }),
	}
}

// runDown reads no team file, so that a broken or untrusted one keeps nobody from stopping the agents.
func runDown(c *cli.Context, s Streams, team *session.Team) error {
	held, err := lockTeam(c, team.Root)
	if err != nil {
		return err
	}
	defer held.Release()
	if holder, busy := team.Root.LoopHolder(); busy {
		return holder.Refusal()
	}
	rows, err := registry.Load(team.Root)
	if err != nil {
		return err
	}
	running := rows.Running()
	caller, _ := session.Caller(rows)
	failures := make([]error, len(running))
	// The caller's own agent goes last, since this process may go with it.
	for _, last := range []bool{false, true} {
		var stops sync.WaitGroup
		for i, row := range running {
			if (row.Name == caller.Name) == last {
				stops.Go(func() { running[i], failures[i] = team.Stop(c.Context, row.Name, "down") })
			}
		}
		stops.Wait()
	}
	stopped := []rowJSON{}
	for i, row := range running {
		if failures[i] == nil {
			stopped = append(stopped, describeRow(row))
		}
	}
	if c.Bool("json") {
		return errors.Join(append(failures, s.printJSON(map[string]any{"sessions": stopped}))...)
	}
	if len(running) == 0 {
		s.printf("no agent is running")
	}
	for _, row := range stopped {
		s.printf("%s is %s", row.Name, row.Status)
	}
	return errors.Join(failures...)
}
