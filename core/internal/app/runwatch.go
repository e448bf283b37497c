package app

import (
	"context"
	"fmt"
	"time"

	"multi-agent-mux/core/internal/base/wake"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/view"
)

// NoAgentYet is what a listing of an empty team says.
const NoAgentYet = "There is no agent yet. Start a team with `mam up` or `mam create`."

// watchPoll finds what changes no state file: an agent that starts to work, or a run that is killed.
const watchPoll = 2 * time.Second

// Watch shows the boards of the runs that are going, or else of the team, whenever they may have changed. It returns
// only when ctx ends.
func (a *App) Watch(ctx context.Context, show func(func(time.Time) view.Board)) {
	waker := wake.New()
	defer waker.Close()
	waker.Watch(a.Root.State())
	for ctx.Err() == nil {
		going, queues := GoingRuns(a.Root), queueLines(ActivityIn(a.Root))
		for _, record := range going {
			waker.Watch(a.runs().File(record.Run))
		}
		if len(going) > 0 {
			show(func(now time.Time) view.Board { return view.Runs(going, now).Under(queues) })
		} else if board := a.teamBoard(ctx); ctx.Err() == nil {
			show(func(time.Time) view.Board { return board.Under(queues) })
		}
		_ = waker.Wait(ctx, watchPoll)
	}
}

func queueLines(activity Activity) (lines []string) {
	for _, queue := range activity.Queues {
		lines = append(lines, queue.Progress())
	}
	return lines
}

func (a *App) teamBoard(ctx context.Context) view.Board {
	title, subtitle := "No run is going", a.lastRunLine()
	if holder, held := a.Root.LoopHolder(); held {
		title, subtitle = fmt.Sprintf("A %s is going (pid %d)", holder.Name, holder.PID), ""
	}
	team, err := a.Status(ctx)
	if err != nil {
		subtitle = err.Error()
	} else if len(team) == 0 {
		subtitle = NoAgentYet
	}
	members := make([]view.Member, len(team))
	for i, agent := range team {
		members[i] = view.Member{
			Name: agent.Name, Kind: agent.Agent, Role: string(agent.Role), Drift: string(agent.Drift), Job: agent.Job,
			State: agent.State, Stopped: agent.Status != registry.Running,
		}
	}
	return view.Team(title, subtitle, members)
}

func (a *App) lastRunLine() string {
	if result, err := a.runs().LastResult(); err == nil && result.Queue != "" {
		return "Last queue: " + result.Outcome.Words() + ". `mam runs` lists its runs."
	} else if err == nil {
		return "Last run: " + result.Outcome.Words() + ". `mam report` has the details."
	}
	if state, err := a.runs().Current(loop.Full); err == nil && state.Outcome == "" {
		return "The last run was killed. `mam loop --resume` goes on with it."
	}
	return ""
}
