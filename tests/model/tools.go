package model

import (
	"slices"
	"strings"
)

// Tool is a tool that the CLI offers.
type Tool struct {
	Name   string
	Schema Schema
}

// Schema is as much of a tool's JSON schema as it takes to call it.
type Schema struct {
	Properties map[string]any
	Required   []string
}

// Call is a call of one tool.
type Call struct {
	Name      string
	Arguments map[string]any
}

// What the CLIs call their tools, in lower case, and those tools' parameters.
var (
	shellTools = []string{"bash", "exec_command", "shell", "terminal", "run_terminal_command", "run_shell_command"}
	readTools  = []string{"read", "read_file", "view"}
	writeTools = []string{"write", "write_file", "create"}

	commandParameters = []string{"command", "cmd"}
	pathParameters    = []string{"file_path", "filePath", "path", "target_file"}
	contentParameters = []string{"content", "file_text"}
)

type argument struct {
	names []string
	value string
}

// call is nil for a reply that is only text. A CLI with no tool for files reads and writes them in its shell.
func (r Reply) call(tools []Tool) *Call {
	command := r.Shell
	switch {
	case r.Shell != "":
	case r.Read != "":
		if call := callOneOf(tools, readTools, argument{pathParameters, r.Read}); call != nil {
			return call
		}
		command = "cat " + Quote(r.Read)
	case r.Write != nil:
		path, content := argument{pathParameters, r.Write.Path}, argument{contentParameters, r.Write.Content}
		if call := callOneOf(tools, writeTools, path, content); call != nil {
			return call
		}
		command = "printf %s " + Quote(r.Write.Content) + " > " + Quote(r.Write.Path)
	default:
		return r.Call
	}
	if call := callOneOf(tools, shellTools, argument{commandParameters, command}); call != nil {
		return call
	}
	// Like a real model, it tries a tool that was taken away, and the CLI answers with an error.
	return &Call{shellTools[0], object{commandParameters[0]: command}}
}

func callOneOf(tools []Tool, names []string, arguments ...argument) *Call {
	at := slices.IndexFunc(tools, func(tool Tool) bool { return slices.Contains(names, strings.ToLower(tool.Name)) })
	if at < 0 {
		return nil
	}
	tool, values := tools[at], object{}
	if slices.Contains(tool.Schema.Required, "description") {
		values["description"] = "A scripted step"
	}
	for _, argument := range arguments {
		for _, name := range argument.names {
			if _, known := tool.Schema.Properties[name]; known {
				values[name] = argument.value
				break
			}
		}
	}
	return &Call{tool.Name, values}
}

// Quote makes one shell word of s.
func Quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
