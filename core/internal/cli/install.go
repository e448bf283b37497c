package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/base/version"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/workspace"
	"multi-agent-mux/skills"
)

func restartFlag() cli.Flag {
	return &cli.BoolFlag{Name: "restart", Usage: "stop the running agents first, and resume them after"}
}

func installCommand(s Streams) *cli.Command {
	return &cli.Command{
		Name: "install", Usage: "install this mam and its skills into a repository", ArgsUsage: "[DIR]",
		Flags: []cli.Flag{
			restartFlag(), jsonFlag(),
			&cli.StringFlag{Name: "source-file", Hidden: true},
			&cli.BoolFlag{Name: "recover", Hidden: true},
		},
		Action: func(c *cli.Context) error {
			root, err := namedRoot(c, func() (workspace.Root, error) { return workspace.At(".") })
			if err != nil {
				return err
			}
			if c.Bool("recover") {
				return install.Recover(c.Context, root.Dir)
			}
			return runInstall(c, s, root)
		},
	}
}

func runInstall(c *cli.Context, s Streams, root workspace.Root) error {
	release, err := thisRelease(c.String("source-file"))
	if err != nil {
		return err
	}
	var result install.Result
	var stopped []string
	err = underUpdateAdmission(c.Context, root, func() (err error) {
		result, err = install.Install(c.Context, root.Dir, release, func() (err error) {
			stopped, err = quiesce(c.Context, s, root, c.Bool("restart"))
			return err
		})
		return err
	})
	if err == nil {
		err = s.reportInstall(c, result, installSummary(result, root))
	}
	if err == nil && !c.Bool("json") && len(stopped) == 0 {
		s.printf("\n%s", firstSteps(root))
	}
	// Also after a failure or a signal, which leave the old version in place.
	return errors.Join(err, resumeStopped(context.WithoutCancel(c.Context), s, root, stopped))
}

func thisRelease(sourceFile string) (release install.Release, err error) {
	release = install.Release{Version: version.Number, Skills: skills.Files}
	if release.Executable, err = os.Executable(); err == nil && sourceFile != "" {
		release.Source, err = install.ReadSource(sourceFile)
	}
	return release, err
}

func installSummary(result install.Result, root workspace.Root) string {
	switch {
	case !result.Changed:
		return fmt.Sprintf("MAM %s is already installed in %s.", version.Number, root.Dir)
	case cmp.Or(result.Previous, version.Number) != version.Number:
		return fmt.Sprintf("Updated MAM from %s to %s in %s.", result.Previous, version.Number, root.Dir)
	}
	return fmt.Sprintf("Installed MAM %s in %s.", version.Number, root.Dir)
}

// firstSteps are lines to paste into the shell that ran the installer.
func firstSteps(root workspace.Root) string {
	lines := []string{"To start a team, run:", text.ShellCommand("cd", root.Dir), root.PathLine(), "mam up"}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n  ")
}

func (s Streams) reportInstall(c *cli.Context, result install.Result, summary string) error {
	if c.Bool("json") {
		return s.printJSON(result)
	}
	for _, warning := range result.Warnings {
		s.notef("warning: %s", warning)
	}
	s.printf("%s", summary)
	if result.Saved != "" {
		s.printf("Copies of the skill files that you had edited are in %s.", result.Saved)
	}
	for _, folder := range result.Kept {
		s.printf("Kept %s; --purge-state removes it.", folder)
	}
	return nil
}

// namedRoot is the command's DIR argument.
func namedRoot(c *cli.Context, fallback func() (workspace.Root, error)) (workspace.Root, error) {
	if c.NArg() > 1 {
		return workspace.Root{}, usagef(c, "unexpected argument %q after DIR, which comes last", c.Args().Get(1))
	}
	if !c.Args().Present() {
		return fallback()
	}
	root, err := workspace.At(c.Args().First())
	if err != nil {
		return root, usagef(c, "%v", err)
	}
	return root, nil
}

// underUpdateAdmission runs work while nothing else can start. If it fails where MAM was never used, no trace is left.
func underUpdateAdmission(ctx context.Context, root workspace.Root, work func() error) error {
	info, err := os.Lstat(root.State())
	fresh := err != nil
	if !fresh && !info.IsDir() {
		return fault.Refused.Errorf("%s is not a plain folder; move it away", root.State())
	}
	if err := root.Prepare(); err != nil {
		return err
	}
	admission, err := root.AdmitUpdate(ctx)
	if err != nil {
		return err
	}
	defer admission.Release()
	if err = work(); err != nil && fresh {
		install.Tidy(root.Dir)
	}
	return err
}
