package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/text"
)

// NotifySetting is the one setting that names a command.
const NotifySetting = "MAM_NOTIFY"

var (
	// fileSettings are the names that the env file may set.
	fileSettings = []string{
		"MAM_MUX", "MAM_LOOP_PY", "MAM_AUTOCOMPLETE", "MAM_BLOCKED_WAIT_S", "MAM_ID_ORDER_WAIT_S", NotifySetting,
	}
	// environmentSettings are needed before the env file is read.
	environmentSettings = []string{RootVariable, "MAM_BIN", "MAM_DEBUG", "MAM_ENV_FILE"}
)

// Settings are the MAM_* values of the env file, under those of the environment.
type Settings struct {
	defaults map[string]string
	// RepositoryNotify is the MAM_NOTIFY of an env file in the repository. A clone or an agent may have written it,
	// so Get hides it until Trust is called with the same command.
	RepositoryNotify string
	// Warnings name the MAM_* lines of the env file that have no effect. Each is a cause, a semicolon and a remedy.
	Warnings []string
}

// Settings parses the env file. It is never sourced, and its values reach no other process.
func (r Root) Settings() (Settings, error) {
	path := cmp.Or(os.Getenv("MAM_ENV_FILE"), filepath.Join(r.Dir, ".mam.env"))
	content, err := text.ReadUserFile(path, envFileLimit)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Settings{}, err
	}
	settings := Settings{}
	if settings.defaults, err = parseEnvFile(content); err != nil {
		return Settings{}, fmt.Errorf("%s, %w; correct the line or start it with #", path, err)
	}
	for _, name := range slices.Sorted(maps.Keys(settings.defaults)) {
		if strings.HasPrefix(name, "MAM_") && !slices.Contains(fileSettings, name) {
			settings.Warnings = append(settings.Warnings,
				fmt.Sprintf("%s in %s has no effect; %s", text.Line(name, 80), path, remedyForUnknown(name)))
		}
	}
	if settings.defaults[NotifySetting] != "" && r.mayHaveWritten(path) {
		settings.RepositoryNotify = settings.defaults[NotifySetting]
		delete(settings.defaults, NotifySetting)
	}
	return settings, nil
}

func remedyForUnknown(name string) string {
	if slices.Contains(environmentSettings, name) {
		return "set it in the environment instead"
	}
	return "correct it to one of " + strings.Join(fileSettings, ", ")
}

// mayHaveWritten is false only of a file that lies outside the repository, and that no link in it leads to.
func (r Root) mayHaveWritten(path string) bool {
	for _, name := range []string{path, filepath.Dir(path)} {
		given, _ := filepath.Abs(name)
		resolved, err := filepath.EvalSymlinks(given)
		if err != nil || strings.HasPrefix(given+"/", r.Dir+"/") || strings.HasPrefix(resolved+"/", r.Dir+"/") {
			return true
		}
	}
	return false
}

// Trust lets Get return RepositoryNotify, if that is the command to which the user has agreed.
func (s Settings) Trust(command string) {
	if command != "" && command == s.RepositoryNotify {
		s.defaults[NotifySetting] = command
	}
}

// WithholdsNotify reports whether no notification is sent only because its command is not trusted.
func (s Settings) WithholdsNotify() bool {
	return s.RepositoryNotify != "" && s.Get(NotifySetting) == ""
}

// Get returns a setting, or "".
func (s Settings) Get(name string) string { return cmp.Or(os.Getenv(name), s.defaults[name]) }

// Choice returns a setting that must be one of choices, in any letter case. The first is the default.
func (s Settings) Choice(name string, choices ...string) (string, error) {
	value := cmp.Or(strings.ToLower(s.Get(name)), choices[0])
	if !slices.Contains(choices, value) {
		return "", fmt.Errorf("%s is %q; set it to one of %s", name, s.Get(name), strings.Join(choices, ", "))
	}
	return value, nil
}

// Seconds returns a setting that counts seconds.
func (s Settings) Seconds(name string, fallback time.Duration) (time.Duration, error) {
	if s.Get(name) == "" {
		return fallback, nil
	}
	duration, err := text.ParseDuration(s.Get(name))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return duration, nil
}
