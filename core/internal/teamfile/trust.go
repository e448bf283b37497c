package teamfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/workspace"
)

const recordVersion = 2

// record is the file as the user last agreed to it.
type record struct {
	Version int    `json:"version"`
	Root    string `json:"root"`
	Team    File   `json:"team"`
	// Notify is the MAM_NOTIFY command of the repository's env file.
	Notify string `json:"notify,omitempty"`
}

// agreed is nil where the user has trusted no file yet.
func agreed(root workspace.Root) (*File, error) {
	var stored record
	if err := statefile.ReadJSON(root.TrustRecord(), recordVersion, &stored); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &stored.Team, nil
}

// NeverTrusted reports whether the user has yet to agree to any team file of this root.
func NeverTrusted(root workspace.Root) bool {
	before, err := agreed(root)
	return err == nil && before == nil
}

// Terms is what the user has to agree to before file is acted on. It is empty if they have.
func Terms(root workspace.Root, file File) (string, error) {
	before, err := agreed(root)
	switch {
	case err != nil || before != nil && reflect.DeepEqual(*before, file):
		return "", err
	case before == nil:
		return NameIn(root) + " grants this:\n\n" + compare(file, file), nil
	}
	return NameIn(root) + " has changed since you trusted it (+ new, - gone):\n\n" + compare(*before, file), nil
}

// NotifyTerms is Terms for the MAM_NOTIFY command of the repository's env file.
func NotifyTerms(root workspace.Root, command string) string {
	if command == "" || command == TrustedNotify(root) {
		return ""
	}
	var shown settings
	shown.add(workspace.NotifySetting, command)
	return fmt.Sprintf(".mam.env names a command that you have not trusted:\n\n+ %s: %s", shown[0].Key, shown[0].Value)
}

// TrustedNotify is the MAM_NOTIFY command to which the user has agreed. A record that cannot be read gives none.
func TrustedNotify(root workspace.Root) string {
	var stored record
	if err := statefile.ReadJSON(root.TrustRecord(), recordVersion, &stored); err != nil {
		return ""
	}
	return stored.Notify
}

// Trust records that the user agrees to file, and to the MAM_NOTIFY command of the repository's env file.
func Trust(root workspace.Root, file File, notify string) error {
	path := root.TrustRecord()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("cannot record the trust: %w; set XDG_STATE_HOME to a writable folder outside the repository",
			err)
	}
	return statefile.WriteJSON(path, record{recordVersion, root.Dir, file, notify})
}

// Forget undoes Trust.
func Forget(root workspace.Root) error { return os.RemoveAll(root.TrustRecord()) }

// Trusted is the file if it is as the user agreed to it, and empty where there is none. Any other is refused, and so
// is the loss of a trusted one: ignoring it would drop its verify command.
func Trusted(root workspace.Root) (File, error) {
	before, err := agreed(root)
	if err != nil {
		return File{}, err
	}
	file, err := Load(root)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case before == nil && (missing || usesDefault(root)): // The default team applies once `mam up` has started it.
		return File{}, nil
	case missing:
		return File{}, fault.Unconfirmed.Errorf("the %s that you trusted is gone; restore it, "+
			"have `mam up` write another, or delete %s to go on without one", Name, root.TrustRecord())
	case err != nil:
		return File{}, err
	case before == nil:
		return File{}, fault.Unconfirmed.Errorf("%s is not trusted yet; `mam up` shows what it grants, and asks", Name)
	case !reflect.DeepEqual(*before, file):
		return File{}, fault.Unconfirmed.Errorf(
			"%s has changed since you trusted it; `mam up` shows the change, and asks", NameIn(root))
	}
	return file, nil
}
