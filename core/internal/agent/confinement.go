package agent

import (
	"fmt"

	"multi-agent-mux/core/internal/registry"
)

// CheckNetwork refuses a list of hosts where nothing would keep the agent to it.
func (k Kind) CheckNetwork(network registry.Network, level registry.Permissions) error {
	const remedy = "set its network to true, or leave that out"
	switch {
	case network.Open() || network.Closed():
		return nil
	case level == registry.Full:
		return fmt.Errorf("with full permissions nothing keeps an agent to a list of hosts; %s", remedy)
	case !k.KeepsToHosts:
		return fmt.Errorf("%s cannot be kept to a list of hosts; %s", k.Name, remedy)
	}
	return nil
}

// Confines reports whether MAM puts the agent into a sandbox, where CheckSandbox finds one.
func (k Kind) Confines(in Instance) bool {
	overridden := k.SetsOwnPermissions != nil && k.SetsOwnPermissions(in)
	return k.CheckSandbox != nil && in.Settings.Permissions != registry.Full && !overridden
}
