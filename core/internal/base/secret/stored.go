package secret

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"
)

// MaskFields returns a copy of a JSON-encodable value with its texts masked. The texts whose JSON keys match keep stay
// as they are, because programs rely on names and hashes. An object is masked under any key, since that key may
// be a name that the user has chosen.
func MaskFields[T any](value T, keep *regexp.Regexp) (T, error) {
	var masked T
	secrets := values()
	if len(secrets) == 0 {
		return value, nil
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return masked, err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return masked, err
	}
	if encoded, err = json.Marshal(maskTree(tree, false, secrets, keep)); err != nil {
		return masked, err
	}
	err = json.Unmarshal(encoded, &masked)
	return masked, err
}

func maskTree(node any, kept bool, secrets []string, keep *regexp.Regexp) any {
	switch node := node.(type) {
	case string:
		if !kept {
			return mask(node, secrets)
		}
	case []any:
		for i, item := range node {
			node[i] = maskTree(item, kept, secrets, keep)
		}
	case map[string]any:
		for key, field := range node {
			node[key] = maskTree(field, keep.MatchString(key), secrets, keep)
		}
	}
	return node
}

// MaskFile masks a file of any size in place.
func MaskFile(path string) error {
	secrets := values()
	if len(secrets) == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	masked, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = masked.Cleanup() }()
	const pieceSize = 1 << 20
	for source := bufio.NewReaderSize(file, pieceSize); ; {
		piece, err := source.Peek(pieceSize)
		if errors.Is(err, io.EOF) && len(piece) == 0 {
			return masked.CloseAtomicallyReplace()
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// A piece ends with a line where it can, so that no secret is split.
		if end := bytes.LastIndexByte(piece, '\n'); end >= 0 && len(piece) == pieceSize {
			piece = piece[:end+1]
		}
		if _, err := masked.WriteString(mask(string(piece), secrets)); err != nil {
			return err
		}
		_, _ = source.Discard(len(piece))
	}
}
