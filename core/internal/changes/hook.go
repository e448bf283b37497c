package changes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/proc"
)

// Push is the `git push` whose hook has called this process.
type Push struct {
	// args follow the word "push" on its command line.
	args []string
	// Running is false if no such command is above this process.
	Running bool
}

// CallingPush looks at the nearest git above this process, because git tells a hook nothing of which hook it is.
func CallingPush() Push {
	if os.Getenv("GIT_EXEC_PATH") == "" { // git sets it for whatever it runs.
		return Push{}
	}
	for _, process := range proc.Lineage(os.Getppid()) {
		argv := proc.Argv(process.PID)
		if len(argv) == 0 || filepath.Base(argv[0]) != "git" {
			continue
		}
		if at := slices.Index(argv, "push"); at > 0 && subcommandIn(argv) == "push" {
			return Push{argv[at+1:], true}
		}
		break
	}
	return Push{}
}

// subcommandIn passes over git's own options, some of which take the next word as their value.
func subcommandIn(argv []string) string {
	withValue := []string{"-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env"}
	for i := 1; i < len(argv); i++ {
		if slices.Contains(withValue, argv[i]) {
			i++
		} else if !strings.HasPrefix(argv[i], "-") {
			return argv[i]
		}
	}
	return ""
}

// Revisions lists, for each ref that is pushed, the commits that the remote lacks. refs is the list that git gives a
// pre-push hook, and remote is that hook's first argument if it was passed on.
func (p Push) Revisions(ctx context.Context, dir, remote, refs string) (revisions []Revision, err error) {
	g := gitIn(dir)
	if strings.TrimSpace(refs) == "" && p.Running {
		if refs, err = p.listAgain(ctx, dir); err != nil {
			return nil, err
		}
	}
	if remote, err = p.remote(ctx, g, remote); err != nil {
		return nil, err
	}
	var pushed [][]string
	var known []string
	for line := range strings.Lines(strings.TrimSpace(refs)) {
		// The local ref is as the user wrote it, so it may hold spaces.
		fields := strings.Fields(line)
		if len(fields) < 4 {
			return nil, fmt.Errorf("%q is no line of the list of refs that git gives a pre-push hook",
				strings.TrimSpace(line))
		}
		pushed, known = append(pushed, fields[len(fields)-3:]), append(known, fields[len(fields)-1])
	}
	if !slices.ContainsFunc(pushed, func(ref []string) bool { return !isDeletion(ref[0]) }) {
		return nil, nil // Asking the remote may take a minute, and there is nothing to ask about.
	}
	held, err := heldBy(ctx, dir, remote)
	if err != nil {
		return nil, err
	}
	known = append(held, known...)
	for _, ref := range pushed {
		revision, err := g.pushedRevision(ctx, ref[0], ref[1], ref[2], known)
		if err != nil {
			return nil, err
		}
		if revision.Tip != revision.Base {
			revisions = append(revisions, revision)
		}
	}
	return revisions, nil
}

// heldBy lists commits that a remote has. A commit that only another remote has is new to this one, since it may have
// been fetched from anybody's fork. A remote-tracking branch outlives its branch and a change of the remote's address,
// so the remote itself is asked too, where that takes no password.
func heldBy(ctx context.Context, dir, remote string) (commits []string, err error) {
	g, prefix := gitIn(dir), "refs/remotes/"+remote+"/"
	address, _ := g.run(ctx, "remote", "get-url", "--push", "--", remote)
	listing, unanswered := askRemote(ctx, dir, "ls-remote", "--heads", "--tags", "--", cmp.Or(address, remote))
	refs := map[string]bool{}
	for line := range strings.Lines(listing) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits, refs[ref] = append(commits, commit), true
	}
	// A branch that has moved on since the last fetch names a commit that is unknown here.
	tracked, err := g.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", prefix)
	for line := range strings.Lines(tracked) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		if unanswered != nil || refs["refs/heads/"+strings.TrimPrefix(ref, prefix)] {
			commits = append(commits, commit)
		}
	}
	return commits, err
}

// askRemote runs git with the settings that the push was given. It cannot prompt, since it lacks the terminal.
func askRemote(ctx context.Context, dir string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	env := append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "SSH_ASKPASS_REQUIRE=force")
	if os.Getenv("SSH_ASKPASS") == "" {
		env = append(env, "SSH_ASKPASS=false")
	}
	return proc.Command{Argv: append([]string{"git"}, args...), Dir: dir, Env: env}.Output(ctx)
}

func isDeletion(object string) bool { return strings.Trim(object, "0") == "" }

// pushedRevision is empty for a deletion, and for a tag of something that is no commit.
func (g git) pushedRevision(ctx context.Context, object, ref, former string, known []string) (Revision, error) {
	if isDeletion(object) {
		return Revision{}, nil
	}
	if kind, err := g.run(ctx, "cat-file", "-t", "--end-of-options", object+"^{}"); err != nil || kind != "commit" {
		return Revision{}, err
	}
	tip, err := g.commitNamed(ctx, object)
	if err != nil {
		return Revision{}, err
	}
	return g.revisionOf(ctx, "the push to "+ref, tip, former, known)
}

// remote falls back on the push's command line, and then on git's default.
func (p Push) remote(ctx context.Context, g git, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	withValue := []string{"-o", "--push-option", "--receive-pack", "--exec", "--recurse-submodules"}
	for i := 0; i < len(p.args); i++ {
		if arg := p.args[i]; slices.Contains(withValue, arg) {
			i++
		} else if !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--repo=") {
			return strings.TrimPrefix(arg, "--repo="), nil
		}
	}
	branch, _, err := g.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	if branch != "" {
		named, err = g.run(ctx, "for-each-ref", "--format=%(push:remotename)", branch)
	}
	return cmp.Or(named, "origin"), err
}

// listAgain rebuilds the list of refs from a dry run of the same push. An empty list need not mean that nothing is
// pushed: an earlier command of the hook may have read it, and some hook managers keep it to themselves.
func (p Push) listAgain(ctx context.Context, dir string) (refs string, err error) {
	args := slices.Clone(p.args)
	end := slices.Index(append(args, "--"), "--")
	// git sends push options even in a dry run, and dies of a broken pipe whenever the remote has hung up first.
	args = slices.Insert(args, end, "--dry-run", "--no-verify", "--porcelain", "--no-quiet", "--no-push-option")
	out, err := askRemote(ctx, dir, append([]string{"-c", "push.pushOption=", "push"}, args...)...)
	if strings.HasSuffix(out, "\nDone\n") { // The remote has answered. If it refuses a ref, git itself says so.
		err = nil
	}
	for line := range strings.Lines(out) {
		// A line has a flag, "from:to" and a summary. These flags mark the refs that would be sent.
		fields := strings.Split(line, "\t")
		if err != nil || len(fields) != 3 || !slices.Contains([]string{" ", "+", "*"}, fields[0]) {
			continue
		}
		colon := strings.LastIndex(fields[1], ":")
		var object string
		object, err = gitIn(dir).commitNamed(ctx, fields[1][:max(colon, 0)])
		former := strings.Repeat("0", len(object))
		if short, _, moves := strings.Cut(fields[2], ".."); moves && fields[0] == " " && err == nil {
			former, err = gitIn(dir).commitNamed(ctx, short)
		}
		refs += fmt.Sprintf("- %s %s %s\n", object, fields[1][colon+1:], former)
	}
	if err != nil {
		return "", fmt.Errorf("the hook has not passed on git's list of refs, and a dry run of the push failed: %w; "+
			"put `mam review --pre-push` first in the hook, or give it that list on standard input", err)
	}
	return refs, nil
}
