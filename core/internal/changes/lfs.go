package changes

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"multi-agent-mux/core/internal/base/text"
)

// A file that Git LFS manages is in git as a pointer: a few lines that give the hash of its content.
const maxLFSPointer = 1024

var lfsPointer = text.Pattern(`^version https://git-lfs\S*\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n`)

// withLFSText returns two snapshots in which the changed LFS pointers have given way to the text that they stand for.
// A file keeps its pointers if its new content is binary, is large, or is not on this machine.
func (r *Repo) withLFSText(ctx context.Context, from, to string) (shownFrom, shownTo string, err error) {
	edits, err := r.editsBetween(ctx, from, to)
	if err != nil {
		return "", "", err
	}
	pointers, _, err := r.storeGit().readBlobs(ctx, blobsOf(edits), maxLFSPointer)
	if err != nil {
		return "", "", err
	}
	before, after := map[string]version{}, map[string]version{}
	for _, e := range edits {
		newText, found := r.lfsText(e.Path, pointers[e.After.ID])
		if !found {
			continue
		}
		if after[e.Path], err = r.writeVersion(ctx, e.After.Mode, newText); err != nil {
			return "", "", err
		}
		if oldText, found := r.lfsText(e.Path, pointers[e.Before.ID]); found {
			if before[e.Path], err = r.writeVersion(ctx, e.Before.Mode, oldText); err != nil {
				return "", "", err
			}
		}
	}
	if shownFrom, err = r.withVersions(ctx, from, before); err != nil {
		return "", "", err
	}
	shownTo, err = r.withVersions(ctx, to, after)
	return shownFrom, shownTo, err
}

// lfsText looks for what a pointer stands for, in the working tree and in the storage of Git LFS.
func (r *Repo) lfsText(path, pointer string) (content string, found bool) {
	match := lfsPointer().FindStringSubmatch(pointer)
	if match == nil {
		return "", false
	}
	hash := match[1]
	stored := filepath.Join(r.commonDir, "lfs", "objects", hash[:2], hash[2:4], hash)
	for _, file := range []string{filepath.Join(r.top, path), stored} {
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxTextFile {
			continue
		}
		if data, err := os.ReadFile(file); err == nil && fmt.Sprintf("%x", sha256.Sum256(data)) == hash {
			return string(data), isText(string(data))
		}
	}
	return "", false
}
