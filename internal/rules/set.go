// Package rules holds commits against the policy's commit rules.
package rules

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gitlatch/config"
)

// Set is some rules, ready to match.
type Set struct {
	rules []*rule
	lines sieve

	needsPatches, needsSizes bool // besides the list of changed files
}

type rule struct {
	config.Rule
	kind  *kind
	index int

	pattern, unless *regexp.Regexp // compiled on first use: most are never needed
}

// kind is a kind of rule. Each has a file of its own.
type kind struct {
	fault   func(r *rule, count int) string // ends the sentence that begins "the rule ID"
	find    func(j *judge, r *rule) ([]Finding, error)
	example func(s *Set, r *rule, example string) bool
}

func kindOf(r config.Rule) *kind {
	switch {
	case r.On == config.OnMessage:
		return &onMessage
	case r.On == config.OnBranch:
		return &onBranch
	case r.MaxSizeKB > 0:
		return &onSize
	case r.MatchesText():
		return &onLines
	}
	return &onPaths
}

// Validate reports each regular expression that does not compile.
func Validate(policy *config.Policy) error {
	var problems []error
	for _, r := range policy.Rules {
		_, err := parse(r)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// parse checks both of a rule's expressions, and returns its pattern if it has one.
func parse(r config.Rule) (*syntax.Regexp, error) {
	if _, err := syntax.Parse(r.Unless, syntax.Perl); err != nil {
		return nil, r.Origin.Errorf("unless", "rule %s: %v", r.ID, err)
	}
	if r.Pattern == "" {
		return nil, nil
	}
	parsed, err := syntax.Parse(r.Pattern, syntax.Perl)
	if err != nil {
		return nil, r.Origin.Errorf("pattern", "rule %s: %v", r.ID, err)
	}
	return parsed, nil
}

// Compile prepares rules.
func Compile(rules []config.Rule) (*Set, error) {
	s := &Set{}
	for i, r := range rules {
		parsed, err := parse(r)
		if err != nil {
			return nil, err
		}
		s.rules = append(s.rules, &rule{Rule: r, kind: kindOf(r), index: i})
		switch kindOf(r) {
		case &onLines:
			s.needsPatches = true
			s.lines.add(i, parsed)
		case &onSize:
			s.needsSizes = true
		}
	}
	return s, s.lines.build()
}

// Fires reports whether the rule at an index fires on one of its examples.
func (s *Set) Fires(index int, example string) bool {
	r := s.rules[index]
	return r.kind.example(s, r, example)
}

// matches returns the first places where the rule fires on a text. Without a pattern, that is all of it.
func (r *rule) matches(text []byte) [][]int {
	const enough = 100
	if r.pattern == nil {
		r.pattern = regexp.MustCompile(r.Pattern)
		r.unless = regexp.MustCompile(r.Unless)
	}
	spans := [][]int{{0, len(text)}}
	if r.Pattern != "" {
		spans = r.pattern.FindAllIndex(text, enough)
	}
	if spans != nil && r.Unless != "" && r.unless.Match(text) {
		return nil
	}
	return spans
}

// covers reports whether the rule applies to a file. No rule applies to the policy itself.
func (r *rule) covers(path string) bool {
	return path != config.RepoFile && (len(r.Paths) == 0 || matchesAny(r.Paths, path)) && !matchesAny(r.Exclude, path)
}

// matchesAny reports whether a glob matches a path. A folder's name stands for all that is in it.
func matchesAny(globs []string, path string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		folder, endsInSlash := strings.CutSuffix(glob, "/")
		if endsInSlash {
			glob += "**"
		}
		return strings.HasPrefix(path, folder+"/") || doublestar.MatchUnvalidated(glob, path)
	})
}
