package install

import (
	"maps"
	"slices"
)

// Condition is an installation beside its manifest.
type Condition struct {
	Manifest
	Missing, Edited []string
	// Unfinished is set while an install is under way, and after one was killed.
	Unfinished bool
}

// Inspect changes nothing.
func Inspect(root string) (c Condition, err error) {
	t, err := openTree(root)
	if err != nil {
		return c, err
	}
	defer t.Close()
	if c.Manifest, err = ReadManifest(root); err != nil {
		return c, err
	}
	c.Unfinished = t.exists(journalFile)
	if !t.exists(Binary) {
		c.Missing = []string{Binary}
	}
	for _, name := range slices.Sorted(maps.Keys(t.reachable(c.Files))) {
		switch found, err := t.read(name); {
		case err != nil:
			return c, err
		case found == nil:
			c.Missing = append(c.Missing, name)
		case found.stamp() != c.Files[name]:
			c.Edited = append(c.Edited, name)
		}
	}
	return c, nil
}
