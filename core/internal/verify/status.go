package verify

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// judges are the commands that decide something by the status they are given. Printing a status decides nothing.
var judges = []string{"test", "[", "exit", "return"}

// judgesStatus reports whether the statements after a command deal with its status themselves, as in
// "tests; status=$?; clean up; exit $status" and "search; test $? = 1".
func judgesStatus(following []*syntax.Stmt) bool {
	if len(following) == 0 {
		return false
	}
	next := following[0]
	if command, ok := next.Cmd.(*syntax.CallExpr); ok && len(command.Args) == 0 && expands(command.Assigns[0], "?") {
		return slices.ContainsFunc(following[1:], func(later *syntax.Stmt) bool {
			return judgesVariable(later, command.Assigns[0].Name.Value)
		})
	}
	return judgesVariable(firstCommand(next), "?")
}

// firstCommand is the part of a statement that runs first, and so still sees the status of the one before.
func firstCommand(line *syntax.Stmt) *syntax.Stmt {
	switch command := line.Cmd.(type) {
	case *syntax.BinaryCmd:
		return firstCommand(command.X)
	case *syntax.IfClause:
		return firstCommand(command.Cond[0])
	case *syntax.CallExpr, *syntax.TestClause:
		return line
	}
	return call("true")
}

func judgesVariable(line *syntax.Stmt, name string) bool {
	for node := range syntax.Preorder(line) {
		if inner, ok := node.(*syntax.Stmt); ok {
			_, isTest := inner.Cmd.(*syntax.TestClause)
			if (isTest || calls(inner, judges)) && expands(inner, name) {
				return true
			}
		}
	}
	return false
}

func expands(within syntax.Node, name string) bool {
	for node := range syntax.Preorder(within) {
		if parameter, ok := node.(*syntax.ParamExp); ok && parameter.Param != nil && parameter.Param.Value == name {
			return true
		}
	}
	return false
}
