package workspace

import "os"

// Leftovers lists the files of a loop or a reset that was killed. Whoever takes the loop lock next removes them.
func (r Root) Leftovers() (paths []string) {
	if _, held := r.LoopHolder(); held {
		return nil
	}
	for _, path := range []string{r.LoopLock().marker, r.freezeRecord()} {
		if _, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
