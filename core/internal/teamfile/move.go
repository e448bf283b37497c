package teamfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/workspace"
)

// MoveTrust gives a repository that has moved the trust that it had at its former path. That path loses it, so that a
// stranger's clone in the same place is not trusted.
func MoveTrust(former, root workspace.Root) error {
	stored, err := os.ReadFile(former.TrustRecord())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// The record holds the file's relative folders as absolute ones. They are rewritten as text, so that a record of
	// any format version stays whole.
	for _, end := range []string{`"`, "/"} {
		stored = bytes.ReplaceAll(stored, stringStart(former.Dir, end), stringStart(root.Dir, end))
	}
	if err := statefile.Write(root.TrustRecord(), stored); err != nil {
		return err
	}
	return Forget(former)
}

// stringStart is a JSON string of dir, with end in place of its closing quote.
func stringStart(dir, end string) []byte {
	quoted, _ := json.Marshal(dir)
	return append(quoted[:len(quoted)-1], end...)
}
