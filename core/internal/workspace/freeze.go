package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// FreezeVariable names the copy of the skills that run_loop.sh made. Brief overrides are in its briefs/.
const FreezeVariable = "MAM_FREEZE_DIR"

// freezeRecord holds the copy's path as one line. The wrapper writes it under the loop lock, so whoever
// takes that lock next finds the copy of a killed run.
func (r Root) freezeRecord() string { return r.State("loop-freeze") }

// Freeze makes the copy from skills, unless run_loop.sh has made one, and names it in FreezeVariable. The caller has
// the loop lock, so any recorded copy is that of its own run.
func (r Root) Freeze(skills fs.FS) error {
	if _, err := os.Stat(r.freezeRecord()); err == nil {
		return nil
	}
	dir, err := os.MkdirTemp("", "mam-loop-freeze.")
	if err != nil {
		return fmt.Errorf("cannot freeze the skills: %w; set TMPDIR to a writable folder", err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(r.freezeRecord(), []byte(dir+"\n"), 0o600), os.CopyFS(dir, skills), os.Setenv(FreezeVariable, dir))
}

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

// ForgetFreeze drops the record and leaves the copy, which belongs to a run in another root.
func (r Root) ForgetFreeze() error { return os.RemoveAll(r.freezeRecord()) }
