package install

import (
	"io/fs"
	"maps"
)

// Unmodified lists the manifest, and the installed files that are exactly what an install of skills writes.
// It does not go by the manifest's stamps, because a change that edits a skill can edit its stamp too.
func Unmodified(root string, skills fs.FS) []string {
	manifest, err := ReadManifest(root)
	if err != nil || !manifest.Installed() {
		return nil
	}
	t, err := openTree(root)
	if err != nil {
		return nil
	}
	defer t.Close()
	entries, _ := skillEntries(skills)
	links, _ := t.linkEntries(skills)
	maps.Copy(entries, links)
	names := []string{manifestFile}
	for name, written := range entries {
		if found, err := t.read(name); err == nil && found != nil && found.stamp() == written.stamp() {
			names = append(names, name)
		}
	}
	return names
}
