package doctor

import (
	"context"

	"multi-agent-mux/core/internal/changes"
	"multi-agent-mux/core/internal/workspace"
)

// snapshots looks for damage in the snapshot store, and in the record of unapproved edits.
func snapshots(ctx context.Context, root workspace.Root) (f findings) {
	if spoilt := changes.Spoilt(ctx, root.State("snapshots")); len(spoilt) > 0 {
		f.add(Warning, "the next run that needs them writes them again, or you may delete them",
			"damaged files in the snapshot store: %s", changes.NameFiles(spoilt))
	}
	f.fail(changes.CheckRecord(ctx, root.CallersTree()), "`mam loop --fresh` starts a new record")
	return f.of("snapshots", "whole")
}
