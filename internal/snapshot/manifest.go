package snapshot

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gitlatch/internal/sys/files"
)

var manifestFormat = files.Format{Name: "gitlatch-snapshot-manifest", Version: 3}

// A "checkout" row begins the rows of one checkout. Only a hold has "content" rows.
func (s Store) writeManifest(dir string, st *state) error {
	rows := [][]string{{"repository", s.portable(st.gitDir)}}
	for _, entry := range st.stashes {
		rows = append(rows, []string{"stash", entry.commit, entry.subject})
	}
	for _, b := range st.branches {
		rows = append(rows, []string{"branch", b.name, b.commit, b.remote, b.merge})
	}
	for _, c := range st.checkouts {
		rows = append(rows, []string{"checkout", string(c.kind), s.portable(c.workTree), s.portable(c.gitDir), s.portable(c.commonDir),
			c.before.branch, c.before.commit, c.after.branch, c.after.commit, c.pendingAfter, c.autoMerge, writeFlags(c.flags())})
		for _, name := range c.names() {
			e := c.paths[name]
			if e.failure != nil && e.work == saved {
				continue
			}
			rows = append(rows, []string{"file", name, string(e.work), strings.Join(e.index, ","), writeFlags(e.flags())})
			if e.content != nil {
				rows = append(rows, []string{"content", name, octal(e.mode), *e.content})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(c.folders)) {
			rows = append(rows, []string{"folder", name, octal(c.folders[name])})
		}
		for name, content := range c.pending {
			rows = append(rows, []string{"pending", name, content})
		}
	}
	return manifestFormat.Write(dir+manifestFile, rows, 0o600)
}

type flag struct {
	name  string
	value *bool
}

func (c *checkout) flags() []flag {
	return []flag{{"whole", &c.whole}, {"unpushed", &c.unpushed}, {"hook", &c.editsOnly}}
}

func (e *entry) flags() []flag {
	return []flag{{"index", &e.setIndex}, {"intended", &e.intended}, {"staged", &e.staged}, {"lost", &e.lost}}
}

func writeFlags(flags []flag) string {
	var on []string
	for _, f := range flags {
		if *f.value {
			on = append(on, f.name)
		}
	}
	return strings.Join(on, " ")
}

func readFlags(flags []flag, on string) {
	for _, f := range flags {
		*f.value = among(on, f.name)
	}
}

func octal(mode fs.FileMode) string { return strconv.FormatUint(uint64(mode), 8) }

func readMode(octal string) fs.FileMode {
	mode, _ := strconv.ParseUint(octal, 8, 32)
	return fs.FileMode(mode)
}

func readIndexEntries(list string) (entries []string, valid bool) {
	entries = strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	return entries, !slices.ContainsFunc(entries, func(entry string) bool { return len(strings.Fields(entry)) != 3 })
}

func (s Store) readManifest(dir string) (*state, error) {
	rows, err := manifestFormat.Read(dir + manifestFile)
	st := &state{gitDir: s.Repo.CommonDir}
	for _, row := range rows {
		if !s.readRow(st, dir, row[0], row[1:]) {
			return nil, fmt.Errorf("%s: %w", dir+manifestFile, files.ErrDamaged)
		}
	}
	return st, err
}

func (s Store) readRow(st *state, dir, name string, f []string) (valid bool) {
	var c *checkout
	switch {
	case name == "repository" && len(f) == 1:
		st.gitDir = s.place(f[0])
	case name == "stash" && len(f) == 2:
		st.stashes = append(st.stashes, stash{f[0], f[1]})
	case name == "branch" && len(f) == 4:
		st.branches = append(st.branches, branch{f[0], f[1], f[2], f[3]})
	case name == "checkout" && len(f) == 11:
		c = newCheckout(kind(f[0]), s.place(f[1]), s.place(f[2]), s.place(f[3]))
		c.before, c.after, c.pendingAfter, c.autoMerge = head{f[4], f[5]}, head{f[6], f[7]}, f[8], f[9]
		readFlags(c.flags(), f[10])
	case name == "head" && len(f) == 5: // versions 1 and 2, where one without a work tree comes with stashes and branches
		if f[0] != "" {
			c = s.oldCheckout(s.place(f[0]), head{f[1], f[2]}, head{f[3], f[4]})
		}
	default:
		return len(st.checkouts) > 0 && len(f) > 0 && filepath.IsLocal(f[0]) && st.checkouts[len(st.checkouts)-1].readRow(name, f)
	}
	if c != nil {
		c.storage = storageOf(dir, len(st.checkouts))
		st.checkouts = append(st.checkouts, c)
	}
	return true
}

func (c *checkout) readRow(name string, f []string) (valid bool) {
	switch {
	case name == "file" && len(f) == 4:
		e := &entry{work: source(f[1]), copyPath: c.storage + "/" + f[0]}
		e.index, valid = readIndexEntries(f[2])
		readFlags(e.flags(), f[3])
		c.paths[f[0]] = e
		return valid && (!e.staged || len(e.index) > 0)
	case name == "content" && len(f) == 3 && c.paths[f[0]] != nil:
		e := c.paths[f[0]]
		e.mode, e.content, e.copyPath = readMode(f[1]), &f[2], ""
	case name == "folder" && len(f) == 2:
		c.folders[f[0]] = readMode(f[1])
	case name == "pending" && len(f) == 2 && isPendingName(f[0]):
		c.pending[f[0]] = f[1]
	default:
		return c.readOldRow(name, f)
	}
	return true
}

func (s Store) oldCheckout(workTree string, before, after head) *checkout {
	c := newCheckout(linkedTree, workTree, "", s.Repo.CommonDir)
	if workTree == s.Repo.WorkTree {
		c = checkoutOf(s.Repo)
	} else if workTree == s.Repo.Home() {
		c.kind, c.gitDir = mainTree, s.Repo.CommonDir
	}
	c.before, c.after, c.whole = before, after, true
	return c
}

// readOldRow reads versions 1 and 2, in which a saved path may be a whole folder.
func (c *checkout) readOldRow(name string, f []string) (valid bool) {
	e := entry{work: saved, lost: true}
	switch {
	case name == "doomed" && len(f) == 1:
	case name == "path" && len(f) == 6:
		e = entry{work: source(f[1]), setIndex: f[3] == "true", intended: f[4] == "true", lost: f[5] == "true"}
		e.index, valid = readIndexEntries(f[2])
		if !valid {
			return false
		}
		e.staged = e.lost && e.setIndex && len(e.index) == 1 && !e.intended
		e.copyPath = c.storage + "/" + f[0]
		c.paths[f[0]] = &e
	default:
		return false
	}
	isFolder := false
	// Version 2 spread a large folder over files and files.1 to files.7.
	for _, suffix := range []string{"", ".1", ".2", ".3", ".4", ".5", ".6", ".7"} {
		root := c.storage + suffix + "/"
		_ = filepath.WalkDir(root+f[0], func(stored string, found fs.DirEntry, err error) error {
			if err != nil || e.work != saved {
				return nil
			}
			name := filepath.Clean(stored[len(root):])
			if !found.IsDir() && c.paths[name] == nil {
				c.paths[name] = &entry{work: saved, lost: true, copyPath: stored}
			} else if !found.IsDir() {
				c.paths[name].work, c.paths[name].copyPath = saved, stored
			} else if name == f[0] {
				isFolder = true
			}
			return nil
		})
	}
	if isFolder {
		e.work = untouched
	}
	return true
}
