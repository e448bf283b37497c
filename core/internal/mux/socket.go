package mux

import "context"

// SocketRenewer is a Server that can make its socket again after the file was deleted, as cleaners of temporary
// files do.
type SocketRenewer interface {
	// RenewSocket finds the server through a live process in one of its panes, and returns once it answers.
	RenewSocket(ctx context.Context, paneProcess int) error
}
