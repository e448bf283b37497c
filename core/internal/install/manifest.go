package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"multi-agent-mux/core/internal/base/statefile"
	"multi-agent-mux/core/internal/base/text"
)

const formatVersion = 1

// Manifest records an installation. It is meant to be committed, so nothing of one machine is written to it, and it is
// checked like any other input. An older one may have a path as its source, which the next install takes out.
type Manifest struct {
	Format  int    `json:"version"`
	Release string `json:"release"`
	Source
	// Files maps each installed path to its stamp.
	Files map[string]string `json:"files"`
	// Folders are the sharedFolders that an install had to make.
	Folders []string `json:"folders"`
}

// Installed reports whether there was a manifest.
func (m Manifest) Installed() bool { return m.Format != 0 }

// Records reports whether this is the manifest of release. Two builds with one version number are told apart by their
// commits, where both are known, and by their skills.
func (m Manifest) Records(release Release) bool {
	if m.Release != release.Version || m.Commit != "" && release.Commit != "" && m.Commit != release.Commit {
		return false
	}
	entries, err := skillEntries(release.Skills)
	for name, e := range entries {
		if m.Files[name] != e.stamp() {
			return false
		}
	}
	return err == nil
}

// ReadManifest gives the zero Manifest where MAM is not installed.
func ReadManifest(root string) (Manifest, error) {
	var manifest Manifest
	name := root + "/" + manifestFile
	content, err := text.ReadFile(name, text.MiB)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest, nil
	} else if err != nil {
		return manifest, err
	}
	if err := json.Unmarshal([]byte(content), &manifest); err != nil {
		return manifest, statefile.Damaged(name, err.Error())
	}
	if err := statefile.CheckVersion(name, manifest.Format, formatVersion); err != nil {
		return manifest, err
	}
	if stray, found := manifest.strayPath(); found {
		return manifest, statefile.Damaged(name, fmt.Sprintf("it lists %q, where MAM installs nothing", stray))
	}
	return manifest, nil
}

func (m Manifest) strayPath() (string, bool) {
	for name := range m.Files {
		if !isSkillPlace(name) {
			return name, true
		}
	}
	for _, folder := range m.Folders {
		if !slices.Contains(sharedFolders, folder) {
			return folder, true
		}
	}
	return "", false
}

// entry keeps one key to a line and escapes little: update.sh reads the source from it when there is no binary yet.
func (m Manifest) entry() (*entry, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(m)
	return &entry{data: out.Bytes(), mode: 0o666}, err
}
