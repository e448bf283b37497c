package workspace

import (
	"os"
	"path/filepath"
	"strings"
)

// FreezeVariable names the copy of the skills that run_loop.sh made. Brief overrides are in its briefs/.
const FreezeVariable = "MAM_FREEZE_DIR"

// freezeRecord holds the copy's path as one line. The wrapper writes it under the loop lock, so whoever
// takes that lock next finds the copy of a killed run.
func (r Root) freezeRecord() string { return r.State("loop-freeze") }

// removeFreeze removes the recorded copy, unless it is the one to keep.
func (r Root) removeFreeze(keep string) {
	recorded, err := os.ReadFile(r.freezeRecord())
	dir := strings.TrimSuffix(string(recorded), "\n")
	if err != nil || dir != "" && dir == keep {
		return
	}
	if strings.HasPrefix(filepath.Base(dir), "mam-loop-freeze.") {
		_ = os.RemoveAll(dir)
	}
	_ = os.Remove(r.freezeRecord())
}
