package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/install"
	"multi-agent-mux/core/internal/workspace"
)

// An update builds and runs code from the source that the manifest names. The manifest is a file of the repository,
// which a pull or an agent may change, and it holds no path of this machine. So the source that the user last chose
// is kept in the user's own state too.

const (
	chosenSourceVersion = 1
	// fromManifestVariable tells a mam that it was fetched as the very release that the manifest records.
	fromManifestVariable = "MAM_FROM_MANIFEST"
)

// chosenSource is the user's record of an install into one root. update.sh reads it where there is no binary.
type chosenSource struct {
	Version int    `json:"version"`
	Release string `json:"release"`
	install.Source
	// Inherited marks a path that was moved here from an older manifest, so that the user has not agreed to it yet.
	Inherited bool `json:"inherited,omitempty"`
	// Binary is the stamp of the binary that was installed.
	Binary string `json:"binary"`
}

func chosenSourceFile(root workspace.Root) string { return root.UserState("sources", ".json") }

// readChosenSource gives the zero value if the file cannot be read, and MAM then asks.
func readChosenSource(path string) (chosen chosenSource) {
	if statefile.ReadJSON(path, chosenSourceVersion, &chosen) != nil {
		return chosenSource{}
	}
	return chosen
}

// rememberInstall records an install from source over the manifest before. If it cannot, the next update only asks.
func rememberInstall(root workspace.Root, release install.Release, source install.Source, before install.Manifest) {
	path := chosenSourceFile(root)
	chosen := readChosenSource(path)
	switch {
	case source.Location != "":
		chosen.Source, chosen.Inherited = source.Public(), false
	case chosen.Location == "" && filepath.IsAbs(before.Location):
		chosen.Source, chosen.Inherited = before.Source, true
	}
	chosen.Version, chosen.Release = chosenSourceVersion, release.Version
	chosen.Binary = install.BinaryStamp(release.Executable)
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = statefile.WriteJSON(path, chosen)
	}
}

// installedByUser reports whether the user has installed a binary with this stamp. Any root counts, since a repository
// may have been moved or copied.
func installedByUser(root workspace.Root, stamp string) bool {
	folder := filepath.Dir(chosenSourceFile(root))
	records, _ := os.ReadDir(folder)
	return slices.ContainsFunc(records, func(record os.DirEntry) bool {
		return readChosenSource(filepath.Join(folder, record.Name())).Binary == stamp
	})
}

// agreeOnSources returns where to look for a release, the best place first. It asks the user, unless these are the
// places that they chose.
func agreeOnSources(ctx context.Context, root workspace.Root, user User, installed install.Manifest) ([]string, error) {
	chosen := readChosenSource(chosenSourceFile(root))
	if !slices.Contains([]string{"", chosen.Location, chosen.Upstream}, installed.Location) {
		chosen = chosenSource{Source: installed.Source, Inherited: true}
	}
	source := chosen.Available()
	if source == "" {
		return nil, errors.New("no source is recorded; give a package or a git URL with --from")
	}
	if chosen.Inherited {
		question := fmt.Sprintf("The manifest names %q, which you have not installed from here. Run its code?", source)
		return []string{source}, user.Confirm(ctx, question, text.ShellCommand("--from", source))
	}
	if chosen.Upstream != "" && chosen.Upstream != source {
		return []string{source, chosen.Upstream}, nil
	}
	return []string{source}, nil
}
