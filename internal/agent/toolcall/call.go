// Package toolcall judges what an agent is about to do: a shell line, or edits to files.
package toolcall

import "gitlatch/argv"

// Call is one use of a tool, whatever the runtime.
type Call struct {
	Tool string
	Dir  string // absolute
	Env  argv.Env

	Shell string // the command line of a shell tool
	// MaybeProse means that the tool is not known, so that Shell need not be meant for a shell.
	MaybeProse bool
	Edits      []Edit
	Hosted     *Hosted

	// Settings returns the absolute paths of the files that register, or can turn off, the runtime hook.
	Settings func() []string
}

// Edit is a change to one file. Without Old, New is the file's whole new content.
type Edit struct {
	Path     string // absolute, or from Dir
	Old, New string
	Partial  bool // New is added somewhere even though Old is empty
	Delete   bool
}

// Hosted is a commit made through a hosting service's API.
type Hosted struct {
	Repo string // owner/name, if the tool says
}
