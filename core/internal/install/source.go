package install

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Source is where a release came from, and where an update looks for the next.
type Source struct {
	// Location is a checkout, a package, a folder of packages or a git URL.
	Location string `json:"source"`
	// Upstream is the checkout's own git remote, for a machine that does not have Location.
	Upstream string `json:"upstream,omitempty"`
	// Commit lets a clone get the very release whose skills it holds.
	Commit string `json:"commit,omitempty"`
}

// ReadSource reads the three lines that fetch.sh leaves beside a binary. A file keeps credentials off command lines.
func ReadSource(name string) (Source, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return Source{}, err
	}
	lines := strings.Split(string(data), "\n")
	if len(lines) < 3 {
		return Source{}, fmt.Errorf("%s does not describe a source; install with deploy/install.sh", name)
	}
	return Source{lines[0], lines[1], lines[2]}, nil
}

// Available is where this machine can look for a release.
func (s Source) Available() string {
	if _, err := os.Stat(s.Location); err != nil && filepath.IsAbs(s.Location) {
		return cmp.Or(s.Upstream, s.Location)
	}
	return s.Location
}

// FetchCommand leaves a release's binary in folder as mam, and its source as source. It runs the embedded
// fetch.sh, since the installed one may be edited or broken.
func FetchCommand(skills fs.FS, location, folder string) ([]string, error) {
	var script strings.Builder
	for _, name := range []string{"lib.sh", skillPrefix + "update/scripts/fetch.sh"} {
		data, err := fs.ReadFile(skills, name)
		if err != nil {
			return nil, err
		}
		script.Write(data)
	}
	return []string{"bash", "-c", script.String() + `set -e -o pipefail; mam_fetch "$@"`, "mam", location, folder}, nil
}

func (s Source) public() Source {
	return Source{withoutCredentials(s.Location), withoutCredentials(s.Upstream), s.Commit}
}

// net/url would reject a password that git accepts, and so leave it in.
var urlParts = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*://)(?:([^/]*)@)?([^?#]*)`)

// withoutCredentials drops what may be a secret. Over ssh the user name is part of the address; elsewhere it is often a token.
func withoutCredentials(location string) string {
	parts := urlParts.FindStringSubmatch(location)
	if parts == nil || parts[1] == "file://" {
		return location
	}
	scheme, account, address := parts[1], parts[2], parts[3]
	if user, _, _ := strings.Cut(account, ":"); user != "" && strings.Contains(scheme, "ssh") {
		return scheme + user + "@" + address
	}
	return scheme + address
}
