package changes

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/proc"
	"multi-agent-mux/core/internal/base/text"
)

// outputFiles lists the files that this process prints to, directly or through a pipeline such as `| tee run.log`.
var outputFiles = sync.OnceValue(proc.OutputFiles)

func isOwnOutput(file string) bool { return slices.Contains(outputFiles(), file) }

var patternSpecials = text.Pattern(`[\\*?\[ ]`)

// OutputPatterns returns the exclude patterns for this process's own output files in the working tree that holds dir.
// Such a file grows with every line that a run prints, and so would void every review.
func OutputPatterns(ctx context.Context, dir string) ([]string, error) {
	if len(outputFiles()) == 0 {
		return nil, nil
	}
	found, err := locate(ctx, dir)
	if err != nil {
		return nil, nil // A folder that is no working tree has no snapshot to keep them out of.
	}
	var patterns []string
	for _, file := range outputFiles() {
		path, inside := strings.CutPrefix(file, found.top+string(os.PathSeparator))
		if !inside || isOwn(path) {
			continue
		}
		tracked, err := gitIn(filepath.Dir(file)).run(ctx, "ls-files", "--", ":(literal)"+filepath.Base(file))
		if err == nil && tracked != "" {
			return nil, fault.Refused.Errorf("the output goes to %s, which git tracks, so every line would change "+
				"the tree under review; send it to another file", file)
		}
		patterns = append(patterns, "/"+patternSpecials().ReplaceAllString(path, `\$0`))
	}
	return patterns, nil
}
