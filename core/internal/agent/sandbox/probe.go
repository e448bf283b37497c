package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"multi-agent-mux/core/internal/agent"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

const probeTimeout = 30 * time.Second

// Probe returns nil if bubblewrap works here and the further programs are installed. Its error names the cause and
// the command that mends it.
func Probe(ctx context.Context, programs ...string) error {
	if runtime.GOOS != "linux" {
		return errors.New("its sandbox is bubblewrap, which runs only on Linux; list its commands under allow")
	}
	for _, program := range append([]string{"bwrap"}, programs...) {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%s is not installed; run `%s`", program, installCommand())
		}
	}
	return Try(ctx, proc.Command{Argv: strings.Fields(probeCommand)})
}

const probeCommand = "bwrap --unshare-user --unshare-net --unshare-pid --ro-bind / / --dev /dev --proc /proc true"

// Check is Kind.CheckSandbox for a CLI whose sandbox needs nothing but bubblewrap.
func Check(ctx context.Context, _ agent.Instance) error { return Probe(ctx) }

// Try runs a command that does nothing inside a sandbox, and explains its failure as Probe does.
func Try(ctx context.Context, command proc.Command) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if _, err := command.Output(ctx); err != nil {
		// A semicolon comes before the remedy, and nowhere else.
		cause := strings.ReplaceAll(text.Line(err.Error(), 400), ";", ",")
		return fmt.Errorf("the sandbox does not start: %s; %s", cause, remedy())
	}
	return nil
}

func installCommand() string {
	for _, install := range []string{"dnf install", "pacman -S", "zypper install", "apk add"} {
		if _, err := exec.LookPath(strings.Fields(install)[0]); err == nil {
			return "sudo " + install + " bubblewrap socat"
		}
	}
	return "sudo apt-get install bubblewrap socat"
}

// remedy names the kernel setting that keeps bubblewrap from making its namespaces, where one does.
func remedy() string {
	for _, setting := range []struct{ name, blocking, working string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "15000"},
	} {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/"))
		if strings.TrimSpace(string(value)) == setting.blocking {
			return fmt.Sprintf("run `sudo sysctl -w %s=%s`", setting.name, setting.working)
		}
	}
	return fmt.Sprintf("run `%s`, and in a container allow user namespaces (for Docker, `--security-opt "+
		"seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`)",
		installCommand())
}
