package workspace

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-envparse"

	"multi-agent-mux/core/internal/base/text"
)

const envFileLimit = text.MiB

var (
	mentionsSetting = text.Pattern(`(?i)^ *([^# ][^#]* )?MAM_\w+ *=`)
	// wholeValue is one setting and its comment. In any other line the library would silently drop quotes from the
	// middle of a value, cut the value at a "#", or take a second setting for part of the first.
	wholeValue = text.Pattern(
		`(?i)^( *(?:export +)?MAM_\w+ *= *(?:'[^']*'|"(?:\\.|[^"\\])*"|[^'"#]*))( +#.*)? *$`)
)

// parseEnvFile names the line of a mistake, and never quotes it, since it may hold a secret.
func parseEnvFile(content string) (map[string]string, error) {
	if content == "" { // Most repositories have no such file, and every command would pay for compiling the patterns.
		return map[string]string{}, nil
	}
	lines := strings.Split(strings.ReplaceAll(content, "\t", " "), "\n")
	var misread error
	for i, line := range lines {
		if found := wholeValue().FindStringSubmatch(line); found != nil {
			lines[i] = found[1] // Before a comment, the library would cut a last letter that is not ASCII.
		} else if misread == nil && mentionsSetting().MatchString(line) {
			misread = fmt.Errorf("line %d: the file is not run by a shell, so give one NAME='value' to a line, "+
				"with the whole value in quotes", i+1)
		}
	}
	values, err := envparse.Parse(strings.NewReader(strings.Join(lines, "\n")))
	if mistake, ok := errors.AsType[*envparse.ParseError](err); ok {
		return nil, fmt.Errorf("line %d: not NAME=value, or a quote is left open (%w)", mistake.Line, mistake.Err)
	}
	settings := map[string]string{}
	// A name in capitals comes last, and so wins over the same name in small letters.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(values))) {
		settings[strings.ToUpper(name)] = values[name]
	}
	return settings, misread
}
