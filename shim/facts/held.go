package facts

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// A clone has held a commit if one of its branches was on it, or it built on it or pushed it. A
// fetch or a look at it does not count. Reflogs tell most of that, but tools expire and delete
// them, so the shim also keeps a file with an id on each line.

const maxHeldSize = 1 << 30

func (f *Facts) heldPath() string { return f.Repo().StateDir() + "/held" }

// Held returns commits whose history this clone has held. Some may have been pruned since.
func (f *Facts) Held() []string {
	held, err := f.heldByGit()
	f.Fail(err)
	for _, path := range []string{f.heldPath(), f.Repo().CommonDir + "/filter-repo/commit-map"} {
		ids, err := readIDs(path)
		f.Fail(err)
		held = append(held, ids...)
	}
	return held
}

// heldByGit leaves out what HEAD only passed through, as in a rebase that was then aborted.
func (f *Facts) heldByGit() ([]string, error) {
	list := func(args ...string) *git.Query {
		return f.Git.Ask(slices.Concat([]string{"rev-list", "--ignore-missing"}, args, []string{"--"})...)
	}
	var held []string
	for _, query := range []*git.Query{
		list("--no-walk", "--branches"),
		list("--walk-reflogs", "--branches"),
		list("--walk-reflogs", "--grep-reflog=^commit", "--grep-reflog=^clone", "HEAD"),
	} {
		out, err := query.Output()
		if err != nil {
			return nil, err
		}
		held = append(held, strings.Fields(out)...)
	}
	return held, nil
}

func readIDs(path string) ([]string, error) {
	data, err := files.Read(path, maxHeldSize, syscall.O_NOFOLLOW)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(strings.Fields(string(data)), func(word string) bool { return !git.IsID(word) }), err
}

// NoteHeldBefore keeps what a call is about to build on, or to make git forget.
func (f *Facts) NoteHeldBefore() {
	switch inv := f.Inv; {
	case f.KnownRepo() == nil || f.ByGit || inv.ReadOnly():
	case inv.Is("reflog", "gc", "fast-import", "filter-branch", "filter-repo"),
		inv.Is("branch") && inv.On("delete", "D") && !inv.On("remotes"),
		inv.Is("update-ref") && inv.On("d") && strings.HasPrefix(inv.Operand(0), "refs/heads/"):
		held, _ := f.heldByGit() // a damaged repository must be free to repair itself
		noted, _ := readIDs(f.heldPath())
		slices.Sort(held)
		slices.Sort(noted)
		f.noteHeld(slices.DeleteFunc(slices.Compact(held), func(id string) bool {
			_, known := slices.BinarySearch(noted, id)
			return known
		}))
	case inv.Is("commit", "rebase", "history") && MakesOrPublishes(inv) && f.Repo().Head != "" && !f.rebasing():
		f.noteHeld([]string{f.Repo().Head})
	}
}

// NoteHeldAfter keeps what a call has made, newest first, and the tips that it has pushed.
func (f *Facts) NoteHeldAfter(made []git.Commit, pushed []string) {
	if len(made) > 0 && !f.rebasing() {
		f.noteHeld([]string{made[0].ID})
	}
	f.noteHeld(pushed)
}

func (f *Facts) rebasing() bool {
	return files.Exists(f.Repo().GitDir+"/rebase-merge") || files.Exists(f.Repo().GitDir+"/rebase-apply")
}

// noteHeld may fail without harm: with less evidence, a forced push is only judged more strictly.
func (f *Facts) noteHeld(ids []string) {
	if len(ids) > 0 && files.MakeDir(f.Repo().StateDir()) == nil {
		_ = files.Append(f.heldPath(), []byte(strings.Join(ids, "\n")+"\n"))
	}
}
