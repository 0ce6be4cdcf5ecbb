package snapshot

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// Up to this many untracked files and folders are held for every call. The others are bulk,
// which is held only where a tree that the call can reach has a path.
const (
	fewFiles  = 64
	largeFile = 16 << 20
)

func (c *checkout) noteUntracked(s scope) error {
	for _, name := range s.files {
		if info := c.occupant(name); info != nil && !info.IsDir() && (c.paths[name] != nil || !c.isTracked(name)) {
			c.noteFile(name, info)
			c.paths[name].inPlace = c.paths[name].inPlace || info.Size() <= smallFile
		}
	}
	var swept, bulk []string
	budget := fewFiles
	if s.runsPrograms {
		budget = 0
	}
	untracked := c.listed("?")
	slices.SortStableFunc(untracked, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, name := range untracked {
		name = strings.TrimSuffix(name, "/")
		switch {
		case s.sweeps == sweepAll, s.sweeps == sweepSubfolders && strings.Contains(name, "/"):
			swept = append(swept, name)
		case s.only != nil || len(bulk) < fewFiles && isRebuilt(c.abs(name)):
		case !c.noteIfSmall(name, &budget):
			bulk = append(bulk, name)
		}
	}
	if s.sweeps == sweepAll {
		swept = append(swept, c.repositoriesInTrackedFolders()...)
	}
	if err := c.noteTrees(swept); err != nil || len(bulk) == 0 && !s.submodules && !c.has((*entry).isWork) {
		return err
	}
	if err := c.findNamed(s.words); err != nil {
		return err
	}
	reach, err := c.reach()
	if err == nil && len(bulk) > 0 && (s.history || len(c.pending) > 0) {
		var passed []string
		passed, err = c.reachOfHistory(bulk)
		reach = append(reach, passed...)
	}
	if git.Exited(err, 128) { // as when a partial clone lacks a tree
		return c.noteTrees(bulk)
	}
	for _, name := range reach {
		hasNoFile := c.occupant(name) == nil || c.realFolder(name)
		if c.paths[name] == nil && hasNoFile && !c.isTracked(name) {
			c.paths[name] = &entry{work: absent, setIndex: true}
		}
	}
	return cmp.Or(err, c.noteTrees(slices.Concat(c.inTheWay(reach), namesakes(bulk, reach))))
}

// namesakes returns the untracked files that are called like a new one, which a merge may move
// there along with a renamed folder.
func namesakes(untracked, added []string) []string {
	bases := map[string]bool{}
	for _, name := range added {
		bases[path.Base(name)] = true
	}
	return slices.DeleteFunc(untracked, func(name string) bool { return !bases[path.Base(name)] })
}

// repositoriesInTrackedFolders returns the git folders that git itself never lists.
func (c *checkout) repositoriesInTrackedFolders() []string {
	var found []string
	seen := map[string]bool{".": true}
	for _, name := range c.listed("HhSsMm") {
		for dir := path.Dir(name); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			if c.occupant(dir+"/.git") != nil {
				found = append(found, dir+"/.git")
			}
		}
	}
	return found
}

// noteIfSmall notes a file, or all of a folder, if the budget allows.
func (c *checkout) noteIfSmall(name string, budget *int) bool {
	found := map[string]fs.FileInfo{}
	for next := []string{name}; len(next) > 0; next = next[1:] {
		if len(found)+len(next) > *budget {
			*budget -= len(found)/4 + 1 // many large folders must not add up
			return false
		}
		info := c.occupant(next[0])
		if info != nil && info.Size() > largeFile {
			return false
		}
		found[next[0]] = info
		if info != nil && info.IsDir() {
			for _, child := range readNames(c.abs(next[0]), *budget+1) {
				next = append(next, next[0]+"/"+child)
			}
		}
	}
	*budget -= len(found)
	for name, info := range found {
		c.noteFile(name, info)
	}
	return true
}

// noteTrees notes the untracked files at and below some paths, except in folders that a tool rebuilds.
func (c *checkout) noteTrees(names []string) error {
	rebuilt := map[string]string{} // by the path that tells whether it is ignored
	above := map[string]bool{}
	for _, name := range names {
		if c.belowRebuilt(name, above) {
			rebuilt[c.probe(name)] = name
		} else {
			c.noteTree(name, rebuilt)
		}
	}
	if len(rebuilt) == 0 {
		return nil
	}
	// If this fails, they count as not ignored and are held.
	ignored, _ := c.git.Feed(git.Join(slices.Collect(maps.Keys(rebuilt)), "\x00"), "check-ignore", "-z", "--stdin", "--no-index").Output()
	for _, probe := range git.Split(ignored, "\x00") {
		delete(rebuilt, probe)
	}
	for _, name := range rebuilt {
		c.noteTree(name, nil)
	}
	return nil
}

