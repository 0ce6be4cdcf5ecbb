// Package snapshot holds on to uncommitted work while git runs, keeps what is gone afterwards in
// a private folder outside the repository's refs and objects, and puts it back.
package snapshot

import (
	"io/fs"
	"maps"
	"slices"
	"strconv"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

// state is what a hold or a snapshot knows of the time before a call.
type state struct {
	gitDir    string      // the repository of the stashes and branches
	checkouts []*checkout // a submodule comes after its parent
	stashes   []stash
	branches  []branch
}

// checkout is a work tree with its index.
type checkout struct {
	kind                        kind
	workTree, gitDir, commonDir string
	before, after               head // where HEAD was, and where the call left it
	paths                       map[string]*entry
	folders                     map[string]fs.FileMode // those above the saved files, and empty ones
	pending                     map[string]string      // the files of a stopped merge, pick or rebase
	pendingAfter                string                 // what the call left of those, as a digest
	whole                       bool                   // paths has all that the call changed, and not only what it lost
	storage                     string                 // the folder of the saved files

	scope
	git       git.Client
	sparse    []string // absent, and marked skip-worktree
	listing   string   // the answer of ls-files
	tracked   map[string]bool
	seen      map[string]fs.FileInfo
	named     []string // the commits and trees that the call names
	swaps     bool     // one of those has a folder where HEAD has a file, or the reverse
	autoMerge string   // the tree that the last merge wrote, conflict markers included
	converts  bool     // git may change line endings, or run a filter
	unpushed  bool     // a repositories folder has commits that no remote has
}

type kind string

const (
	mainTree     kind = "main"
	linkedTree   kind = "linked"
	submodule    kind = "submodule"
	repositories kind = "repositories" // no work tree, but the git folders of a linked one's submodules
)

// head is a branch, or none, at a commit, or none yet.
type head struct{ branch, commit string }

// source says where a path's content in the work tree can be had again.
type source string

const (
	untouched source = "untouched"
	absent    source = "absent"
	sparse    source = "sparse" // absent, and marked skip-worktree
	asIndexed source = "indexed"
	saved     source = "saved"
)

// entry is one path, from the top of its work tree.
type entry struct {
	work     source
	index    []string // as "MODE OBJECT STAGE"; none if the index lacked the path
	setIndex bool     // index is known
	intended bool     // added with --intent-to-add
	staged   bool     // the index had content of its own; in a snapshot, content that is lost
	lost     bool     // other entries only make undo exact

	unlikeHead bool // the index differed from HEAD

	// A saved file is either in memory or at copyPath.
	mode     fs.FileMode
	content  *string
	copyPath string
	info     fs.FileInfo
	inPlace  bool  // git may write into the file, so a hard link would not keep it
	failure  error // why it could not be held
}

type stash struct{ commit, subject string }

// branch is a local one with its upstream. Without a name it is a detached HEAD.
type branch struct{ name, commit, remote, merge string }

func newCheckout(kind kind, workTree, gitDir, commonDir string) *checkout {
	return &checkout{kind: kind, workTree: workTree, gitDir: gitDir, commonDir: commonDir,
		paths: map[string]*entry{}, folders: map[string]fs.FileMode{}, pending: map[string]string{}, seen: map[string]fs.FileInfo{}}
}

func checkoutOf(repo *git.Repo) *checkout {
	c := newCheckout(mainTree, repo.WorkTree, repo.GitDir, repo.CommonDir)
	if repo.GitDir != repo.CommonDir {
		c.kind = linkedTree
	}
	c.before = head{repo.Branch, repo.Head}
	c.after = c.before
	return c
}

// aim points the checkout's questions at its top and its own index, wherever the call points.
func (c *checkout) aim(client git.Client) {
	gitDir, workTree := c.gitDir, c.workTree
	if !files.Exists(gitDir) {
		gitDir = c.commonDir
	}
	if !files.Exists(workTree) {
		workTree = gitDir
	}
	c.git = client.In(workTree).With("--git-dir="+gitDir, "--work-tree="+workTree)
}

func (c *checkout) abs(name string) string { return c.workTree + "/" + name }

func (c *checkout) names() []string { return slices.Sorted(maps.Keys(c.paths)) }

func (c *checkout) has(test func(*entry) bool) bool {
	for _, e := range c.paths {
		if test(e) {
			return true
		}
	}
	return false
}

func (e *entry) isLost() bool   { return e.lost }
func (e *entry) isWork() bool   { return e.work == saved || e.staged }
func (e *entry) unmerged() bool { return len(e.index) > 0 && !hasStage(e.index[0], "0") }

// has reports whether there is a stash, a branch or a path that passes the test.
func (s *state) has(test func(*entry) bool) bool {
	return len(s.stashes)+len(s.branches) > 0 || slices.ContainsFunc(s.checkouts, func(c *checkout) bool {
		return c.has(test) && (c.kind != repositories || c.unpushed)
	})
}

// summary says what is lost, in a few words.
func (s *state) summary() string {
	var changed, untracked, branches, others []string
	for _, c := range s.checkouts {
		if c.kind == repositories {
			if c.unpushed && c.has((*entry).isLost) {
				others = append(others, "the unpushed commits of a submodule")
			}
			continue
		}
		prefix := ""
		if below, ok := files.Within(s.checkouts[0].workTree, c.workTree); ok && below != "." {
			prefix = below + "/"
		}
		for name, e := range c.paths {
			if e.lost && len(e.index) > 0 {
				changed = append(changed, prefix+name)
			} else if e.lost {
				untracked = append(untracked, prefix+name)
			}
		}
	}
	for _, b := range s.branches {
		if b.name == "" {
			others = append(others, "the commits of a detached HEAD")
		} else {
			branches = append(branches, b.name)
		}
	}
	parts := slices.Concat(
		oneOrCount(changed, "the changes to ", "the changes to "+text.Count(len(changed), "file")),
		oneOrCount(untracked, "", text.Count(len(untracked), "untracked file")),
		oneOrCount(branches, "the unmerged branch ", strconv.Itoa(len(branches))+" unmerged branches"))
	if len(s.stashes) > 0 {
		parts = append(parts, text.Count(len(s.stashes), "stashed change"))
	}
	return text.List(slices.Concat(parts, slices.Compact(others)))
}

func oneOrCount(names []string, before, count string) []string {
	switch len(names) {
	case 0:
		return nil
	case 1:
		return []string{before + names[0]}
	}
	return []string{count}
}
