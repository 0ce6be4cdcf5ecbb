package snapshot

import (
	"maps"
	"path"
	"slices"
	"strings"

	"gitlatch/internal/git"
)

// diffRow is a path in git's raw diff format.
type diffRow struct{ name, oldMode, newMode, oldObject string }

// readRawDiff passes over the lines that name commits.
func readRawDiff(out string) []diffRow {
	var changes []diffRow
	fields := git.Split(out, "\x00")
	for i := 0; i+1 < len(fields); i++ {
		_, raw, isChange := strings.Cut(fields[i], ":")
		if facts := strings.Fields(raw); isChange && len(facts) == 5 {
			i++
			changes = append(changes, diffRow{name: fields[i], oldMode: facts[0], newMode: facts[1], oldObject: facts[2]})
		}
	}
	return changes
}

// existing returns the objects that revisions name. A missing one is "". If git stops at a
// revision, as at an upstream that is not set, the rest are missing too.
func existing(client git.Client, revisions []string) ([]string, error) {
	objects := make([]string, len(revisions))
	if len(revisions) == 0 {
		return nil, nil
	}
	out, err := client.Feed(git.Lines(revisions), "cat-file", "--batch-check=%(objectname)").Output()
	for i, line := range git.Split(out, "\n") {
		if i < len(objects) && !strings.Contains(line, " ") {
			objects[i] = line
		}
	}
	if git.Exited(err, 128) {
		return objects, nil
	}
	return objects, err
}

// missing returns those of some ids that git certainly lacks.
func missing(client git.Client, ids []string) map[string]bool {
	gone := map[string]bool{}
	if len(ids) == 0 {
		return gone
	}
	out, _ := client.Feed(git.Lines(ids), "cat-file", "--batch-check=%(objectname)").Output()
	for _, line := range git.Split(out, "\n") {
		if id, lacks := strings.CutSuffix(line, " missing"); lacks {
			gone[id] = true
		}
	}
	return gone
}

// findNamed notes the objects that the words of a call name.
func (c *checkout) findNamed(words []string) error {
	var revisions []string
	for _, word := range words {
		if isRange(word) {
			from, to, _ := strings.Cut(strings.Replace(word, "...", "..", 1), "..")
			revisions = append(revisions, from, to)
		} else if !strings.Contains(word, "\n") {
			revisions = append(revisions, word)
		}
	}
	objects, err := existing(c.git, revisions)
	c.named = slices.Compact(slices.DeleteFunc(objects, func(object string) bool { return object == "" }))
	return err
}

// reach returns the paths at which the named trees have a file, and HEAD has none of that type.
func (c *checkout) reach() ([]string, error) {
	others := slices.DeleteFunc(slices.Clone(c.named), func(object string) bool { return object == c.before.commit })
	if len(others) == 0 {
		return nil, nil
	}
	from, err := c.treeBefore()
	if err != nil {
		return nil, err
	}
	diff := []string{"diff-tree", "-r", "-z", "--no-renames", "--diff-filter=ADT"}
	var out string
	if len(others) == 1 {
		out, err = c.git.Output(append(diff, from, others[0])...)
	} else {
		out, err = c.diffEach(diff, from, others)
	}
	var names []string
	isFile := map[string]bool{} // on either side
	for _, found := range readRawDiff(out) {
		isFile[found.name] = true
		// A submodule moves into a folder that is there.
		if found.newMode != noMode && (found.newMode != git.Gitlink || !c.realFolder(found.name)) {
			names = append(names, found.name)
		}
	}
	for name := range isFile {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			c.swaps = c.swaps || isFile[dir]
		}
	}
	return names, err
}

// diffEach compares one tree with many. diff-tree takes such pairs only as the ids of trees.
func (c *checkout) diffEach(diff []string, from string, others []string) (string, error) {
	var revisions, pairs []string
	for _, object := range append([]string{from}, others...) {
		revisions = append(revisions, object+"^{tree}")
	}
	trees, err := existing(c.git, revisions)
	if err != nil {
		return "", err
	}
	for _, tree := range trees[1:] {
		if tree != "" {
			pairs = append(pairs, trees[0]+" "+tree)
		}
	}
	return c.git.Feed(git.Lines(pairs), append(diff, "--stdin")...).Output()
}

func (c *checkout) treeBefore() (string, error) {
	if c.before.commit != "" {
		return c.before.commit, nil
	}
	return c.git.EmptyTree()
}

// reachOfHistory returns the paths near some others that any commit touches, back to where HEAD
// meets the commits that the call or a stopped command names. A rebase writes a file that one
// commit adds and the next removes.
func (c *checkout) reachOfHistory(near []string) ([]string, error) {
	var revisions []string
	for _, object := range slices.Concat([]string{c.before.commit}, c.named, c.pendingCommits()) {
		revisions = append(revisions, object+"^{commit}")
	}
	tips, err := existing(c.git, revisions)
	slices.Sort(tips)
	tips = slices.DeleteFunc(slices.Compact(tips), func(tip string) bool { return tip == "" })
	if err != nil || len(tips) == 0 || len(tips) == 1 && !c.fromRoot {
		return nil, err
	}
	base, err := c.git.Output(append([]string{"merge-base", "--octopus"}, tips...)...)
	if err != nil && !git.Exited(err, 1) {
		return nil, err
	}
	if base != "" && !c.fromRoot {
		tips = append(tips, "--not", strings.TrimSpace(base)+"^@")
	}
	commits, err := c.git.Output(append([]string{"rev-list"}, tips...)...)
	if err != nil {
		return nil, err
	}
	tops := map[string]bool{}
	for _, name := range near {
		top, _, _ := strings.Cut(name, "/")
		tops[top] = true
	}
	args := []string{"diff-tree", "--stdin", "-r", "-m", "--root", "-z", "--no-renames", "--"}
	args = append(args, fewPaths(slices.Collect(maps.Keys(tops)))...)
	out, err := c.git.With("--literal-pathspecs").Feed(strings.NewReader(commits), args...).Output()
	var names []string
	for _, found := range readRawDiff(out) {
		if found.newMode != git.Gitlink && found.oldMode != git.Gitlink {
			names = append(names, found.name)
		}
	}
	return names, err
}
