package teamfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
)

// Setting is one thing that the file asks for, as a person is shown it.
type Setting struct{ Key, Value string }

type settings []Setting

// add spells out a value that could hide part of itself on a terminal, or pass for another.
func (s *settings) add(key string, values ...string) {
	for _, value := range values {
		if strings.HasPrefix(value, `"`) ||
			strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }) {
			value = strconv.Quote(value)
		}
		if value != "" {
			*s = append(*s, Setting{key, value})
		}
	}
}

// settings lists what the file sets, each under the name of the loop's flag.
func (l Loop) settings() []Setting {
	var s settings
	for _, option := range loop.OptionTable {
		s.add(option.Name, l.Settings[option.Name]...)
	}
	return s
}

func (m Member) settings() []Setting {
	var s settings
	s.add("permissions", string(m.Permissions))
	s.add("model", m.Model)
	s.add("effort", m.Effort)
	s.add("command", m.Command)
	s.add("args", text.ShellCommand(m.Args...))
	s.add("allow", m.Allow...)
	s.add("writable", m.Writable...)
	s.add("network", m.Network.String())
	s.add("worktree", m.Worktree)
	s.add("setup", m.Setup)
	s.add("focus", m.Focus)
	s.add("fallback", m.Fallback.String())
	s.add("fallback command", m.Fallback.Command)
	return s
}

// section is the settings of one member, or of the loop.
type section struct {
	title    string
	settings []Setting
}

func (f File) sections() (all []section) {
	for _, m := range f.Agents {
		all = append(all, section{fmt.Sprintf("%s (%s, %s)", m.Name, m.Role, m.Kind), m.settings()})
	}
	var rules settings
	if rules.add("rules", f.Rules...); len(rules) > 0 {
		all = append(all, section{"every brief", rules})
	}
	if set := f.Loop.settings(); len(set) > 0 {
		all = append(all, section{"the loop", set})
	}
	return all
}

// compare lists all that now grants. A + marks what before did not, and a - what only before did.
func compare(before, now File) string {
	var lines []string
	line := func(mark, content string) { lines = append(lines, mark+" "+content) }
	old := before.sections()
	show := func(mark, title string, had, has []Setting) {
		line(mark, title)
		for _, s := range had {
			if !slices.Contains(has, s) {
				line("-", fmt.Sprintf("  %s: %s", s.Key, s.Value))
			}
		}
		for _, s := range has {
			line(map[bool]string{true: " ", false: "+"}[slices.Contains(had, s)],
				fmt.Sprintf("  %s: %s", s.Key, s.Value))
		}
	}
	for _, s := range now.sections() {
		if i := slices.IndexFunc(old, func(o section) bool { return o.title == s.title }); i >= 0 {
			show(" ", s.title, old[i].settings, s.settings)
			old = slices.Delete(old, i, i+1)
		} else {
			show("+", s.title, nil, s.settings)
		}
	}
	for _, s := range old {
		show("-", s.title, s.settings, nil)
	}
	return strings.Join(lines, "\n")
}
