package install

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"go.yaml.in/yaml/v3"
	"gotest.tools/v3/assert"

	"multi-agent-mux/skills"
	"multi-agent-mux/tests/rig"
)

// block is a code block of a skill. The file lists them in an order in which a directing agent could run them.
type block struct {
	Skill, Code string
	// Page is the reference file that has the block. It is empty for SKILL.md.
	Page string
	// File is set if the block is the content of that file, and no command.
	File string
	// Before and After are the test's own commands. They bring about the case that the page describes, and check it.
	Before, After string
	Exit          int
	// Says is part of the output.
	Says string
}

var codeBlock = regexp.MustCompile("(?ms)^```\\w*\n(.*?)^```$")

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

// allPages has each SKILL.md and each reference file, by its path.
func allPages(t *testing.T) map[string]string {
	pages := map[string]string{}
	assert.NilError(t, fs.WalkDir(skills.Files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && path.Ext(name) == ".md" {
			var page []byte
			page, err = skills.Files.ReadFile(name)
			pages[name] = string(page)
		}
		return err
	}))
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
		name := path.Join(block.Skill, cmp.Or(block.Page, "SKILL.md"))
		pinned[name] = append(pinned[name], block.Code)
	}
	for name, page := range allPages(t) {
		for _, match := range codeBlock.FindAllStringSubmatch(page, -1) {
			found[name] = append(found[name], match[1])
		}
	}
	assert.DeepEqual(t, found, pinned)
}

func TestTheProseOfTheSkillsLeadsToWhatExists(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/commands.md")
	assert.NilError(t, err)
	pages, linked := allPages(t), map[string]bool{}
	for name, page := range pages {
		prose := codeBlock.ReplaceAllString(page, "")
		assert.Check(t, !regexp.MustCompile("`(\\.mam/bin/)?mam ").MatchString(prose),
			"%s shows a command outside a code block, where no test runs it", name)
		for _, flag := range regexp.MustCompile("`--[a-z-]+").FindAllString(prose, -1) {
			assert.Check(t, flag == "`--help" || regexp.MustCompile(flag+"[` ]").Match(manual), "%s: %s", name, flag)
		}
		for _, link := range regexp.MustCompile(`\]\(([^)]+)\)`).FindAllStringSubmatch(prose, -1) {
			target := path.Join(path.Dir(name), link[1])
			assert.Check(t, pages[target] != "", "%s: %s", name, link[0])
			linked[target] = linked[target] || path.Base(name) == "SKILL.md"
		}
	}
	for name := range pages {
		assert.Check(t, linked[name] || path.Base(name) == "SKILL.md", "no SKILL.md leads to %s", name)
	}
}

func TestTheSkillsShowEveryCommand(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/commands.md")
	assert.NilError(t, err)
	// These need a terminal, come before the skills, or are for the team's own agents.
	shown := "mam attach mam completion mam install mam verdict " +
		"mam job start mam job progress mam job done mam " +
		"job fail "
	scripts := strings.NewReplacer(
		"create_session.sh", "mam create", "stop_session.sh", "mam stop", "resume_session.sh", "mam resume",
		"resolve_session_id.sh", "mam resolve-id", "status.sh", "mam status", "reconcile.sh", "mam monitor",
		"reset.sh", "mam reset", "update.sh", "mam update", "multi-agent-mux-delegate-job ", "mam job ", "\n", " ")
	for _, block := range pinnedBlocks(t) {
		shown += scripts.Replace(block.Code)
	}
	for _, command := range regexp.MustCompile(`(?m)^#+ (mam .*)$`).FindAllStringSubmatch(string(manual), -1) {
		assert.Check(t, strings.Contains(shown, command[1]+" "), "no skill shows %s", command[1])
	}
}

// director is an installed repository, in which the test runs the code blocks as an agent would.
type director struct{ *rig.World }

const directorsConversation = "7d444840-9dc0-41d1-b245-5ffdce74fad2"

func newDirector(t *testing.T) director {
	w := rig.New(t, rig.Bare())
	deploy(w, "install.sh", "--from", next(w, "dist")).Run().OK()
	w.Commit("Install MAM")
	w.Link("claude", w.ScriptedAgent)
	return director{w}
}

