package teamfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/base/fault"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
	"multi-agent-mux/core/internal/workspace"
)

// rulesLimit is for all the files together, since every brief carries them.
const rulesLimit = 256 * text.KiB

// ReadRules reads the files under `rules:` as they are now.
func (f File) ReadRules(root workspace.Root) (rules []loop.Rule, err error) {
	size := 0
	for _, name := range f.Rules {
		content, err := readRule(root, name)
		if size += len(content); err == nil && size > rulesLimit {
			err = fmt.Errorf("with it, the rules are over their limit of %s", text.Size(rulesLimit))
		}
		if err != nil {
			return nil, fault.Refused.Errorf("the rules file %s cannot be used: %w; mend it, or take it out of %s",
				name, err, Name)
		}
		rules = append(rules, loop.Rule{Path: name, Text: content})
	}
	return rules, nil
}

func readRule(root workspace.Root, name string) (string, error) {
	path := name
	if rest, atHome := strings.CutPrefix(name, "~/"); atHome {
		path = filepath.Join(os.Getenv("HOME"), rest)
	} else if !filepath.IsAbs(name) {
		path = filepath.Join(root.Dir, name)
	}
	// The user trusted a file of the repository. A link in its place could send any of their files to a vendor.
	if target, err := filepath.EvalSymlinks(path); err == nil && strings.HasPrefix(path, root.Dir+"/") &&
		!strings.HasPrefix(target, root.Dir+"/") {
		return "", fmt.Errorf("it is a link to %s, outside the repository; name that file itself", target)
	}
	return text.ReadUserFile(path, rulesLimit)
}

// Focus says what each member is to attend to most, by name. It is nil if the file gives no focus.
func (f File) Focus() (focus map[string]string) {
	for _, m := range f.Agents {
		if m.Focus != "" && focus == nil {
			focus = map[string]string{}
		}
		if m.Focus != "" {
			focus[m.Name] = m.Focus
		}
	}
	return focus
}
