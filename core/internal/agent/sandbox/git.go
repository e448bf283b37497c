package sandbox

import (
	"fmt"
	"strconv"

	"multi-agent-mux/core/internal/agent"
)

// GitSetting returns the entries that give git one more setting, after those that env gives it already.
func GitSetting(env []string, key, value string) []string {
	count, _ := strconv.Atoi(agent.FlagValue(env, "GIT_CONFIG_COUNT"))
	return []string{
		fmt.Sprintf("GIT_CONFIG_COUNT=%d", count+1),
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value),
	}
}
