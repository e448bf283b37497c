package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"multi-agent-mux/core/internal/base/fault"
)

// change turns the entry at name from old into next. Either may be nil.
type change struct {
	name      string
	old, next *entry
}

// plan is what an install or a removal would do.
type plan struct {
	changes []change
	// edited holds the changes that would lose a user's edit.
	edited   []change
	warnings []string
}

// planSkills compares what is on disk with what was installed and what is wanted.
func (t tree) planSkills(installed map[string]string, wanted map[string]*entry) (plan, error) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(installed)), maps.Keys(wanted))
	slices.Sort(names)
	var p plan
	var refusals []error
	for _, name := range slices.Compact(names) {
		old, err := t.read(name)
		if err != nil {
			return p, fault.Refused.Errorf("%w", err)
		}
		c := change{name, old, wanted[name]}
		if old.equals(c.next) {
			continue
		}
		p.changes = append(p.changes, c)
		switch stamp, owned := installed[name]; {
		case old == nil || old.stamp() == stamp:
		case owned:
			p.edited = append(p.edited, c)
		default:
			refusals = append(refusals, fault.Refused.Errorf("%s is not MAM's; move it away", t.abs(name)))
		}
	}
	return p, errors.Join(refusals...)
}

// planInstall puts the binary last: its rename is the step that commits the swap.
func (t tree) planInstall(release Release, installed Manifest) (plan, error) {
	wanted, err := skillEntries(release.Skills)
	if err != nil {
		return plan{}, err
	}
	links, unlinkable := t.linkEntries(release.Skills)
	maps.Copy(wanted, links)
	p, err := t.planSkills(t.reachable(installed.Files), wanted)
	if err != nil {
		return p, err
	}
	if unlinkable != nil {
		p.warnings = append(p.warnings, unlinkable.Error())
	}
	manifest, err := t.nextManifest(release, installed, wanted).entry()
	if err != nil {
		return p, err
	}
	binary, err := os.ReadFile(release.Executable)
	if err != nil {
		return p, fmt.Errorf("read the new mam: %w", err)
	}
	if err := t.planFile(&p, manifestFile, manifest); err != nil {
		return p, err
	}
	return p, t.planFile(&p, Binary, &entry{data: binary, mode: 0o700})
}

func (t tree) planFile(p *plan, name string, next *entry) error {
	old, err := t.read(name)
	if err == nil && !old.equals(next) {
		p.changes = append(p.changes, change{name, old, next})
	}
	return err
}

// reachable leaves out the links in a linksDir that now leads elsewhere: out of the root, or to the skills themselves.
func (t tree) reachable(files map[string]string) map[string]string {
	_, err := t.Stat(linksDir)
	if (err == nil || errors.Is(err, fs.ErrNotExist)) && realPath(t.abs(linksDir)) != realPath(t.abs(skillsDir)) {
		return files
	}
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name, _ string) bool { return path.Dir(name) == linksDir })
	return files
}

func (t tree) nextManifest(release Release, installed Manifest, wanted map[string]*entry) Manifest {
	source := release.Source
	if source.Location == "" {
		if source = installed.Source; release.Version != installed.Release {
			source.Commit, source.Pin = "", ""
		}
	}
	source.Commit = cmp.Or(release.Commit, source.Commit)
	next := Manifest{Format: formatVersion, Release: release.Version, Source: source.shared()}
	next.Files = map[string]string{}
	for name, e := range wanted {
		next.Files[name] = e.stamp()
	}
	made := t.missingFolders(append(slices.Collect(maps.Keys(wanted)), manifestFile))
	next.Folders = slices.DeleteFunc(slices.Clone(sharedFolders), func(folder string) bool {
		return !slices.Contains(made, folder) && !slices.Contains(installed.Folders, folder)
	})
	return next
}
