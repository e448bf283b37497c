package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/runner"
	"multi-agent-mux/core/internal/workspace"
)

// refsLimit is enough for a push of a hundred thousand refs.
const refsLimit = 32 * text.MiB

// Subject is what the user, or the git hook that has called mam, wants reviewed. By default it is the working tree.
type Subject struct {
	// Named is a revision or a range. For a push it is the remote.
	Named           string
	Staged, PrePush bool
	// Trusted lets setup and verify run the code of a named revision without a question.
	Trusted bool
	// HookIndex is the index that git is about to commit, if it has called mam from a commit hook.
	HookIndex string
	// Refs is the list that git gives a pre-push hook. It is nil where a terminal is in its place.
	Refs io.Reader
	// Review takes one change to its verdict, and returns nil only for an approval.
	Review func(RunRequest) error
	// LetPass is told why a hook has nothing to judge.
	LetPass func(reason string) error
}

// Judge has each change that the subject stands for reviewed.
func (s Subject) Judge(ctx context.Context, root workspace.Root, request RunRequest) error {
	// Called by a hook, a bare review judges what git is about to do, since the working tree may hold anything.
	push, bare := changes.CallingPush(), s.Named == "" && !s.Staged
	pushed, staged := s.PrePush || bare && push.Running, s.Staged || bare && s.HookIndex != ""
	request.InHook = push.Running || s.HookIndex != ""
	if bare && !pushed && !staged {
		return s.Review(request)
	}
	dir, err := revisionTree(root)
	switch {
	case err != nil:
		return err
	case pushed:
		return s.judgePush(ctx, dir, request, push)
	case staged:
		return s.judgeStaged(ctx, root, dir, request)
	}
	revision, err := changes.NamedRevision(ctx, dir, s.Named)
	if err != nil {
		return err
	}
	request.Revision, request.Untrusted = &revision, !s.Trusted
	return s.Review(request)
}

func (s Subject) judgeStaged(ctx context.Context, root workspace.Root, dir string, request RunRequest) error {
	if s.HookIndex != "" {
		if excuse, err := excuseCommit(ctx, root, s.HookIndex); err != nil {
			return err
		} else if excuse != "" {
			return s.LetPass(excuse)
		}
	}
	revision, err := changes.StagedRevision(ctx, dir, s.HookIndex, request.Base)
	if err != nil {
		return err
	}
	request.Revision = &revision
	// A commit may change only a message, as `git commit --amend` often does.
	if err = s.Review(request); errors.Is(err, runner.ErrNoChange) && s.HookIndex != "" {
		return s.LetPass(err.Error())
	}
	return err
}

// judgePush stops at the first ref that is not approved, since git then pushes none.
func (s Subject) judgePush(ctx context.Context, dir string, request RunRequest, push changes.Push) (err error) {
	refs := ""
	if s.Refs != nil {
		refs, err = text.Read(s.Refs, "the list of refs", refsLimit)
	} else if !push.Running {
		err = fault.Usage.Errorf("--pre-push reads the list of refs that git gives a hook; " +
			"elsewhere, name commits as A..B")
	}
	if err != nil {
		return err
	}
	revisions, err := push.Revisions(ctx, dir, s.Named, refs)
	if err == nil && len(revisions) == 0 {
		return s.LetPass("the push has no new commit, so no agent was asked")
	}
	for i := 0; err == nil && i < len(revisions); i++ {
		request.Revision = &revisions[i]
		if err = s.Review(request); errors.Is(err, runner.ErrNoChange) {
			err = s.LetPass(err.Error())
		}
	}
	return err
}

// revisionTree is the working tree whose repository holds the revisions that the caller means. It refuses a caller
// in another repository than the root's, whose hook would otherwise pass on what the root's repository holds.
func revisionTree(root workspace.Root) (string, error) {
	dir := root.CallersTree()
	here, err := workspace.RealDir(".")
	if err == nil && changes.TopOf(here) != changes.TopOf(dir) {
		err = fmt.Errorf("%s is outside the repository of %s; go there, or unset %s",
			here, root.Dir, workspace.RootVariable)
	}
	return dir, err
}
