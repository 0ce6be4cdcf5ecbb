package rules

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"gitlatch/internal/gitfiles"
)

var errCrowded = errors.New("old lines may use up the excerpts")

// scanBlobs finds what scanPatch would, from whole files and without a process. It returns nil
// where that takes a diff, as when a matching line was copied or moved.
func (s *Set) scanBlobs(repo *gitfiles.Repo, base, tip string) *scan {
	if repo == nil || len(s.unaided) > 0 { // such a pattern is too slow for all the unchanged lines
		return nil
	}
	changes, err := repo.Changes(base, tip)
	sc := s.newScan()
	match := func(blob, path string, added bool) {
		if blob == "" || err != nil {
			return
		}
		var content []byte
		if content, err = repo.Blob(blob, path); added && isBinary(content) {
			return
		}
		number := int32(0)
		for line := range bytes.Lines(content) {
			number++
			if sc.match(line, number, added); len(sc.excerpts) >= maxExcerpts {
				err = errCrowded
				return
			}
		}
	}
	old := map[hit]int{}
	var unread []string // old versions that matter only if a line is left to report
	for _, change := range changes {
		sc.startFile(change.Path)
		first := len(sc.hits)
		if slices.ContainsFunc(s.owners, sc.covers) {
			match(change.New.Blob(), change.Path, true)
		}
		if len(sc.hits) == first {
			unread = append(unread, change.Old.Blob())
			continue
		}
		match(change.Old.Blob(), "", false)
		maps.Copy(old, sc.removed)
		sc.hits = append(sc.hits[:first], sc.withoutMoved(sc.hits[first:])...)
		clear(sc.removed)
	}
	if slices.ContainsFunc(sc.hits, func(h hit) bool { return h.line > 0 }) {
		for _, blob := range unread {
			match(blob, "", false)
		}
		maps.Copy(old, sc.removed)
	}
	if err != nil || slices.ContainsFunc(sc.hits, func(h hit) bool { return old[h.anywhere()] > 0 }) {
		return nil
	}
	return sc
}
