package rules

import (
	"slices"

	"gitlatch/config"
	"gitlatch/internal/git"
)

// Finding is a place where a rule fires.
type Finding struct {
	Commit string // empty for the index, and for a net change
	Branch string
	Path   string
	Line   int
	Text   string // may be cut or masked, and is empty far down a long list

	Secret  bool
	Lasting bool // it stays in the history, whatever a later commit does

	content uint64 // the same in each commit that has the line, or changes the file
	was     string // the blob that a changed file had
}

// Firing is all the findings of one rule.
type Firing struct {
	Rule     config.Rule
	Findings []Finding
	Headline string
}

// judge holds what git said about some work, so that all rules share it.
type judge struct {
	Work
	set      *Set
	git      git.Client
	diffs    map[span]*diff
	messages map[string][]byte
}

// Check returns the rules that fire on some work, in the policy's order.
func (s *Set) Check(client git.Client, work Work) ([]Firing, error) {
	return (&judge{Work: work, git: client}).check(s)
}

func (j *judge) check(s *Set) ([]Firing, error) {
	j.set, j.diffs = s, map[span]*diff{}
	var firings []Firing
	for _, r := range s.rules {
		found, err := r.kind.find(j, r)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			continue
		}
		// Two copies of the policy may state a rule differently. It is reported once, as the strictest has it.
		twin := slices.IndexFunc(firings, func(f Firing) bool { return f.Rule.ID == r.ID })
		switch {
		case twin < 0:
			firings = append(firings, r.firing(found))
		case r.Mode < firings[twin].Rule.Mode:
			firings[twin] = r.firing(found)
		case r.Mode == firings[twin].Rule.Mode:
			firings[twin] = r.firing(append(found, keep(firings[twin].Findings, found, place, false)...))
		}
	}
	return firings, nil
}

func (r *rule) firing(found []Finding) Firing {
	return Firing{r.Rule, found, "the rule " + r.ID + " " + r.kind.fault(r, len(found))}
}

// inDiffs applies a rule on files to each commit. What a later commit can take out again counts
// only if it is still there at the tip.
func (j *judge) inDiffs(r *rule, find func(*diff) []Finding) ([]Finding, error) {
	each, err := j.newIn(j.Commits, r, find)
	if err != nil {
		return nil, err
	}
	var found, passing []Finding
	for i, findings := range each {
		for _, f := range findings {
			switch {
			case j.Commits[i].Excused && !f.Secret:
			case f.Lasting || j.Net == nil:
				f.Commit = j.Commits[i].ID
				found = append(found, f)
			default:
				passing = append(passing, f)
			}
		}
	}
	if len(passing) == 0 {
		return found, nil
	}
	net, err := j.newIn([]Commit{*j.Net}, r, find)
	if err != nil {
		return nil, err
	}
	// The net change also holds what is not the user's own, such as a clean backport.
	return append(found, keep(net[0], passing, content, true)...), nil
}

// newIn returns for each commit what it has and all those that it builds on lack.
func (j *judge) newIn(commits []Commit, r *rule, find func(*diff) []Finding) ([][]Finding, error) {
	found := make([][]Finding, len(commits))
	for round := 0; ; round++ {
		var spans []span
		var of []int
		for i, commit := range commits {
			if s, ok := commit.span(round); ok && (round == 0 || len(found[i]) > 0) {
				spans = append(spans, s)
				of = append(of, i)
			}
		}
		if len(spans) == 0 {
			return found, nil
		}
		if err := j.compare(spans); err != nil {
			return nil, err
		}
		for k, i := range of {
			var here []Finding
			if d := j.diffs[spans[k]]; !slices.ContainsFunc(d.files, func(f *file) bool { return r.isNeeded(f.path) }) {
				here = find(d)
			}
			if spans[k].merged {
				here = keep(found[i], here, placeAndPast, true)
			} else if round > 0 {
				here = keep(found[i], here, place, true)
			}
			found[i] = here
		}
	}
}

func place(f Finding) Finding {
	return Finding{Commit: f.Commit, Branch: f.Branch, Path: f.Path, Line: f.Line}
}

// placeAndPast tells the sides of a merge apart: a file that both have changed must differ from both.
func placeAndPast(f Finding) Finding { return Finding{Path: f.Path, Line: f.Line, was: f.was} }

func content(f Finding) Finding { return Finding{content: f.content} }

// keep returns the findings that are among the others, or those that are not.
func keep(findings, others []Finding, key func(Finding) Finding, shared bool) []Finding {
	known := map[Finding]bool{}
	for _, f := range others {
		known[key(f)] = true
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return known[key(f)] != shared })
}

// Refuses reports whether any rule that fired does more than observe.
func Refuses(firings []Firing) bool {
	return slices.ContainsFunc(firings, func(f Firing) bool { return f.Rule.Mode == config.Refuse })
}
