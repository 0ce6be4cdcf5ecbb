package snapshot

import (
	"slices"
	"strings"

	"gitlatch/internal/git"
)

// row is a path that git status lists.
type row struct {
	name             string
	staged, unstaged byte // '.' for no change
	index            []string
	submodule        bool // in HEAD and the index it is nothing else
}

func (c *checkout) startStatus(only []string) *git.Query {
	args := []string{"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no",
		"--no-branch", "--no-show-stash", "--ignore-submodules=dirty", "--"}
	return c.git.With("--literal-pathspecs").Start(append(args, fewPaths(only)...)...)
}

func (c *checkout) startListing(only []string, options ...string) *git.Query {
	return c.git.With("--literal-pathspecs").Start(slices.Concat([]string{"ls-files", "-z", "-v"}, options, []string{"--"}, fewPaths(only))...)
}

// fewPaths gives up a long list, since git matches each file against each path.
func fewPaths(only []string) []string {
	if len(only) > 64 {
		return nil
	}
	return only
}

func readStatus(status *git.Query) ([]row, error) {
	out, err := status.Output()
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, line := range git.Split(out, "\x00") {
		var r row
		var modes []string
		switch line[0] {
		case '1': // 1 XY SUB HEAD-MODE INDEX-MODE WORK-MODE HEAD-OBJECT INDEX-OBJECT PATH
			fields := strings.SplitN(line, " ", 9)
			r.name, modes = fields[8], fields[3:5]
			r.index = indexEntry(fields[4], fields[7], "0")
		case 'u': // u XY SUB, three modes, WORK-MODE, three objects, PATH
			fields := strings.SplitN(line, " ", 11)
			r.name, modes = fields[10], fields[3:6]
			for i, stage := range []string{"1", "2", "3"} {
				r.index = append(r.index, indexEntry(fields[3+i], fields[7+i], stage)...)
			}
		default:
			continue
		}
		r.staged, r.unstaged = line[2], line[3]
		r.submodule = slices.Contains(modes, git.Gitlink) &&
			!slices.ContainsFunc(modes, func(mode string) bool { return mode != git.Gitlink && mode != noMode })
		rows = append(rows, r)
	}
	return rows, nil
}

const noMode = "000000"

func indexEntry(mode, object, stage string) []string {
	if mode == noMode {
		return nil
	}
	return []string{mode + " " + object + " " + stage}
}

func objectOf(indexEntry string) string      { return strings.Fields(indexEntry)[1] }
func hasStage(indexEntry, stage string) bool { return strings.HasSuffix(indexEntry, " "+stage) }
func isGitlink(indexEntry string) bool       { return strings.HasPrefix(indexEntry, git.Gitlink) }

// listed returns the names that have one of the tags of ls-files -v.
func (c *checkout) listed(tags string) []string {
	var names []string
	for line := range strings.SplitSeq(c.listing, "\x00") {
		if line != "" && strings.IndexByte(tags, line[0]) >= 0 {
			names = append(names, line[len("H "):])
		}
	}
	return names
}

func (c *checkout) readIndex(only []string) (map[string][]string, error) {
	out, err := c.git.With("--literal-pathspecs").Output(append([]string{"ls-files", "-z", "--stage", "--"}, fewPaths(only)...)...)
	index := make(map[string][]string, strings.Count(out, "\x00"))
	for _, line := range git.Split(out, "\x00") {
		facts, name, _ := strings.Cut(line, "\t")
		index[name] = append(index[name], facts)
	}
	return index, err
}
