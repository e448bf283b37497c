package install

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"multi-agent-mux/core/internal/base/text"
)

// Source is where a release came from, and where an update looks for the next.
type Source struct {
	// Location is a checkout, a package, a folder of packages or a git URL.
	Location string `json:"source"`
	// Upstream is the checkout's own git remote, for a machine that does not have Location.
	Upstream string `json:"upstream,omitempty"`
	// Commit lets a clone get the very release whose skills it holds.
	Commit string `json:"commit,omitempty"`
	// Pin is the tag, branch, commit or version that the user has asked for. Later updates keep to it.
	Pin string `json:"pin,omitempty"`
}

// ReadSource reads the lines that fetch.sh leaves beside a binary. A file keeps credentials off command lines.
func ReadSource(name string) (Source, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return Source{}, err
	}
	lines := strings.Split(string(data), "\n")
	if len(lines) < 4 {
		return Source{}, fmt.Errorf("%s does not describe a source; install with deploy/install.sh", name)
	}
	return Source{lines[0], lines[1], lines[2], lines[3]}, nil
}

// Available is where this machine can look for a release.
func (s Source) Available() string {
	if _, err := os.Stat(s.Location); err != nil && filepath.IsAbs(s.Location) {
		return cmp.Or(s.Upstream, s.Location)
	}
	return s.Location
}

// FetchCommand leaves a release's binary in folder as mam, and its source as source. The release is the newest, unless
// from has a pin, or release and from's commit name one. It runs the embedded fetch.sh, since the installed one may be
// edited or broken.
func FetchCommand(skills fs.FS, from Source, release, folder string) ([]string, error) {
	var script strings.Builder
	for _, name := range []string{"lib.sh", skillPrefix + "update/scripts/fetch.sh"} {
		data, err := fs.ReadFile(skills, name)
		if err != nil {
			return nil, err
		}
		script.Write(data)
	}
	script.WriteString(`set -e -o pipefail; mam_fetch "$@"`)
	return []string{"bash", "-c", script.String(), "mam", from.Location, folder, from.Pin, release, from.Commit}, nil
}

// Public is the source without the credentials in its URLs.
func (s Source) Public() Source {
	s.Location, s.Upstream = withoutCredentials(s.Location), withoutCredentials(s.Upstream)
	return s
}

// shared is the source as a manifest may hold it: the first of its addresses that a teammate can use too, if any.
func (s Source) shared() Source {
	shared := Source{Commit: s.Commit, Pin: s.Pin}
	for _, address := range []string{s.Location, s.Upstream} {
		if shared.Location == "" && isShared(address) {
			shared.Location = withoutCredentials(address)
		}
	}
	return shared
}

// remoteAddress matches a URL, and git's short form HOST:PATH.
var remoteAddress = text.Pattern(`^[^/]+:`)

// isShared takes a file URL outside the user's home for a drive that the team has in common.
func isShared(address string) bool {
	if path, isFile := strings.CutPrefix(address, "file://"); isFile {
		return !strings.HasPrefix(realPath(path)+"/", realPath(filepath.Join("/", os.Getenv("HOME")))+"/")
	}
	return remoteAddress().MatchString(address)
}

// net/url would reject a password that git accepts, and so leave it in.
var urlParts = text.Pattern(`^([A-Za-z][A-Za-z0-9+.-]*://)(?:([^/]*)@)?([^?#]*)`)

// withoutCredentials drops what may be a secret. Over ssh the user name is part of the address; elsewhere it is often a
// token.
func withoutCredentials(location string) string {
	parts := urlParts().FindStringSubmatch(location)
	if parts == nil || parts[1] == "file://" {
		return location
	}
	scheme, account, address := parts[1], parts[2], parts[3]
	if user, _, _ := strings.Cut(account, ":"); user != "" && strings.Contains(scheme, "ssh") {
		return scheme + user + "@" + address
	}
	return scheme + address
}
