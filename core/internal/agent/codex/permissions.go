package codex

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/agent/sandbox"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/registry"
)

// checkSandbox names the mode, since the user's own may be one without a sandbox.
func checkSandbox(ctx context.Context, in agent.Instance) error {
	argv := []string{in.Executable(executable), "-c", `sandbox_mode="read-only"`, "sandbox", "--", "true"}
	return sandbox.Try(ctx, proc.Command{Argv: argv, Dir: in.Pane.Cwd, Env: in.AtHome(os.Environ())})
}

func setsOwnPermissions(in agent.Instance) bool { return setsOwnApprovals(in) || setsOwnSandbox(in) }

func setsOwnApprovals(in agent.Instance) bool {
	return in.GivenFlag("--dangerously-bypass-approvals-and-sandbox", "--yolo", "--approve-for-me") != ""
}

func setsOwnSandbox(in agent.Instance) bool {
	return in.GivenFlag("-s", "--sandbox") != "" || mentions(in, "sandbox_mode") || mentions(in, "default_permissions")
}

// permissionArgs picks a sandbox. Inside it every command runs unasked, so --allow needs no rule of its own.
// The CLI refuses a flag that is given twice, so MAM leaves out those that the user gave.
func permissionArgs(ctx context.Context, launch agent.Launch) ([]string, error) {
	if setsOwnApprovals(launch.Instance) {
		return writableArgs(launch), nil
	}
	var args []string
	if launch.GivenFlag("-a", "--ask-for-approval") == "" {
		args = []string{"-c", `approval_policy="never"`}
	}
	switch in, ownSandbox := launch.Instance, setsOwnSandbox(launch.Instance); {
	case ownSandbox && (mentions(in, "workspace") || mentions(in, "danger-full-access")):
		return append(args, writableArgs(launch)...), nil
	case ownSandbox: // the CLI refuses further folders for a sandbox that writes nowhere
		return args, nil
	case launch.Settings.Permissions == registry.Full:
		return slices.Concat(args, []string{"-s", "danger-full-access"}, writableArgs(launch)), nil
	}
	policy, err := sandbox.For(ctx, launch)
	if err != nil {
		return nil, err
	}
	quiet, err := quietEnv(launch)
	policy.Env = append(policy.Env, quiet...)
	return append(args, profileArgs(signatureName(launch.Instance), policy)...), err
}

func mentions(in agent.Instance, words string) bool {
	return slices.ContainsFunc(in.Settings.Args, func(arg string) bool { return strings.Contains(arg, words) })
}

func writableArgs(launch agent.Launch) []string {
	var args []string
	for _, folder := range append([]string{launch.JobsDir, signature(launch.Instance)}, launch.WritableFolders()...) {
		args = append(args, "--add-dir", folder)
	}
	return args
}

var accessNames = map[sandbox.Access]string{sandbox.ReadOnly: "read", sandbox.Writable: "write", sandbox.Secret: "deny"}

// profileArgs put the policy into a permission profile. Without the network, the CLI refuses a command even its own
// loopback ports, so the network is on, behind the CLI's proxy, which passes only the policy's hosts.
func profileArgs(name string, policy sandbox.Policy) []string {
	paths, hosts := map[string]string{}, map[string]string{}
	for _, path := range sandbox.Existing(slices.Collect(maps.Keys(policy.Access))) {
		if slices.Contains(policy.Sockets, path) { // The CLI refuses every socket, and a denial slows its start.
			continue
		}
		// The CLI would take a path with [ or * for a pattern, but not in this form.
		paths[path] = `{"."=` + quote(accessNames[policy.Access[path]]) + "}"
	}
	for _, host := range policy.Network {
		hosts[host] = quote("allow")
	}
	settings := []string{
		"default_permissions=" + quote(name),
		"permissions." + name + `={extends=":read-only",filesystem=` + table(paths) +
			",network={enabled=true,allow_local_binding=true,domains=" + table(hosts) + "}}",
		"features.network_proxy=true",
	}
	if !policy.Network.Open() {
		settings = append(settings, `web_search="disabled"`)
	}
	for _, entry := range policy.Env {
		name, value, _ := strings.Cut(entry, "=")
		settings = append(settings, "shell_environment_policy.set."+name+"="+quote(value))
	}
	var args []string
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return args
}

// table makes an inline table of values that are TOML already.
func table(values map[string]string) string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entries = append(entries, quote(key)+"="+values[key])
	}
	return "{" + strings.Join(entries, ",") + "}"
}