func (w director) shell(code string) *rig.Command {
	// The scripted agent can stand in for claude, but not for codex.
	code = strings.NewReplacer("--agent codex --role", "--agent custom --command scripted-agent --role",
		"--agent codex", "--agent custom", "unprotect ID", "unprotect "+directorsConversation).Replace(code)
	if strings.Contains(code, " RUN") {
		var listed struct{ Runs []struct{ Run string } }
		w.Command(w.Path(".mam/bin/mam"), "runs", "--json").Run().OK().JSON(&listed)
		code = strings.ReplaceAll(code, " RUN", " "+listed.Runs[0].Run)
	}
	if strings.Contains(code, " JOB") {
		jobs := w.Jobs()
		code = strings.ReplaceAll(code, " JOB", " "+jobs[len(jobs)-1].ID)
	}
	return w.Command("bash", "-euc", code).With("CLAUDE_CODE_SESSION_ID=" + directorsConversation)
}

func (w director) follow(block block) {
	w.T.Helper()
	w.shell(block.Before).Run().OK()
	if block.File == "" {
		w.shell(block.Code).Run().Exits(block.Exit).Says(block.Says)
	} else {
		w.Write(block.File, strings.ReplaceAll(block.Code, "kind: codex", "kind: claude"))
	}
	w.shell(block.After).Run().OK()
}

func TestCodeBlocksRunInAnInstalledRepository(t *testing.T) {
	t.Parallel()
	w := newDirector(t)
	w.Agent(rig.Spec{Name: "builder"})
	w.Agent(rig.Spec{Name: "critic"})
	for _, block := range pinnedBlocks(t) {
		if block.Page == "" {
			w.follow(block)
		}
	}
}

func TestTheFirstLoopExampleRunsUnderBothLoopsBesideAWorktreeCreator(t *testing.T) {
	t.Parallel()
	w := newDirector(t)
	for _, spec := range []rig.Spec{
		{Name: "builder", Role: "creator"}, {Name: "critic"},
		{Name: "side", Role: "creator", Flags: []string{"--worktree", "side"}},
	} {
		w.shell(".mam/bin/mam create " + shellescape.QuoteCommand(w.Agent(spec).CreateFlags())).Run().OK()
	}
	example := codeBlock.FindAllStringSubmatch(skillPages(t)["multi-agent-mux-loop"], 2)
	for setting, record := range map[string]string{"1": "run.json", "0": "run.log"} {
		w.Setenv("MAM_LOOP_PY", setting)
		w.shell(example[0][1]).Run().OK().Says("has started")
		ended := w.shell(example[1][1]).Run().OK().Says("approved in round 1: every reviewer")
		_, reports, _ := strings.Cut(strings.TrimSpace(ended.Stdout), "Reports: ")
		assert.Check(t, w.Exists(reports+"/"+record), ended)
	}
	assert.Equal(t, strings.Count(w.Read("work.txt"), "implement"), 2)
}

func TestLongCodeBlocksOfTheReferenceFilesRun(t *testing.T) {
	t.Parallel()
	w := newDirector(t)
	w.Write(w.Bin+"/make", "#!/bin/sh\ntest \"$1\" = test\n")
	// The words of a task or a prompt choose the case.
	creator := rig.Jobs{
		"task": `if grep -q 'Take your time' "$BRIEF"; then hang; else default; fi`,
		"implement": `if grep -q 'Take your time' "$BRIEF"; then hang
			elif grep -q 'Ask me' "$BRIEF" && ! grep -q SQLite "$BRIEF"; then answer '[QUESTION]' 'Which database?'
			else default; fi`,
	}
	w.Agent(rig.Spec{Name: "builder", Jobs: creator})
	w.Agent(rig.Spec{Name: "critic", Jobs: rig.Jobs{
		"review": `if grep -q 'Be strict' "$BRIEF" && ! grep -q '^fix' work.txt; then reject; else default; fi`,
	}})
	for _, name := range []string{
		"architect", "side", "temporary-claude", "builder@dark-theme", "critic@dark-theme", "architect@dark-theme",
	} {
		w.Agent(rig.Spec{Name: name})
	}
	for _, block := range pinnedBlocks(t) {
		if block.Page != "" {
			w.follow(block)
		}
	}
}
