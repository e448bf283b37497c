package host

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	sdk "github.com/coder/acp-go-sdk"

	"multi-agent-mux/core/internal/base/text"
)

// messageLimit is below the length of a line at which the library closes the connection.
const messageLimit = 8 * text.MiB

var (
	errTooLong = errors.New("the agent sent a message over the limit of 8 MiB")
	errDamaged = errors.New("the agent sent a protocol message that is not valid JSON-RPC")
)

// A listener hears what a CLI sends besides its replies.
type listener interface {
	update(sdk.SessionNotification)
	permit(sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome
	// stray is a line that is no part of the protocol, such as a log line.
	stray(line string)
	// lost says why a message could not be read. The agent's answer may be incomplete without it.
	lost(cause error)
}

// passMessages copies the lines that the library can take, until the CLI closes its output.
// The library drops the connection when too many updates wait, so each one takes the place in unhandled, which the
// handler frees. A CLI that is faster than the pane then waits, and memory stays bounded.
func passMessages(from io.Reader, to io.Writer, unhandled chan<- struct{}, l listener) {
	lines := bufio.NewReaderSize(from, messageLimit)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			l.lost(errTooLong)
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
			continue
		}
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
		switch isMessage, isUpdate := classify(line); {
		case isMessage:
			if isUpdate {
				unhandled <- struct{}{}
			}
			_, _ = to.Write(line)
		case bytes.Contains(line, []byte(`"jsonrpc"`)):
			l.lost(errDamaged)
		case len(bytes.TrimSpace(line)) > 0:
			l.stray(string(line))
		}
		if err != nil {
			return
		}
	}
}

// classify decodes the same members as the library, so that an update that passes here reaches the handler.
func classify(line []byte) (isMessage, isUpdate bool) {
	var message struct {
		JSONRPC, Method string
		ID              *json.RawMessage
		Error           *sdk.RequestError
	}
	if json.Unmarshal(line, &message) != nil || message.JSONRPC == "" {
		return false, false
	}
	return true, message.ID == nil && message.Method == sdk.ClientMethodSessionUpdate
}
