// Package backlog tests, as a user, the runs that commit: queues, steps, worktrees, landing, undoing and pruning.
package backlog
