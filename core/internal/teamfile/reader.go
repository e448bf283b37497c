package teamfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xrash/smetrics"
	"go.yaml.in/yaml/v3"
)

// reader walks the YAML tree itself, because decoding into a struct knows neither a value's line nor the right word.
type reader struct {
	lines    []string
	dir      string
	mistakes []error
	// values and bytes count what has been read. What an alias stands for counts each time that it is used.
	values, bytes int
	// letters holds the lines that have been split into characters.
	letters map[int][]rune
}

// read takes the value of a key.
type read func(key string, node *yaml.Node)

type field struct {
	key  string
	read read
}

func (r *reader) refuse(node *yaml.Node, format string, args ...any) {
	r.mistakes = append(r.mistakes, fmt.Errorf("%s, line %d: %s", Name, node.Line, fmt.Sprintf(format, args...)))
}

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }
func isEmpty(node *yaml.Node) bool        { return node.ShortTag() == "!!null" }

// pick finds a word in any letter case, with - for _ or the other way round. Failing that it names the nearest.
func (r *reader) pick(what string, node *yaml.Node, words []string) int {
	plain := func(word string) string { return strings.ReplaceAll(strings.ToLower(word), "-", "_") }
	likeness := func(word string) float64 { return smetrics.JaroWinkler(plain(word), plain(node.Value), 0.7, 4) }
	nearest := slices.MaxFunc(words, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
	switch {
	case plain(nearest) == plain(node.Value):
		return slices.Index(words, nearest)
	case likeness(nearest) > 0.75:
		r.refuse(node, "unknown %s %q; did you mean %s?", what, node.Value, nearest)
	default:
		r.refuse(node, "unknown %s %q; here it is one of %s", what, node.Value, strings.Join(words, ", "))
	}
	return -1
}

// mapping reads each key that is there, and returns where it is.
func (r *reader) mapping(what string, node *yaml.Node, fields []field) map[string]*yaml.Node {
	var keys []string
	for _, f := range fields {
		keys = append(keys, f.key)
	}
	if node.Kind != yaml.MappingNode {
		if !isEmpty(node) {
			r.refuse(node, "%s must be `key: value` lines, with keys from %s", what, strings.Join(keys, ", "))
		}
		return nil
	}
	at := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		if !r.admit(pair[0]) || !r.admit(pair[1]) {
			break
		}
		switch i := r.pick("key", pair[0], keys); {
		case i < 0:
		case at[keys[i]] != nil:
			r.refuse(pair[0], "%s is given on line %d already; keep one", keys[i], at[keys[i]].Line)
		default:
			at[keys[i]] = pair[0]
			fields[i].read(keys[i], resolved(pair[1]))
		}
	}
	return at
}

func (r *reader) list(item read) read {
	return func(key string, node *yaml.Node) {
		if node.Kind != yaml.SequenceNode && !isEmpty(node) {
			r.refuse(node, "%s must be a list; put each item on a line of its own, after a dash and a space", key)
			return
		}
		for _, each := range node.Content {
			if r.admit(each) {
				item(key, resolved(each))
			}
		}
	}
}

// scalar is a value as it is written, also where YAML would see a number or a boolean.
func (r *reader) scalar(key string, node *yaml.Node) string {
	switch {
	case node.Kind != yaml.ScalarNode:
		r.refuse(node, "%s must be text here, not a list or keys; put it in quotes if it holds [, { or a colon", key)
	case r.tagged(node):
		r.refuse(node, "YAML drops a ! at the start of a value; put the value of %s in quotes", key)
	case isEmpty(node):
		r.refuse(node, "%s has no value; give one, or remove the line", key)
	}
	return node.Value
}

// tagged looks at the source, since the tree keeps no trace of the ! in `verify: ! grep TODO x`.
func (r *reader) tagged(node *yaml.Node) bool {
	if r.letters == nil {
		r.letters = map[int][]rune{}
	}
	if r.letters[node.Line] == nil {
		r.letters[node.Line] = []rune(r.lines[min(node.Line, len(r.lines))-1])
	}
	line := r.letters[node.Line]
	return node.Column <= len(line) && line[node.Column-1] == '!'
}

func (r *reader) text(into *string) read {
	return func(key string, node *yaml.Node) {
		mistakes := len(r.mistakes)
		if *into = strings.TrimSpace(r.scalar(key, node)); *into == "" && len(r.mistakes) == mistakes {
			r.refuse(node, "%s is empty; give a value, or remove the line", key)
		}
	}
}

func (r *reader) texts(into *[]string) read {
	return r.list(func(key string, node *yaml.Node) {
		*into = append(*into, "")
		r.text(&(*into)[len(*into)-1])(key, node)
	})
}

func choice[T ~string](r *reader, into *T, choices ...T) read {
	return func(key string, node *yaml.Node) {
		var words []string
		for _, word := range choices {
			words = append(words, string(word))
		}
		if i := r.pick(key, node, words); i >= 0 {
			*into = choices[i]
		}
	}
}

func (r *reader) count(into **int, least int) read {
	return func(key string, node *yaml.Node) {
		if n, err := strconv.Atoi(strings.ReplaceAll(node.Value, "_", "")); err != nil || n < least {
			r.refuse(node, "%s must be a whole number from %d up, not %q", key, least, node.Value)
		} else {
			*into = &n
		}
	}
}
