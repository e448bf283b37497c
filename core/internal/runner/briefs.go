package runner

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/loop"
)

//go:embed briefs
var builtInBriefs embed.FS

// frame follows every brief. It cannot be overridden, because it explains the tags that the parser relies on.
const frame = "frame.tmpl"

// briefLimit leaves room for four reports of the largest size.
const briefLimit = 64 * text.MiB

var (
	briefFunctions  = template.FuncMap{"quote": text.CodeBlock}
	errBriefTooLong = fmt.Errorf("the brief is over the limit of %s", text.Size(briefLimit))
)

// briefs are the templates of one run.
type briefs struct {
	templates *template.Template
	// overrides holds the user's own briefs, by name.
	overrides map[string]string
}

// loadBriefs reads the built-in briefs, and then those in dir in their place.
func loadBriefs(dir string) (briefs, error) {
	templates, err := template.New("").Funcs(briefFunctions).ParseFS(builtInBriefs, "briefs/*")
	if err != nil {
		return briefs{}, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return briefs{}, err
	}
	loaded := briefs{templates, map[string]string{}}
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if filepath.Ext(name) != ".md" || name == "readme.md" || name[0] == '.' {
			continue
		}
		if err := loaded.override(name, filepath.Join(dir, entry.Name())); err != nil {
			return briefs{}, fmt.Errorf("the brief override .agents/mam/briefs/%s: %w; correct or remove it",
				entry.Name(), err)
		}
	}
	return loaded, nil
}

func (b briefs) override(name, path string) error {
	if b.templates.Lookup(name) == nil {
		known, _ := fs.Glob(builtInBriefs, "briefs/*.md")
		return fmt.Errorf("it is none of %s", strings.ReplaceAll(strings.Join(known, ", "), "briefs/", ""))
	}
	content, err := text.ReadUserFile(path, text.MiB)
	if err != nil {
		return err
	}
	if strings.TrimSpace(content) == "" {
		return errors.New("it is empty")
	}
	if _, err := b.templates.New(name).Parse(content); err != nil {
		return err
	}
	b.overrides[name] = content
	// An override may redefine a part that other briefs use, so all of them are tried.
	all, _ := fs.Glob(builtInBriefs, "briefs/*")
	for _, file := range all {
		if err := tryEveryBranch(b.templates, filepath.Base(file)); err != nil {
			return err
		}
	}
	return nil
}

// briefText refuses to grow past briefLimit.
type briefText struct{ strings.Builder }

func (b *briefText) Write(more []byte) (int, error) {
	if b.Len()+len(more) > briefLimit {
		return 0, errBriefTooLong
	}
	return b.Builder.Write(more)
}

func (b briefs) render(step loop.Step, known facts) (string, error) {
	var parts []string
	for _, name := range []string{string(step) + ".md", frame} {
		var part briefText
		if err := b.templates.ExecuteTemplate(&part, name, known); err != nil {
			return "", fmt.Errorf("cannot write the %s brief: %w", step, err)
		}
		parts = append(parts, strings.TrimSpace(part.String()))
	}
	return strings.Join(parts, "\n\n"), nil
}
