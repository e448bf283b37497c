package registry

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"go.yaml.in/yaml/v3"

	"multi-agent-mux/core/internal/base/text"
	"multi-agent-mux/core/internal/workspace"
)

// This file turns what older registries hold into today's rows, so that no other code knows an old form.

// olderMuxes are the multiplexers whose rows were once listed under "<multiplexer>_sessions".
var olderMuxes = []string{"tmux", "herdr"}

// gatherOlderRows moves the rows of the older lists into Sessions, and reports whether there was such a list.
func (r *Registry) gatherOlderRows(keys map[string]yaml.Node) (found bool, err error) {
	for _, mux := range olderMuxes {
		list, listed := keys[mux+"_sessions"]
		if !listed {
			continue
		}
		var rows []Row
		if err := list.Decode(&rows); err != nil {
			return true, err
		}
		for _, row := range rows {
			row.Mux = cmp.Or(row.Mux, mux)
			r.Sessions = append(r.Sessions, row)
		}
		delete(r.Unknown, mux+"_sessions")
		found = true
	}
	return found, nil
}

// migrate completes the rows, which have been checked, and finds out where a registry was written that does not say.
func (r *Registry) migrate(root workspace.Root) {
	r.renameNamesakes()
	for i := range r.Sessions {
		r.Sessions[i].migrate(root)
	}
	if r.Place.Path == "" {
		r.Place.Path = r.guessPlace(root)
	}
}

func (r *Row) migrate(root workspace.Root) {
	r.Server = cmp.Or(r.Server, r.Unknown[r.Mux+"_server"].text())
	// The older key goes once it is read, or it would bring the ID back after a purge.
	for _, key := range []string{r.Agent + "_conversation_id_own", r.Agent + "_session_id_own"} {
		r.ConversationID = cmp.Or(r.ConversationID, r.Unknown[key].text())
		delete(r.Unknown, key)
	}
	if r.Instance == "" {
		// Such a row does not say whether its conversation had a turn, so a missing one counts as lost.
		r.Instance, r.Used = OlderInstance(root, r.Name), r.ConversationID
	}
}

// OlderInstance is the instance of a row that was written without one. It is the same at every read.
func OlderInstance(root workspace.Root, name string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(root.Dir+"\x00"+name)).String()
}

// renameNamesakes makes each name mean one row, whatever happens to that row later. Older registries
// may repeat a name: the running row keeps it, else the last, and the others become NAME~2, NAME~3.
func (r *Registry) renameNamesakes() {
	keeper := map[string]*Row{}
	for i := range r.Sessions {
		if row := &r.Sessions[i]; keeper[row.Name] == nil || keeper[row.Name].Status != Running {
			keeper[row.Name] = row
		}
	}
	suffix := map[string]int{}
	for i := range r.Sessions {
		row := &r.Sessions[i]
		for name := row.Name; keeper[row.Name] != row; {
			suffix[name]++
			if row.Name = fmt.Sprintf("%s~%d", name, suffix[name]+1); keeper[row.Name] == nil {
				keeper[row.Name] = row
			}
		}
	}
}

// guessPlace looks for the registry's control root among the folders that its agents work in. A folder is the original
// of a copy if its own registry has the same agent. One that is gone was a control root if the user trusted it.
func (r *Registry) guessPlace(root workspace.Root) string {
	var folders []string
	for _, row := range r.Sessions {
		folder, _, _ := strings.Cut(row.Pane.Cwd, "/.mam/worktrees/")
		folders = append(folders, folder)
	}
	if slices.Contains(folders, root.Dir) {
		return root.Dir
	}
	for i, folder := range folders {
		// One agent speaks for its folder, since the registry there may be as large as this one.
		if !filepath.IsAbs(folder) || slices.Index(folders, folder) != i {
			continue
		}
		other := workspace.Root{Dir: folder}
		content, _ := text.ReadFile(other.Registry(), sizeLimit)
		_, untrusted := os.Stat(other.TrustRecord())
		if strings.Contains(content, r.Sessions[i].Instance) || workspace.Inode(folder) == 0 && untrusted == nil {
			return folder
		}
	}
	return root.Dir
}
