package codex

import (
	"maps"
	"slices"
	"strings"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/registry"
)

const bypassFlag = "--dangerously-bypass-approvals-and-sandbox"

// permissionArgs picks a sandbox. Inside it every command runs unasked, so --allow needs no rule of its own.
// The CLI refuses a flag that is given twice, so MAM leaves out those that the user gave.
func permissionArgs(launch agent.Launch) []string {
	if launch.GivenFlag(bypassFlag, "--yolo", "--approve-for-me") != "" {
		return writableArgs(launch)
	}
	var args []string
	if launch.GivenFlag("-a", "--ask-for-approval") == "" {
		args = []string{"-c", `approval_policy="never"`}
	}
	ownSandbox := launch.GivenFlag("-s", "--sandbox") != "" || mentions(launch, "sandbox_mode") || mentions(launch, "default_permissions")
	switch level := launch.Settings.Permissions; {
	case ownSandbox && (mentions(launch, "workspace") || mentions(launch, "danger-full-access")):
		return append(args, writableArgs(launch)...)
	case ownSandbox: // the CLI refuses further folders for a sandbox that writes nowhere
		return args
	case level == registry.ReadOnly:
		name := signatureName(launch.Instance)
		return append(args, "-c", "default_permissions="+quote(name), "-c", "permissions."+name+"="+readOnlyProfile(launch))
	case level == registry.Full:
		return slices.Concat(args, []string{"-s", "danger-full-access"}, writableArgs(launch))
	}
	return slices.Concat(args, []string{"-s", "workspace-write"}, writableArgs(launch))
}

func mentions(launch agent.Launch, words string) bool {
	return slices.ContainsFunc(launch.Settings.Args, func(arg string) bool { return strings.Contains(arg, words) })
}

func writableArgs(launch agent.Launch) []string {
	var args []string
	for _, folder := range append([]string{launch.JobsDir, signature(launch.Instance)}, launch.WritableFolders()...) {
		args = append(args, "--add-dir", folder)
	}
	return args
}

// readOnlyProfile is the read-only sandbox with --writable folders, which the plain one cannot have.
func readOnlyProfile(launch agent.Launch) string {
	access := map[string]string{}
	if len(launch.Settings.Allow) > 0 {
		// Hardly a test suite runs without temporary files. The repository may lie among them.
		access = map[string]string{":tmpdir": "write", ":slash_tmp": "write", launch.Pane.Cwd: "read", launch.JobsDir: "read"}
	}
	for _, folder := range launch.WritableFolders() {
		access[folder] = "write"
	}
	var entries []string
	for _, path := range slices.Sorted(maps.Keys(access)) {
		entries = append(entries, quote(path)+"="+quote(access[path]))
	}
	return `{extends=":read-only",filesystem={` + strings.Join(entries, ",") + "}}"
}
