// Package snapshot finds the work that a git command would destroy, keeps it in a private
// folder outside the repository's refs and objects, and puts it back.
package snapshot

import (
	"io/fs"
	"slices"

	"gitlatch/internal/sys/text"
)

// Plan is the state of all that a command is about to change.
type Plan struct {
	WorkTree string
	// Before is where HEAD is, and After where the command leaves it.
	Before, After Head
	Paths         []Path
	// Doomed are untracked files and folders, from the top, that the command deletes whole.
	Doomed []string
	// Interactive means that some of them may be spared, and edited later.
	Interactive bool
	Stashes     []Stash
	Branches    []Branch
	// Pending holds the files of an unfinished merge or pick, by name.
	Pending map[string]string

	folders map[string]fs.FileMode // of the saved files; known once they are saved
}

// Head is a branch, or none, at a commit, or none yet.
type Head struct{ Branch, Commit string }

// Work says where a path's content in the work tree can be had again.
type Work string

// The states of a path in the work tree.
const (
	Untouched Work = "untouched"
	Absent    Work = "absent"
	AsIndexed Work = "indexed"
	Saved     Work = "saved"
)

// Path is one file that the command changes.
type Path struct {
	Name string
	Work Work
	// Index holds its entries as "MODE OBJECT STAGE". It counts only with SetIndex.
	Index    []string
	SetIndex bool
	Intended bool // added with --intent-to-add
	// Lost means that the content is nowhere else. Other paths only make undo exact.
	Lost bool
}

// Stash is an entry of the stash.
type Stash struct{ Commit, Subject string }

// Branch is a local branch with its upstream. Without a name it is a detached HEAD.
type Branch struct{ Name, Commit, Remote, Merge string }

// Loses reports whether there is anything to save.
func (p *Plan) Loses() bool {
	return len(p.Doomed)+len(p.Stashes)+len(p.Branches) > 0 || slices.ContainsFunc(p.Paths, func(path Path) bool { return path.Lost })
}

// Summary says what is lost, in a few words.
func (p *Plan) Summary() string {
	var parts, changed []string
	some := func(names []string, noun string) string {
		if len(names) == 1 {
			return names[0]
		}
		return text.Count(len(names), noun)
	}
	for _, path := range p.Paths {
		if path.Lost {
			changed = append(changed, path.Name)
		}
	}
	if len(changed) > 0 {
		parts = append(parts, "the changes to "+some(changed, "file"))
	}
	if len(p.Doomed) > 0 {
		parts = append(parts, some(p.Doomed, "untracked path"))
	}
	if len(p.Stashes) > 0 {
		parts = append(parts, text.Count(len(p.Stashes), "stashed change"))
	}
	for _, branch := range p.Branches {
		if branch.Name == "" {
			parts = append(parts, "the commits of a detached HEAD")
		} else {
			parts = append(parts, "the unmerged branch "+branch.Name)
		}
	}
	return text.List(parts)
}
