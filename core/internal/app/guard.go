package app

import (
	"io"

	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/delegation"
)

// JudgeToolCall returns nil if the agent's permissions allow the call that its CLI describes on input.
func JudgeToolCall(stateDir string, input io.Reader) error {
	payload, err := io.ReadAll(io.LimitReader(input, 4*delegation.ReportLimit))
	if err != nil {
		return err
	}
	return sandbox.Judge(stateDir, payload)
}
