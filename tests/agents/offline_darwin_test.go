//go:build agents

package agents

import "errors"

func rerunOffline() (code int, ran bool) {
	return runsOnline(errors.New("macOS has no network namespaces"))
}
