package rules

import (
	"hash/maphash"
	"slices"
	"strings"

	"gitlatch/internal/sys/text"
)

// onPaths forbids any change to some files, or with needs any change that comes alone.
var onPaths = kind{
	fault: func(r *rule, count int) string {
		return "does not let " + text.Count(count, "file") + " change" + r.unmetNeeds()
	},
	find: func(j *judge, r *rule) ([]Finding, error) {
		return j.inDiffs(r, func(d *diff) []Finding { return d.changedFiles(r) })
	},
	example: func(_ *Set, r *rule, example string) bool {
		if len(r.Needs) == 0 {
			return r.covers(example)
		}
		paths := strings.Fields(example)
		return slices.ContainsFunc(paths, r.covers) && !slices.ContainsFunc(paths, r.isNeeded)
	},
}

func (d *diff) changedFiles(r *rule) []Finding {
	var arrived map[string]bool
	if d.merged {
		arrived = d.oldBlobs(r)
	}
	var found []Finding
	for _, f := range d.files {
		removesSecret := r.Secret && f.blob == ""
		if f.isCoveredBy(r) && !arrived[f.blob] && !removesSecret {
			found = append(found, Finding{Path: f.path, Secret: r.Secret, Lasting: r.Secret, content: maphash.String(seed, f.path), was: f.oldBlob})
		}
	}
	return found
}

// isNeeded reports whether a change to a file satisfies the rule.
func (r *rule) isNeeded(path string) bool { return matchesAny(r.Needs, path) }

func (r *rule) unmetNeeds() string {
	if len(r.Needs) == 0 {
		return ""
	}
	return " without a change to " + strings.Join(r.Needs, " or ")
}
