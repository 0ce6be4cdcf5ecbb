package rules

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gitlatch/internal/git"
)

// lacksContent reports whether git may have failed because a partial clone lacks a file.
func (j *judge) lacksContent(err error) bool {
	if j.git.Online || !git.Exited(err, 128) && !errors.Is(err, errMissing) {
		return false
	}
	promisors, err := j.git.Output("config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`)
	return err == nil && promisors != ""
}

// comparePartly leaves out the content that a partial clone lacks. That came from a remote, as in
// a merge, so it is nobody's here to answer for. Only the old version of a rewritten file is fetched.
func (j *judge) comparePartly(d *diff) error {
	*d = *newDiff(d.span)
	if err := j.compareAlone(d, listOptions); err != nil {
		return err
	}
	var blobs strings.Builder
	for _, f := range d.files {
		if blob := cmp.Or(f.blob, f.oldBlob); blob != "" {
			blobs.WriteString(blob + "\n")
		}
	}
	out, err := j.git.Feed(strings.NewReader(blobs.String()), "rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin").Output()
	if err != nil {
		return err
	}
	present := map[string]bool{}
	for blob := range strings.FieldsSeq(out) {
		present[blob] = true
	}
	var paths []string
	lacking := slices.DeleteFunc(d.files, func(f *file) bool {
		isPresent := present[cmp.Or(f.blob, f.oldBlob)]
		if isPresent {
			paths = append(paths, f.path)
		}
		return isPresent
	})
	d.files = nil
	if len(paths) > 0 {
		online := *j
		online.git = j.git.With("--literal-pathspecs")
		online.git.Env = j.git.Env.Unset("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
		online.git.Online = true
		err = online.compareAlone(d, j.set.diffOptions(), paths...)
		if err == nil {
			err = online.inspect([]*diff{d})
		}
	}
	d.files = append(d.files, lacking...)
	return err
}
