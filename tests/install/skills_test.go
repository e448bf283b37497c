package install

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"gotest.tools/v3/assert"

	"multi-agent-mux/skills"
	"multi-agent-mux/tests/rig"
)

// block is a code block of a skill. The file lists them in an order in which a directing agent could run them.
type block struct {
	Skill, Code string
	// Says is part of the output.
	Says string
}

func pinnedBlocks(t *testing.T) (blocks []block) {
	data, err := os.ReadFile("../data/skill_code_blocks.json")
	assert.NilError(t, err)
	assert.NilError(t, json.Unmarshal(data, &blocks))
	return blocks
}

func skillPages(t *testing.T) map[string]string {
	names, err := fs.Glob(skills.Files, "*/SKILL.md")
	assert.NilError(t, err)
	assert.Equal(t, len(names), 9)
	pages := map[string]string{}
	for _, name := range names {
		page, err := skills.Files.ReadFile(name)
		assert.NilError(t, err)
		pages[path.Dir(name)] = string(page)
	}
	return pages
}

func TestSkillsAreWellFormedShortAndOfTheBinarysVersion(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	version := versionOf(w, w.Programs.Mam)
	for skill, page := range skillPages(t) {
		var header struct {
			Name, Description string
			Metadata          struct{ Version string }
		}
		decoder := yaml.NewDecoder(strings.NewReader(strings.Split(page, "---\n")[1]))
		decoder.KnownFields(true)
		assert.NilError(t, decoder.Decode(&header), skill)
		assert.Check(t, header.Name == skill && header.Metadata.Version == version, "%s: %+v", skill, header)
		assert.Check(t, strings.Contains(header.Description, "Use ") && len(header.Description) <= 1024, skill)
		assert.Check(t, len(page) < 2500, "%s costs too much context", skill)
	}
	assert.Check(t, strings.Contains(w.Read(w.Checkout+"/CHANGELOG.md"), "\n## "+version+"\n"))
}

func TestEveryCodeBlockIsPinned(t *testing.T) {
	t.Parallel()
	pinned, found := map[string][]string{}, map[string][]string{}
	for _, block := range pinnedBlocks(t) {
		pinned[block.Skill] = append(pinned[block.Skill], block.Code)
	}
	for skill, page := range skillPages(t) {
		for _, match := range regexp.MustCompile("(?ms)^```\\w*\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
			found[skill] = append(found[skill], match[1])
		}
	}
	assert.DeepEqual(t, found, pinned)
}

func TestCodeBlocksRunInAnInstalledRepository(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Bare())
	deploy(w, "install.sh", "--from", next(w, "dist")).Run().OK()
	w.Commit("Install MAM")
	w.Agent(rig.Spec{Name: "builder"})
	w.Agent(rig.Spec{Name: "critic"})
	w.Link("claude", w.ScriptedAgent)
	// The scripted agent can stand in for claude, but not for codex.
	standIn := strings.NewReplacer("--agent codex --role", "--agent custom --command scripted-agent --role", "--agent codex", "--agent custom")
	for _, block := range pinnedBlocks(t) {
		w.Command("bash", "-euc", standIn.Replace(block.Code)).Run().OK().Says(block.Says)
	}
}
