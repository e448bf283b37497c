package registry

import (
	"fmt"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// Network lists the hosts outside its sandbox that an agent may reach. It is empty while the network is closed.
type Network []string

// AnyHost stands alone in the list of an agent whose network is open.
const AnyHost = "*"

var hostName = text.Pattern(`^(\*\.)?[a-z0-9_]([a-z0-9_.-]*[a-z0-9_])?$`)

// ParseNetwork reads what a user gave: true, false, or the names of hosts, which commas may separate.
func ParseNetwork(words ...string) (Network, error) {
	hosts := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(words, " "), ",", " ")))
	for _, host := range hosts {
		opens := slices.Contains([]string{"true", "yes", "on", AnyHost}, host)
		closes := slices.Contains([]string{"false", "no", "off"}, host)
		switch {
		case (opens || closes) && len(hosts) > 1:
			return nil, fmt.Errorf("network is either %s or a list of hosts; keep one", host)
		case opens:
			return Network{AnyHost}, nil
		case closes:
			return nil, nil
		case !hostName().MatchString(host):
			return nil, fmt.Errorf("network takes true, false, or hosts such as pypi.org and *.npmjs.org, not %q", host)
		}
	}
	return append(Network(nil), hosts...), nil
}

// Open reports whether every host may be reached.
func (n Network) Open() bool { return slices.Contains(n, AnyHost) }

// Closed reports whether no host may be reached.
func (n Network) Closed() bool { return len(n) == 0 }

// String is the setting as a user writes it, and empty for a closed network.
func (n Network) String() string {
	if n.Open() {
		return "true"
	}
	return strings.Join(n, ", ")
}

// MarshalYAML writes an open network as true.
func (n Network) MarshalYAML() (any, error) {
	if n.Open() {
		return true, nil
	}
	return []string(n), nil
}

// UnmarshalYAML reads what MarshalYAML wrote.
func (n *Network) UnmarshalYAML(decode func(any) error) (err error) {
	var word string
	if decode(&word) != nil {
		return decode((*[]string)(n))
	}
	*n, err = ParseNetwork(word)
	return err
}
