package rules

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gitlatch/internal/git"
)

// span is two commits to compare. An empty base is the empty tree, and an empty tip is the index.
type span struct {
	base, tip string
	root      bool // the tip has no parents
	merged    bool // the base was merged into the tip, perhaps as a subtree: its files may be anywhere now
}

// diff is the files that differ in a span, and those of their lines that a rule fires on.
type diff struct {
	span
	files          []*file
	added, removed map[int][]match // by rule
}

type file struct {
	path          string
	blob, oldBlob string // empty where there is none, as for a submodule
	size, oldSize int64
	binary        bool
	probed        bool           // binary is known
	covered       map[*rule]bool // remembered, since many lines ask
}

func (f *file) isCoveredBy(r *rule) bool {
	covered, known := f.covered[r]
	if !known {
		if f.covered == nil {
			f.covered = map[*rule]bool{}
		}
		covered = r.covers(f.path)
		f.covered[r] = covered
	}
	return covered
}

func (d *diff) has(path string) bool {
	return slices.ContainsFunc(d.files, func(f *file) bool { return f.path == path })
}

// oldBlobs returns the contents that a file may have been moved from.
func (d *diff) oldBlobs(r *rule) map[string]bool {
	blobs := map[string]bool{}
	for _, f := range d.files {
		if f.oldBlob != "" && (d.merged || f.isCoveredBy(r)) {
			blobs[f.oldBlob] = true
		}
	}
	return blobs
}

// These give the same output whatever the user's settings and attributes.
var (
	listOptions  = []string{"--raw", "--no-abbrev", "--no-renames", "--no-color", "--ignore-submodules=none"}
	patchOptions = []string{"-p", "-U0", "--text", "--no-ext-diff", "--no-textconv", "--no-prefix", "--submodule=short"}
)

func (s *Set) diffOptions() []string {
	if s.needsPatches {
		return slices.Concat(listOptions, patchOptions)
	}
	return listOptions
}

func newDiff(s span) *diff {
	return &diff{span: s, added: map[int][]match{}, removed: map[int][]match{}}
}

// compare has git compare the spans that it has not compared yet.
func (j *judge) compare(spans []span) error {
	var fresh []*diff
	for _, s := range spans {
		if j.diffs[s] == nil {
			j.diffs[s] = newDiff(s)
			fresh = append(fresh, j.diffs[s])
		}
	}
	if err := j.compareAll(fresh); !j.lacksContent(err) {
		return err
	}
	for _, d := range fresh {
		if err := j.comparePartly(d); err != nil {
			return err
		}
	}
	return nil
}

// compareAll needs one process for any number of commits.
func (j *judge) compareAll(diffs []*diff) error {
	var batch []*diff
	var input strings.Builder
	for _, d := range diffs {
		if d.tip != "" && (d.base != "" || d.root) {
			batch = append(batch, d)
			fmt.Fprintln(&input, strings.TrimSpace(d.tip+" "+d.base))
		} else if err := j.compareAlone(d, j.set.diffOptions()); err != nil {
			return err
		}
	}
	if len(batch) > 0 {
		args := slices.Concat([]string{"diff-tree", "-r", "--stdin", "--always", "--root"}, j.set.diffOptions())
		query := j.git.With("-c", "core.quotePath=true").Feed(strings.NewReader(input.String()), args...)
		if err := readAll(query, &patchReader{set: j.set, waiting: batch}); err != nil {
			return err
		}
	}
	return j.inspect(diffs)
}

// inspect finds out what a patch does not tell about its files.
func (j *judge) inspect(diffs []*diff) error {
	if j.set.needsSizes {
		if err := measure(j.git, diffs); err != nil {
			return err
		}
	}
	return probe(j.git, diffs)
}

func (j *judge) compareAlone(d *diff, options []string, paths ...string) (err error) {
	base := d.base
	if base == "" {
		base, err = j.git.EmptyTree()
		if err != nil {
			return err
		}
	}
	args := slices.Concat([]string{"diff-tree", "-r"}, options, []string{base, d.tip, "--"})
	if d.tip == "" {
		args = slices.Concat([]string{"diff-index", "--cached", "--ita-invisible-in-index"}, options, []string{base, "--"})
	}
	return readAll(j.git.With("-c", "core.quotePath=true").Start(append(args, paths...)...), &patchReader{set: j.set, diff: d})
}

func readAll(query *git.Query, reader *patchReader) error {
	err := reader.readAll(query)
	err = cmp.Or(err, query.Close())
	if err == nil && len(reader.waiting) > 0 {
		return fmt.Errorf("git diff-tree said nothing about the commit %.12s", reader.waiting[0].tip)
	}
	return err
}

// probe looks at the beginning of each changed file with a match, which the patch did not show.
func probe(client git.Client, diffs []*diff) error {
	var asked []*file
	var blobs strings.Builder
	for _, d := range diffs {
		for _, matches := range d.added {
			for _, m := range matches {
				if !m.file.probed {
					m.file.probed = true
					asked = append(asked, m.file)
					blobs.WriteString(m.file.blob + "\n")
				}
			}
		}
	}
	if len(asked) == 0 {
		return nil
	}
	query := client.Feed(strings.NewReader(blobs.String()), "cat-file", "--batch=%(objectsize)")
	reader := bufio.NewReaderSize(query, 64<<10)
	for _, f := range asked {
		var size int
		if _, err := fmt.Fscanln(reader, &size); err != nil {
			return cmp.Or(query.Close(), fmt.Errorf("git cat-file cannot read %s: %w", f.path, err))
		}
		start, peekErr := reader.Peek(min(size, binaryProbe))
		f.binary = isBinary(start)
		if _, err := reader.Discard(size + 1); cmp.Or(peekErr, err) != nil {
			return cmp.Or(query.Close(), fmt.Errorf("git cat-file gave only a part of %s", f.path))
		}
	}
	return query.Close()
}
