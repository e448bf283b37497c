package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joho/godotenv"

	"multi-agent-mux/core/internal/base/text"
)

// Settings are the MAM_* values of the env file, under those of the environment.
type Settings struct{ defaults map[string]string }

// Settings parses the env file. It is never sourced, and its values reach no other process.
func (r Root) Settings() (Settings, error) {
	path := cmp.Or(os.Getenv("MAM_ENV_FILE"), filepath.Join(r.Dir, ".mam.env"))
	content, err := text.ReadFile(path, text.MiB)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Settings{}, err
	}
	defaults := map[string]string{}
	// Line by line, so that a refusal can name the line without quoting a secret.
	for i, line := range strings.Split(content, "\n") {
		values, err := parseLine(line)
		if err != nil {
			return Settings{}, fmt.Errorf("%s, line %d: %w; correct the line or start it with #", path, i+1, err)
		}
		for name, value := range values {
			defaults[strings.ToUpper(name)] = value
		}
	}
	return Settings{defaults}, nil
}

// shellOnly finds a setting that a shell would read and the parser would silently read otherwise:
// one that follows another word, or whose value expands a variable.
var shellOnly = regexp.MustCompile(`(?i)^\s*([^#\s]+\s+MAM_\w+=|MAM_\w+\s*=[^#']*\$)`)

func parseLine(line string) (map[string]string, error) {
	values, err := godotenv.Unmarshal(line + "\n")
	if _, nameless := values[""]; err != nil || nameless {
		return nil, errors.New("not NAME=value, or a quote is left open")
	}
	if shellOnly.MatchString(strings.TrimPrefix(strings.TrimSpace(line), "export")) {
		return nil, errors.New("the file is not run by a shell, so give one NAME=value to a line, without $")
	}
	return values, nil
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
	duration, err := ParseDuration(s.Get(name))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return duration, nil
}

// ParseDuration reads a number of seconds, or a duration with its unit.
func ParseDuration(value string) (time.Duration, error) {
	spelled := value
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		spelled += "s"
	}
	duration, err := time.ParseDuration(spelled)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a length of time; give seconds (90) or a unit (15m, 2h)", value)
	}
	return duration, nil
}
