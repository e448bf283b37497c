// Package debug has the log that MAM_DEBUG=1 turns on, and turns a panic into one line.
package debug

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"

	"multi-agent-mux/core/internal/base/secret"
	"multi-agent-mux/core/internal/base/text"
)

// StartLog sends what any package gives to slog.Debug to out, if MAM_DEBUG is 1.
func StartLog(out io.Writer) {
	if os.Getenv("MAM_DEBUG") == "1" {
		handler := slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: hideSecrets})
		slog.SetDefault(slog.New(handler).With("pid", os.Getpid()))
	}
}

// longestValue keeps a prompt or a screen from filling the log.
const longestValue = 8000

var loginInURL = text.Pattern(`://[^/@\s]+@`)

func hideSecrets(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		attr.Value = slog.StringValue(text.Shorten(hide(fmt.Sprintf("%+v", attr.Value.Any())), longestValue))
	}
	return attr
}

func hide(words string) string {
	return loginInURL().ReplaceAllString(secret.Mask(words), "://"+secret.Masked+"@")
}

// ExitOnPanic, deferred at the top of a goroutine, ends the program with one line and exit code 1. Go's own
// exit code for a panic is 2, which to MAM's callers means wrong usage.
func ExitOnPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	slog.Debug("panic", "stack", string(debug.Stack()))
	_, _ = fmt.Fprintf(os.Stderr, "mam: internal error: %s; this is a fault in MAM. "+
		"Run the command again with MAM_DEBUG=1, and report its output\n", text.Line(hide(fmt.Sprint(cause)), 300))
	os.Exit(1)
}