func (c *checkout) noteTree(name string, rebuilt map[string]string) {
	info := c.occupant(name)
	switch {
	case info == nil || name == ".git":
	case !info.IsDir():
		if c.paths[name] != nil && c.paths[name].work != asIndexed || !c.isTracked(name) {
			c.noteFile(name, info)
		}
	case rebuilt != nil && name != "." && isRebuilt(c.abs(name)):
		rebuilt[c.probe(name)] = name
	default:
		c.noteFile(name, info)
		for _, child := range readNames(c.abs(name), 0) {
			c.noteTree(path.Join(name, child), rebuilt)
		}
	}
}

// probe names something in a folder, since some ignore their content and not themselves.
func (c *checkout) probe(name string) string {
	if c.realFolder(name) {
		return "./" + name + "/any"
	}
	return "./" + name
}

// isRebuilt reports whether a tool can make a folder again.
func isRebuilt(dir string) bool {
	base := filepath.Base(dir)
	return base == "node_modules" || base == "__pycache__" || files.Exists(dir+"/CACHEDIR.TAG") || files.Exists(dir+"/pyvenv.cfg")
}

func (c *checkout) belowRebuilt(name string, known map[string]bool) bool {
	dir := path.Dir(name)
	if _, seen := known[dir]; !seen && dir != "." {
		known[dir] = isRebuilt(c.abs(dir)) || c.belowRebuilt(dir, known)
	}
	return known[dir]
}

// noteFile notes a file, a link or a folder. A socket or a pipe holds nothing.
func (c *checkout) noteFile(name string, info fs.FileInfo) {
	if info == nil || name == "." || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return
	}
	if _, noted := c.folders[path.Dir(name)]; !noted {
		c.noteFile(path.Dir(name), c.occupant(path.Dir(name)))
	}
	if info.IsDir() {
		c.folders[name] = info.Mode() & permissions
		return
	}
	if c.paths[name] == nil {
		c.paths[name] = &entry{}
	}
	e := c.paths[name]
	e.work, e.mode, e.info = saved, info.Mode(), info
}

func (c *checkout) isTracked(name string) bool {
	if c.tracked == nil {
		names := c.listed("HhSsMm")
		c.tracked = make(map[string]bool, len(names))
		for _, tracked := range names {
			c.tracked[tracked] = true
		}
	}
	return c.tracked[name]
}

// occupant returns what is at a path, or nil. Like git, it follows no link on the way.
func (c *checkout) occupant(name string) fs.FileInfo {
	if !c.realFolder(path.Dir(name)) {
		return nil
	}
	info, _ := os.Lstat(c.abs(name))
	return info
}

// folder is occupant for a path that many others lie below, so it looks only once.
func (c *checkout) folder(dir string) fs.FileInfo {
	info, known := c.seen[dir]
	if !known {
		info = c.occupant(dir)
		c.seen[dir] = info
	}
	return info
}

func (c *checkout) realFolder(dir string) bool {
	return dir == "." || c.folder(dir) != nil && c.folder(dir).IsDir()
}

// blocker returns the file or link that stands where a path needs a folder, or "".
func (c *checkout) blocker(name string) string {
	dir := path.Dir(name)
	if c.realFolder(dir) {
		return ""
	}
	if c.folder(dir) != nil {
		return dir
	}
	return c.blocker(dir)
}

// inTheWay returns what has to go if files are written at some paths.
func (c *checkout) inTheWay(names []string) []string {
	taken := map[string]bool{}
	for _, name := range names {
		if c.occupant(name) != nil {
			taken[name] = true
		} else if blocker := c.blocker(name); blocker != "" {
			taken[blocker] = true
		}
	}
	return slices.Collect(maps.Keys(taken))
}

// holdCleaned goes by the dry run: aimed at one ignored file, clean may take the whole ignored folder.
func (h *Held) holdCleaned() error {
	inv := h.call.Inv.WithOptions("--dry-run", "--no-quiet", "--no-interactive")
	if !inv.On("force") && !h.call.Inv.On("interactive") && h.call.Config.Bool("clean.requireforce", true) {
		return nil
	}
	out, err := h.store.Git.With("-c", "core.quotePath=true").Output(append([]string{"clean"}, inv.Rest()...)...)
	// A dry run that fails on some paths still lists others, which the real run deletes.
	if err != nil && !git.Exited(err, 1, 128, 129) {
		return err
	}
	c := checkoutOf(h.store.Repo)
	c.aim(h.store.Git)
	h.checkouts = append(h.checkouts, c)
	var names []string
	for _, line := range git.Split(out, "\n") {
		quoted, removes := strings.CutPrefix(line, "Would remove ")
		if name, inside := files.Within(c.workTree, files.Resolve(h.startDir, git.Unquote(quoted))); removes && inside {
			names = append(names, name)
		}
	}
	return c.noteTrees(names)
}
