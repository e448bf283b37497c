// Package portability rejects, in every shell script of the project, what macOS's bash 3.2 or its BSD tools lack.
// A line that deals with the difference itself ends in a comment that starts with "portable:".
package portability

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gotest.tools/v3/assert"
)

// command matches where a command's name can stand, and options what may lie between it and a flag.
const (
	command = `(?:^|[;&|({!]|\b(?:then|do|else|if|while|until|exec|xargs|command|sudo))\s*(?:\w+=\S* +)*`
	options = `\b[^|;&]* `
)

var rules = []struct{ lacks, pattern, example string }{
	{"associative arrays, namerefs and case attributes", `\b(declare|local|typeset) +-\w*[Anlug]`, `local -A seen`},
	{"mapfile and coproc", command + `(mapfile|readarray|coproc)\b`, `mapfile -t lines <file`},
	{"case conversion and transformations", `\$\{[\w@*]+(\[[^]]*\])?(\^|,|@[A-Za-z])`, `echo "${name,,}"`},
	{"negative subscripts and lengths", `\$\{\w+(\[-\d|:[^}:-]*:-\d)`, `echo "${list[-1]}"`},
	{"|&, &>> and case fall-through", `\|& |&>>|;;?&(\s|$)`, `make |& tee log`},
	{"descriptors in variables", `(^|\s)\{\w+\}[<>]`, `exec {fd}<file`},
	{"test -v", `(\[|\btest) +(! +)?-v `, `[[ -v name ]]`},
	{"wait -n", command + `wait +-[nfp]`, `wait -n`},
	{
		"read -N, -i and fractions of a second", command + `read` + options + `(-\w*[Ni]\b|-t *\d*\.\d)`,
		`read -r -t 0.1 line`,
	},
	{"newer shell options", `\b(globstar|lastpipe|inherit_errexit)\b`, `shopt -s globstar`},
	{"newer variables", `\$\{?(BASHPID|EPOCHSECONDS|EPOCHREALTIME|SRANDOM)\b`, `echo "$BASHPID"`},
	{"printf's time format and \\u", `%\([^)]*\)T|\$'[^']*\\[uU][0-9A-Fa-f]`, `printf '%(%F)T'`},
	{"padded or stepped brace ranges", `\{0\d+\.\.|\{\w+\.\.\w+\.\.`, `echo {01..10}`},
	{"source from a process substitution", command + `(source|\.) +<\(`, `. <(settings)`},
	{
		"an empty array under set -u; write ${a[@]+\"${a[@]}\"}", `(^|[^+]|[^]]\+)"\$\{[a-z_]\w*\[@\]\}"`,
		`run "${flags[@]}"`,
	},
	{
		"this program", command +
			`(flock|timeout|setsid|realpath|tac|nproc|sha256sum|md5sum|stdbuf|shuf|getent|pidof)( |;|\)|$)`,
		`x=$(realpath .)`,
	},
	{"sed -i, -r and -z", command + `sed` + `( +-\w+)* +-\w*[irz]`, `sed -i s/a/b/ file`},
	{"GNU escapes in sed", command + `sed` + options + `['"][^'"]*\\[+?|sSwWb]`, `sed 's/\s\+//'`},
	{"grep -P", command + `grep` + `( +-\w+)* +-\w*P`, `grep -oP 'a\Kb'`},
	{"readlink -f", command + `readlink +-\w*[fem]`, `readlink -f "$0"`},
	{"stat -c and date -d or %N", command + `(stat` + options + `-c|date` + options + `(-d|\S*%N))`, `date +%s%N`},
	{"find -printf", command + `find` + options + `-(printf|regextype)`, `find . -printf %p`},
	{
		"cp or mv -T and -t, mktemp -p, xargs -d, base64 -w",
		command + `((cp|mv|ln) +-\w*[Tt]|mktemp` + options + `-p|xargs` + options + `-d|base64 +-w)`, `mv -T a b`,
	},
	{"head with a negative count", command + `head +-[nc] *-\d`, `head -n -1 file`},
	{
		"long options", command +
			`(cp|mv|rm|ln|mkdir|mktemp|sed|head|tail|cut|tr|wc|date|stat|chmod|ps)( +-\w+)* +--\w`, `rm --force file`,
	},
	{"/proc", `/proc/`, `cat /proc/1/stat`},
}

var compiled = func() (all []*regexp.Regexp) {
	for _, rule := range rules {
		all = append(all, regexp.MustCompile(rule.pattern))
	}
	return all
}()

// lacking names what the line needs that macOS does not have.
func lacking(line string) (found []string) {
	line = strings.TrimSpace(line)
	if strings.HasPrefix(line, "#") || strings.Contains(line, "# portable:") {
		return nil
	}
	for i, pattern := range compiled {
		if pattern.MatchString(line) {
			found = append(found, rules[i].lacks)
		}
	}
	return found
}

func TestEachRuleCatchesItsExample(t *testing.T) {
	for _, rule := range rules {
		assert.Check(t, slices.Contains(lacking(rule.example), rule.lacks), rule.example)
	}
	for _, line := range []string{
		`run ${flags[@]+"${flags[@]}"}`, `mam loop wait --timeout 5`, `sed -n 's/a-i/b/p'`, `echo "${a:-1}"`,
	} {
		assert.Check(t, lacking(line) == nil, line)
	}
}

var shellHeader = regexp.MustCompile(`\A(#!.*\b(ba)?sh\b|# shellcheck shell=)`)

func TestScriptsNeedNothingThatMacOSLacks(t *testing.T) {
	project, checked := os.DirFS("../.."), 0
	assert.NilError(t, fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if slices.Contains([]string{".git", ".cache", ".mam", "bin", "dist"}, name) && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		script, err := fs.ReadFile(project, name)
		// Bubblewrap is for Linux alone, so the shell that starts it never runs on macOS.
		if name != "core/internal/agent/sandbox/shell.sh" && (path.Ext(name) == ".sh" || shellHeader.Match(script)) {
			checked++
			for i, line := range bytes.Split(script, []byte("\n")) {
				for _, what := range lacking(string(line)) {
					t.Errorf("%s:%d: macOS lacks %s\n%s", name, i+1, what, line)
				}
			}
		}
		return err
	}))
	assert.Assert(t, checked > 10, "found only %d scripts", checked)
}
