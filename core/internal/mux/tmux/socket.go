package tmux

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/mux"
)

// RenewSocket sends the server SIGUSR1, on which tmux makes its socket again.
func (s server) RenewSocket(ctx context.Context, paneProcess int) error {
	// The signal ends most other programs, so it goes only to an ancestor of the pane that is a tmux.
	lineage := proc.Lineage(paneProcess)
	i := slices.IndexFunc(lineage, func(id proc.ID) bool {
		argv := proc.Argv(id.PID)
		return id.PID != paneProcess && len(argv) > 0 && strings.HasPrefix(filepath.Base(argv[0]), "tmux")
	})
	if i < 0 {
		return fmt.Errorf("%w (tmux, %s)", mux.ErrNoServer, s.Socket)
	}
	if err := s.prepareSocketDir(); err != nil {
		return err
	}
	proc.Signal(lineage[i:i+1], syscall.SIGUSR1)
	for deadline := time.Now().Add(callTimeout); ; time.Sleep(10 * time.Millisecond) {
		if _, err := s.Panes(ctx); !errors.Is(err, mux.ErrNoServer) || time.Now().After(deadline) {
			return err
		}
	}
}
