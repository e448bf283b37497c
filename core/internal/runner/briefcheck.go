package runner

import (
	"errors"
	"reflect"
	"slices"
	"text/template"
	"text/template/parse"
)

// tryEveryBranch runs the named template with every branch taken, so that a wrong field shows before the first
// turn, and not an hour into the run.
func tryEveryBranch(templates *template.Template, name string) error {
	trial := template.New("").Funcs(briefFunctions).Funcs(trialFunctions)
	for _, original := range templates.Templates() {
		if original.Tree == nil {
			continue
		}
		tree := original.Copy()
		takeEveryBranch(tree.Root)
		if _, err := trial.AddParseTree(original.Name(), tree); err != nil {
			return err
		}
	}
	var sample facts
	fill(reflect.ValueOf(&sample).Elem())
	return trial.ExecuteTemplate(&trialOutput{}, name, sample)
}

// trialFunctions replace the built-in ones that skip an argument, or that may rely on a condition being true.
var trialFunctions = template.FuncMap{
	"and":   func(values ...any) any { return values[len(values)-1] },
	"or":    func(values ...any) any { return values[0] },
	"slice": func(whole any, _ ...int) any { return whole },
	"index": func(list any, _ ...int) any { return reflect.ValueOf(list).Index(0).Interface() },
}

// takeEveryBranch rewrites a list so that running it on a filled sample reaches each of its nodes.
func takeEveryBranch(list *parse.ListNode) {
	// Each list starts by writing nothing, which lets trialOutput count the steps of a loop that prints nothing.
	nodes := []parse.Node{&parse.TextNode{NodeType: parse.NodeText}}
	for _, node := range list.Nodes {
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.BreakNode, *parse.ContinueNode:
			continue
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		}
		if nodes = append(nodes, node); branch == nil {
			continue
		}
		takeEveryBranch(branch.List)
		var otherwise []parse.Node
		if branch.ElseList != nil {
			takeEveryBranch(branch.ElseList)
			otherwise = branch.ElseList.Nodes
		}
		if node.Type() == parse.NodeIf {
			branch.List.Nodes = slices.Concat(branch.List.Nodes, otherwise)
			branch.ElseList = branch.List
		} else if len(branch.Pipe.Decl) == 0 {
			// The body of "with" and "range" has another dot, so their else branch runs after them.
			nodes = append(nodes, otherwise...)
		}
	}
	list.Nodes = nodes
}

// fill gives every field a value that templates take for true.
func fill(value reflect.Value) {
	switch {
	case !value.CanSet():
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			fill(value.Field(i))
		}
	case value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0))
	case value.Kind() == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem())
	case value.Kind() == reflect.String:
		value.SetString("-")
	case value.Kind() == reflect.Bool:
		value.SetBool(true)
	case value.CanInt():
		value.SetInt(2)
	}
}

// maxTrialSteps ends a template that loops for far longer than any brief needs.
const maxTrialSteps = 1_000_000

// trialOutput keeps nothing, and fails where the output or the work is over its limit.
type trialOutput struct{ bytes, steps int }

func (o *trialOutput) Write(text []byte) (int, error) {
	if o.bytes, o.steps = o.bytes+len(text), o.steps+1; o.bytes > briefLimit {
		return 0, errBriefTooLong
	} else if o.steps > maxTrialSteps {
		return 0, errors.New("it takes over the limit of 1,000,000 steps")
	}
	return len(text), nil
}
