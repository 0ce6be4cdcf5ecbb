package rules

import (
	"iter"
	"slices"

	"gitlatch/config"
	"gitlatch/internal/git"
)

// Change is a commit, or the index, and the commits that it builds on.
// Only what is new to every one of them is its own.
type Change struct {
	Tip   string // empty for the index
	Bases []string
}

// Finding is a place where a rule fires.
type Finding struct {
	Path string
	Line int    // 0 for a rule on paths
	Text string // may be cut, and is empty far down a long list
}

// Firing is all the findings of one rule.
type Firing struct {
	Rule  config.Rule
	Count int
	All   iter.Seq[Finding]
}

// Check returns the rules that fire on a change, in the policy's order.
func (s *Set) Check(client git.Client, change Change) ([]Firing, error) {
	if len(s.rules) == 0 {
		return nil, nil
	}
	if len(change.Bases) == 0 {
		empty, err := client.EmptyTree()
		if change.Bases = []string{empty}; err != nil {
			return nil, err
		}
	}
	own, err := s.scanPatch(client, change.Bases[0], change.Tip)
	for _, base := range change.Bases[1:] {
		if err != nil || len(own.hits) == 0 {
			break
		}
		var other *scan
		if other, err = s.scanPatch(client, base, change.Tip); err == nil {
			own.keepShared(other)
		}
	}
	if err != nil {
		return nil, err
	}
	return own.firings(), nil
}

func (sc *scan) keepShared(other *scan) {
	type place struct {
		rule, line int32
		path       string
	}
	shared := map[place]bool{}
	for _, h := range other.hits {
		shared[place{h.rule, h.line, other.files[h.file].path}] = true
	}
	sc.hits = slices.DeleteFunc(sc.hits, func(h hit) bool { return !shared[place{h.rule, h.line, sc.files[h.file].path}] })
}

// firings reports a rule that two copies of the policy state differently once, as the strictest has it.
func (sc *scan) firings() []Firing {
	first := make([]int, len(sc.rules))
	for i, rule := range sc.rules {
		first[i] = slices.IndexFunc(sc.rules, func(r config.Rule) bool { return r.ID == rule.ID && r.Mode == rule.Mode })
	}
	slices.SortStableFunc(sc.hits, func(a, b hit) int { return first[a.rule] - first[b.rule] })
	hits := slices.CompactFunc(sc.hits, func(a, b hit) bool { return first[a.rule] == first[b.rule] && a.file == b.file && a.line == b.line })
	var all []Firing
	for len(hits) > 0 {
		count := 1
		for count < len(hits) && first[hits[count].rule] == first[hits[0].rule] {
			count++
		}
		own := hits[:count]
		all, hits = append(all, Firing{Rule: sc.rules[own[0].rule], Count: count, All: func(yield func(Finding) bool) {
			for _, h := range own {
				if !yield(Finding{sc.files[h.file].path, int(h.line), sc.excerpts[h]}) {
					return
				}
			}
		}}), hits[count:]
	}
	return slices.DeleteFunc(slices.Clone(all), func(f Firing) bool {
		return f.Rule.Mode != config.Refuse && slices.ContainsFunc(all, func(o Firing) bool { return o.Rule.ID == f.Rule.ID && o.Rule.Mode == config.Refuse })
	})
}

// Refuses reports whether any rule that fired does more than observe.
func Refuses(firings []Firing) bool {
	return slices.ContainsFunc(firings, func(f Firing) bool { return f.Rule.Mode == config.Refuse })
}
