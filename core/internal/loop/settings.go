package loop

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"multi-agent-mux/core/internal/base/text"
)

// Place is where an option can be given, besides as a flag of `mam loop`. Places combine with |.
type Place int

// The places.
const (
	// TeamFile is the `loop` section of the team file, where the name has _ for -.
	TeamFile Place = 1 << iota
	// Review is the flags of `mam review`.
	Review
	// ShellLoop is the flags of the shell loop.
	ShellLoop
)

// Option is a row of OptionTable.
type Option struct {
	// Name is the flag, without its dashes.
	Name, Alias string
	Help        string
	// Default is the value where none is given. Otherwise says in words what holds where there is no default.
	Default, Otherwise string
	// Least is the smallest number that is allowed. For a length of time, 1 means more than zero.
	Least int64
	In    Place
	// Fixed marks an option that a resume cannot change.
	Fixed bool
	// Field points at the option's field, whose type says how a value is read.
	Field func(*Options) any
}

// Key is the option's name in the team file.
func (o Option) Key() string { return strings.ReplaceAll(o.Name, "-", "_") }

// IsSwitch reports whether the option is on or off, and so takes no value as a flag.
func (o Option) IsSwitch() bool {
	_, is := o.Field(&Options{}).(*bool)
	return is
}

// IsList reports whether the option may be given several times. Each value adds to the earlier ones.
func (o Option) IsList() bool {
	_, is := o.Field(&Options{}).(*[]string)
	return is
}

// set reads a value into options, and returns it in its one standard spelling.
func (o Option) set(options *Options, name, value string) (standard string, err error) {
	var number int64
	switch field := o.Field(options).(type) {
	case *string:
		*field = value
		return value, nil
	case *[]string:
		if !slices.Contains(*field, value) {
			*field = append(slices.Clone(*field), value)
		}
		return value, nil
	case *bool:
		if *field, err = strconv.ParseBool(value); err != nil {
			err = fmt.Errorf("%s must be true or false, not %q", name, value)
		}
		return strconv.FormatBool(*field), err
	case *time.Duration:
		if *field, err = text.ParseDuration(value); err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		} else if int64(*field) < o.Least {
			err = fmt.Errorf("%s must be more than 0", name)
		}
		return field.String(), err
	case *int:
		number, err = o.wholeNumber(name, value)
		*field = int(number)
	case **int:
		number, err = o.wholeNumber(name, value)
		*field = new(int(number))
	case *int64:
		number, err = o.wholeNumber(name, value)
		*field = number
	}
	return strconv.FormatInt(number, 10), err
}

func (o Option) wholeNumber(name, value string) (int64, error) {
	number, err := strconv.ParseInt(strings.ReplaceAll(value, "_", ""), 10, 64)
	if err != nil || number < o.Least {
		return 0, fmt.Errorf("%s must be a whole number from %d up, not %q", name, o.Least, value)
	}
	return number, nil
}

// Settings are the options that a command line or a team file gives, by name. Equal settings are spelled alike, so
// that rewriting 60 as 1m asks for no new trust.
type Settings map[string][]string

// Add checks a value and keeps it. Its error calls the option by name, as the user spelled it.
func (s Settings) Add(option Option, name, value string) error {
	standard, err := option.set(&Options{}, name, value)
	if err == nil {
		s[option.Name] = append(s[option.Name], standard)
	}
	return err
}

// Over returns options with the settings in force.
func (s Settings) Over(options Options) Options {
	for _, option := range OptionTable {
		for _, value := range s[option.Name] {
			_, _ = option.set(&options, option.Name, value) // Add has checked it.
		}
	}
	return options
}

// Amend is Over for a resume. The command that began the run may be given again, but not turn it into another run.
func (s Settings) Amend(options Options) (Options, error) {
	amended := s.Over(options)
	for _, option := range OptionTable {
		if option.Fixed && !reflect.DeepEqual(option.Field(&options), option.Field(&amended)) {
			return options, fmt.Errorf("--resume cannot change the %s option; leave it out, or start a new run",
				option.Name)
		}
	}
	return amended, nil
}
