package teamfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"multi-agent-mux/core/internal/agent/kinds"
	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/registry"
	"multi-agent-mux/core/internal/session"
)

// parse refuses a file with all of its mistakes at once. Relative folders start from dir.
func parse(content, dir string) (file File, err error) {
	r := &reader{lines: strings.Split(content, "\n"), dir: dir}
	document, second, err := decode(r.lines)
	if err != nil {
		return file, syntaxError(r.lines, err)
	}
	if len(second.Content) > 0 && !isEmpty(second.Content[0]) {
		r.refuse(&second, "a second document begins here; remove the --- line")
	}
	version := new(formatVersion)
	for _, top := range document.Content {
		r.mapping("the file", top, []field{
			{"version", r.count(&version, 1)},
			{"agents", r.list(func(_ string, node *yaml.Node) {
				file.Agents = append(file.Agents, r.member(node, file))
			})},
			{"rules", r.texts(&file.Rules)},
			{"loop", func(key string, node *yaml.Node) { r.mapping(key, node, r.loopFields(&file.Loop)) }},
		})
	}
	return file, cmp.Or(statefile.CheckVersion(Name, *version, formatVersion), errors.Join(r.mistakes...))
}

func decode(lines []string) (document, second yaml.Node, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n")))
	if err = decoder.Decode(&document); err == nil {
		err = decoder.Decode(&second)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return document, second, err
}

// syntaxError finds the line at which err first arises. The library names none, or where the enclosing block began.
func syntaxError(lines []string, err error) error {
	line := sort.Search(len(lines), func(n int) bool {
		_, _, sofar := decode(lines[:n])
		return sofar != nil && sofar.Error() == err.Error()
	})
	cause := regexp.MustCompile(`^yaml: (line \d+: )?`).ReplaceAllString(err.Error(), "")
	return fmt.Errorf("%s, line %d: %s; line the keys up with plain spaces, and put a value that holds any of *:#[{ "+
		"in quotes", Name, line, cause)
}

func (r *reader) loopFields(into *Loop) (fields []field) {
	for _, option := range loop.OptionTable {
		if option.In&loop.TeamFile == 0 {
			continue
		}
		read := r.setting(into, option)
		if option.IsList() {
			read = r.list(read)
		}
		fields = append(fields, field{option.Key(), read})
	}
	return fields
}

func (r *reader) setting(into *Loop, option loop.Option) read {
	return func(key string, node *yaml.Node) {
		mistakes, value := len(r.mistakes), ""
		if r.text(&value)(key, node); len(r.mistakes) > mistakes {
			return
		}
		if into.Settings == nil {
			into.Settings = loop.Settings{}
		}
		if err := into.Add(option, key, value); err != nil {
			r.refuse(node, "%v", err)
		}
	}
}

// member reads an agent that comes after those of earlier.
func (r *reader) member(node *yaml.Node, earlier File) (m Member) {
	mistakes := len(r.mistakes)
	at := r.mapping("an agent", node, []field{
		{"name", r.text(&m.Name)},
		{"kind", r.kind(&m.Kind)},
		{"role", choice(r, &m.Role, registry.Roles...)},
		{"model", r.text(&m.Model)},
		{"effort", r.text(&m.Effort)},
		{"permissions", choice(r, &m.Permissions, registry.Levels...)},
		{"allow", r.texts(&m.Allow)},
		{"writable", r.folders(&m.Writable)},
		{"network", r.network(&m.Network)},
		{"command", r.text(&m.Command)},
		{"args", r.list(func(key string, node *yaml.Node) { m.Args = append(m.Args, r.scalar(key, node)) })},
		{"worktree", r.text(&m.Worktree)},
		{"focus", r.text(&m.Focus)},
		{"setup", r.text(&m.Setup)},
		{"fallback", r.fallback(&m.Fallback)},
	})
	if len(r.mistakes) > mistakes {
		return m // Further checks would only repeat those mistakes.
	}
	m.Name = cmp.Or(m.Name, defaultName(m.Role, m.Kind))
	m.Permissions = cmp.Or(m.Permissions, m.Role.DefaultPermissions())
	kind, _ := kinds.Named(m.Kind)
	if err := kind.CheckNetwork(m.Network, m.Permissions); err != nil && m.Kind != "" {
		r.refuse(at["network"], "%v", err)
	}
	r.checkFallback(m, at["fallback"])
	switch unfit := session.CheckName(m.Name); {
	case m.Kind == "":
		r.refuse(node, "this agent has no kind; add `kind:` with one of %s", strings.Join(kinds.Names(), ", "))
	case m.Role == "":
		r.refuse(node, "this agent has no role; add `role:` with planner, creator or reviewer")
	case unfit != nil:
		r.refuse(at["name"], "%v", unfit)
	case slices.ContainsFunc(earlier.Agents, func(other Member) bool { return other.Name == m.Name }):
		r.refuse(cmp.Or(at["name"], node), "an earlier agent is named %s too; give each its own `name:`", m.Name)
	case kind.Executable == "" && m.Command == "":
		r.refuse(node, "a %s agent needs `command:`, the command line that starts it", m.Kind)
	case m.Setup != "" && m.Setup != cmp.Or(earlier.Setup(m.Worktree), m.Setup):
		r.refuse(at["setup"], "an earlier agent gives the same worktree another setup; keep one")
	}
	return m
}

func (r *reader) kind(into *string) read {
	return func(key string, node *yaml.Node) {
		if kind, err := kinds.Named(node.Value); err == nil {
			*into = kind.Name
		} else {
			choice(r, into, kinds.Names()...)(key, node)
		}
	}
}

// network takes one word or a list of them.
func (r *reader) network(into *registry.Network) read {
	return func(key string, node *yaml.Node) {
		words := []string{""}
		if node.Kind == yaml.SequenceNode {
			r.texts(&words)(key, node)
		} else {
			r.text(&words[0])(key, node)
		}
		var err error
		if *into, err = registry.ParseNetwork(words...); err != nil {
			r.refuse(node, "%v", err)
		}
	}
}

func (r *reader) folders(into *[]string) read {
	return r.list(func(key string, node *yaml.Node) {
		var folder string
		r.text(&folder)(key, node)
		if rest, atHome := strings.CutPrefix(folder+"/", "~/"); atHome {
			folder = filepath.Join(os.Getenv("HOME"), rest)
		} else if strings.Contains(folder, "$") || strings.HasPrefix(folder, "~") {
			r.refuse(node, "no shell reads %s, so it would be taken as it is written; give a path, or start it with ~/",
				folder)
		} else if !filepath.IsAbs(folder) {
			folder = filepath.Join(r.dir, folder)
		}
		*into = append(*into, filepath.Clean(folder))
	})
}
