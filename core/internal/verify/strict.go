package verify

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"multi-agent-mux/core/internal/base/text"
)

// helpers are the shell functions that strict adds calls to. Each starts with the status of the command before it.
const helpers = `mam_check() { return $?; }; ` +
	`mam_drain() { set -- $?; head -c 67108864 >/dev/null || true; return "$1"; }; ` +
	`mam_allow_sigpipe() { set -- $?; [ "$1" = 141 ] || return "$1"; }; `

var (
	// copiers check nothing and may never end, so it is no failure when their reader leaves first.
	copiers = []string{"yes", "cat", "tr", "tail"}
	// searchers answer a question with their exit code, whatever became of the command that feeds them.
	searchers = []string{"grep", "egrep", "fgrep", "rg"}
	jumps     = []string{"exit", "return", "break", "continue"}
)

// strict rewrites a script so that "bash -e -o pipefail" judges it as its author expects. Those options alone pass
// over a failing "a && b" or "! a", fail "yes | a", and turn "! tests | grep FAIL" into a pass when tests fail.
// A script that cannot be parsed is left as it is, for bash to explain.
func strict(script string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	syntax.Walk(file, escapeDollars)
	mendAll(file.Stmts)
	out := &strings.Builder{}
	out.WriteString(helpers)
	if err := syntax.NewPrinter().Print(out, file); err != nil {
		return script
	}
	return out.String()
}

// lastDollar matches a text that ends in a dollar sign which no backslash escapes.
var lastDollar = text.Pattern(`(^|[^\\])(\\\\)*\$$`)

// escapeDollars keeps a plain dollar sign from joining the "$(" that is printed in place of a backquote after it.
func escapeDollars(node syntax.Node) bool {
	var parts []syntax.WordPart
	switch node := node.(type) {
	case *syntax.Word:
		parts = node.Parts
	case *syntax.DblQuoted:
		parts = node.Parts
	}
	for i := 1; i < len(parts); i++ {
		plain, isPlain := parts[i-1].(*syntax.Lit)
		if _, isCommand := parts[i].(*syntax.CmdSubst); isPlain && isCommand && lastDollar().MatchString(plain.Value) {
			plain.Value = strings.TrimSuffix(plain.Value, "$") + `\$`
		}
	}
	return true
}

// mendAll mends a list of statements that must each succeed.
func mendAll(list []*syntax.Stmt) {
	for i, line := range list {
		if line.Background {
			continue
		}
		and := binary(line, syntax.AndStmt)
		if and != nil && endsInJump(and.Y) {
			// In "a && exit 1", the failure of a is the good case.
			mendCondition(and.X)
			continue
		}
		mend(line)
		if judgesStatus(list[i+1:]) {
			// The left side of && may fail without ending the script, and keeps its status.
			tolerated := &syntax.BinaryCmd{Op: syntax.AndStmt, X: new(*line), Y: call("true")}
			*line = syntax.Stmt{Cmd: block(&syntax.Stmt{Cmd: tolerated})}
		} else if and != nil || line.Negated {
			follow(line, "mam_check")
		}
	}
}

func mend(line *syntax.Stmt) {
	if stages := stagesOf(line); len(stages) > 1 {
		mendPipeline(line, stages)
		return
	}
	switch command := line.Cmd.(type) {
	case *syntax.BinaryCmd:
		mend(command.X)
		mend(command.Y)
	case *syntax.Block:
		mendAll(command.Stmts)
	case *syntax.Subshell:
		mendAll(command.Stmts)
	case *syntax.FuncDecl:
		mend(command.Body)
	case *syntax.ForClause:
		mendAll(command.Do)
	case *syntax.WhileClause:
		mendCondition(command.Cond...)
		mendAll(command.Do)
	case *syntax.IfClause:
		for branch := command; branch != nil; branch = branch.Else {
			mendCondition(branch.Cond...)
			mendAll(branch.Then)
		}
	case *syntax.CaseClause:
		for _, item := range command.Items {
			mendAll(item.Stmts)
		}
	}
}

// mendCondition mends statements whose status is a question, and no check.
func mendCondition(list ...*syntax.Stmt) {
	for _, line := range list {
		stages := stagesOf(line)
		if both := binary(line, syntax.AndStmt, syntax.OrStmt); both != nil {
			mendCondition(both.X, both.Y)
		} else if len(stages) > 1 && calls(stages[len(stages)-1], searchers) {
			judgeByLastStage(line)
		} else {
			mend(line)
		}
	}
}

func mendPipeline(line *syntax.Stmt, stages []*syntax.Stmt) {
	if line.Negated {
		judgeByLastStage(line)
		return
	}
	fedByCopier := true
	for i, stage := range stages {
		isCopier := calls(stage, copiers)
		mend(stage)
		if isCopier && i < len(stages)-1 {
			*stage = syntax.Stmt{Cmd: block(&syntax.Stmt{
				Cmd: &syntax.BinaryCmd{Op: syntax.OrStmt, X: new(*stage), Y: call("mam_allow_sigpipe")},
			})}
		}
		if !fedByCopier {
			// A stage such as head leaves early. Reading the rest lets the stage before it reach its own result.
			follow(stage, "mam_drain")
		}
		fedByCopier = isCopier
	}
}

func judgeByLastStage(line *syntax.Stmt) {
	line.Cmd = &syntax.Subshell{Stmts: []*syntax.Stmt{call("set", "+o", "pipefail"), {Cmd: line.Cmd}}}
}

// stagesOf returns the stages of a pipeline, or else the statement itself.
func stagesOf(line *syntax.Stmt) []*syntax.Stmt {
	if pipe := binary(line, syntax.Pipe, syntax.PipeAll); pipe != nil {
		return append(stagesOf(pipe.X), stagesOf(pipe.Y)...)
	}
	return []*syntax.Stmt{line}
}

func binary(line *syntax.Stmt, operators ...syntax.BinCmdOperator) *syntax.BinaryCmd {
	if command, ok := line.Cmd.(*syntax.BinaryCmd); ok && slices.Contains(operators, command.Op) {
		return command
	}
	return nil
}

func endsInJump(line *syntax.Stmt) bool {
	if group, ok := line.Cmd.(*syntax.Block); ok && len(group.Stmts) > 0 {
		return endsInJump(group.Stmts[len(group.Stmts)-1])
	}
	return calls(line, jumps)
}

func calls(line *syntax.Stmt, programs []string) bool {
	command, ok := line.Cmd.(*syntax.CallExpr)
	return ok && len(command.Args) > 0 && slices.Contains(programs, path.Base(command.Args[0].Lit()))
}

// follow replaces a statement with "{ statement; helper; }".
func follow(line *syntax.Stmt, helper string) {
	*line = syntax.Stmt{Cmd: block(new(*line), call(helper))}
}

func block(list ...*syntax.Stmt) *syntax.Block { return &syntax.Block{Stmts: list} }

func call(words ...string) *syntax.Stmt {
	command := &syntax.CallExpr{}
	for _, word := range words {
		command.Args = append(command.Args, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: word}}})
	}
	return &syntax.Stmt{Cmd: command}
}
