// Package present puts the result of each command into words, and into its JSON form. It prints nothing.
package present

import "fmt"

// Output is a command's result, ready to be printed.
type Output struct {
	// Text is for a person, and has no newline at its end. It is empty if there is nothing to say.
	Text string
	// JSON takes the place of Text under --json.
	JSON any
	// Notes follow either form, on standard error.
	Notes []string
	// Exit is the exit code. Text or Notes say why it is not 0.
	Exit int
}

// output is a successful result whose text is one format.
func output(asJSON any, format string, args ...any) Output {
	return Output{Text: fmt.Sprintf(format, args...), JSON: asJSON}
}

// addLine adds a line to the text.
func (o *Output) addLine(format string, args ...any) {
	if o.Text != "" {
		o.Text += "\n"
	}
	o.Text += fmt.Sprintf(format, args...)
}

// addNote adds a line to the notes.
func (o *Output) addNote(format string, args ...any) {
	o.Notes = append(o.Notes, fmt.Sprintf(format, args...))
}
