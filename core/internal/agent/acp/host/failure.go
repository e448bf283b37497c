package host

import (
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/text"
)

// The protocol's own error codes. It has none for a usage limit.
const (
	codeLoginNeeded = -32000
	codeNotFound    = -32002
)

// CLIs give an HTTP status as the error's code, or only in its words.
var (
	limitWords = text.Pattern(`(?i)\b(402|429)\b|(rate|usage).?limit|quota|too many requests`)
	loginWords = text.Pattern(`(?i)\b(401|403)\b|authentication (failed|required)|unauthori[sz]ed`)
)

// agentError is an error that the CLI itself reported.
type agentError struct {
	code  int
	words string
}

func (e agentError) Error() string {
	if e.code == 0 {
		return e.words
	}
	return fmt.Sprintf("%s (code %d)", e.words, e.code)
}

// described turns the library's error, which prints as JSON, into one that a person can read.
func described(err error) error {
	if reported, ok := errors.AsType[*sdk.RequestError](err); ok {
		return agentError{reported.Code, text.Line(reported.Message+" "+string(reported.Data), 1000)}
	}
	return err
}

// reasonOf is the reason of the Failed event for an error.
func reasonOf(err error) string {
	reported, ok := errors.AsType[agentError](err)
	switch {
	case ok && limitWords().MatchString(reported.Error()):
		return agent.RateLimit
	case ok && (reported.code == codeLoginNeeded || loginWords().MatchString(reported.Error())):
		return agent.Auth
	}
	return agent.Other
}
