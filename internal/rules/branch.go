package rules

import (
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
)

// onBranch judges the name of the branch that is committed on, or pushed to.
var onBranch = kind{
	fault:   func(_ *rule, count int) string { return "fires on " + text.Count(count, "branch name") },
	find:    (*judge).inBranches,
	example: func(_ *Set, r *rule, example string) bool { return r.matches([]byte(example)) != nil },
}

func (j *judge) inBranches(r *rule) ([]Finding, error) {
	var found []Finding
	for _, branch := range j.Branches {
		// An agent is told that it may park its work on a draft, so that name needs no other form.
		if r.Pattern == "" && j.IsDraft != nil && j.IsDraft(branch) {
			continue
		}
		if r.matches([]byte(branch)) != nil {
			found = append(found, Finding{Branch: audit.Redact(branch)})
		}
	}
	return found, nil
}
