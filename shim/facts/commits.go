package facts

import (
	"path"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// Commit returns the commit that rev names, or "".
func (f *Facts) Commit(rev string) string {
	switch rev {
	case "HEAD":
		return f.Repo().Head
	case "-":
		rev = "@{-1}"
	}
	return f.Peel(rev, "commit")
}

// Peel returns the object of a kind that rev leads to, or "".
func (f *Facts) Peel(rev, kind string) string {
	object, err := f.Git.Peel(rev, kind)
	f.Fail(err)
	return object
}

// IsAncestor reports whether newer's history holds older.
func (f *Facts) IsAncestor(older, newer string) bool {
	return older != "" && newer != "" && f.Holds("merge-base", "--is-ancestor", older, newer)
}

// headEntry returns the mode and the object that HEAD has at a path from the top.
func (f *Facts) headEntry(file string) (mode, object string) {
	if f.Repo().Head == "" {
		return "", ""
	}
	listing, err := f.Git.Ask("ls-tree", "-z", "--full-tree", f.Repo().Head, "--", path.Dir(file)+"/").Output()
	if !git.Exited(err, 1, 128) || !f.Config().IsPartialClone() {
		f.Fail(err)
	}
	for _, entry := range git.Split(listing, "\x00") {
		about, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); name == file && fields[1] == "blob" {
			return fields[0], fields[2]
		}
	}
	return "", ""
}

// Tracks reports whether HEAD has the file at an absolute path.
func (f *Facts) Tracks(file string) bool {
	relative, inside := files.Within(f.Repo().WorkTree, file)
	if !inside {
		return false
	}
	mode, _ := f.headEntry(relative)
	return mode != ""
}

// HeadFile is a hooks.Tree of HEAD.
func (f *Facts) HeadFile(file string) (string, bool) {
	_, object := f.headEntry(file)
	if object == "" {
		return "", false
	}
	content, err := f.Git.Blob(object, 1<<20)
	f.Fail(err)
	return string(content), true
}
