package shell

import "path/filepath"

// Word is an argument. With Glob the shell would expand it to file names.
type Word struct {
	Text string
	Glob bool
}

// Command is a program that the line starts, with wrappers such as env and timeout taken off.
type Command struct {
	Words []Word
	Dir   string
	Stdin string

	vars *variables
}

// Name returns the program's name without its folder.
func (c Command) Name() string { return filepath.Base(c.Words[0].Text) }

// Args returns the words as text.
func (c Command) Args() []string { return texts(c.Words) }

// Lookup returns a variable of the command's environment. It is valid only while the command is visited.
func (c Command) Lookup(name string) (string, bool) {
	if known := c.vars.values[name]; known.exported {
		return known.value, true
	}
	return "", false
}

// Assigned returns the variables that the line has set or unset before the command.
func (c Command) Assigned() []string { return c.vars.latest() }

// Visitor is told what the line does, in order.
type Visitor interface {
	// Command returns what the command would print, or Unknown. That matters only if captured.
	Command(c Command, captured bool) string
	// Redirect is a write of content to a file.
	Redirect(path, content string, appends bool)
	// Unreadable is the line, or a script in it, that does not parse.
	Unreadable(script string, err error)
}
