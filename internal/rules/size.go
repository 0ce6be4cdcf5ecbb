package rules

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/text"
)

// onSize bounds files in every commit, since each clone would carry them for good.
var onSize = kind{
	fault: func(r *rule, count int) string {
		return fmt.Sprintf("fires on %s of more than %d kB", text.Count(count, "file"), r.MaxSizeKB)
	},
	find: func(j *judge, r *rule) ([]Finding, error) {
		return j.inDiffs(r, func(d *diff) []Finding { return d.oversized(r) })
	},
	// An example is a path and its size in kB. Without a size, it is too large.
	example: func(_ *Set, r *rule, example string) bool {
		space := strings.LastIndexByte(example, ' ')
		size, err := strconv.Atoi(example[space+1:])
		if space < 0 || err != nil {
			return r.covers(example)
		}
		return r.covers(example[:space]) && size > r.MaxSizeKB
	},
}

// oversized leaves out a file that was too large before, and only moves or shrinks.
func (d *diff) oversized(r *rule) []Finding {
	moved := d.oldBlobs(r)
	var found []Finding
	for _, f := range d.files {
		if f.size > max(int64(r.MaxSizeKB)<<10, f.oldSize) && f.isCoveredBy(r) && !moved[f.blob] {
			found = append(found, Finding{Path: f.path, Text: fmt.Sprint((f.size+1023)>>10, " kB"), Lasting: true})
		}
	}
	return found
}

var errMissing = errors.New("git has no size for a file")

// measure asks git for the sizes of the files, all at once.
func measure(client git.Client, diffs []*diff) error {
	var blobs strings.Builder
	var into []*int64
	for _, d := range diffs {
		for _, f := range d.files {
			if f.blob != "" {
				blobs.WriteString(f.blob + "\n")
				into = append(into, &f.size)
			}
			if f.blob != "" && f.oldBlob != "" {
				blobs.WriteString(f.oldBlob + "\n")
				into = append(into, &f.oldSize)
			}
		}
	}
	if len(into) == 0 {
		return nil
	}
	out, err := client.Feed(strings.NewReader(blobs.String()), "cat-file", "--buffer", "--batch-check=%(objectsize)").Output()
	if err != nil {
		return err
	}
	sizes := git.Split(out, "\n")
	if len(sizes) != len(into) {
		return fmt.Errorf("git cat-file gave %d sizes for %d files", len(sizes), len(into))
	}
	for i, size := range sizes {
		*into[i], err = strconv.ParseInt(size, 10, 64)
		if err != nil {
			return fmt.Errorf("%w: %s", errMissing, size)
		}
	}
	return nil
}
