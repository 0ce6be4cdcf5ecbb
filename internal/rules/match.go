// Package rules holds a change against the policy's commit rules.
package rules

import (
	"bytes"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/coregx/ahocorasick"

	"gitlatch/config"
)

// Set is some rules, ready to match.
type Set struct {
	rules    []config.Rule
	parsed   []*syntax.Regexp // nil for a rule on paths alone
	compiled []*regexp.Regexp // on first use: most patterns are never needed

	// One pass finds the texts that the patterns cannot match without, so that more rules
	// cost little more. The rest are tried on every line.
	literals  *ahocorasick.Automaton
	owners    []int // for each literal, its rule
	folds     bool
	unaided   []int
	lowered   []byte
	candidate []int
}

// Validate reports each rule whose pattern does not compile.
func Validate(policy *config.Policy) error {
	var problems []error
	for _, rule := range policy.Rules {
		_, err := parse(rule)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func parse(rule config.Rule) (*syntax.Regexp, error) {
	if rule.Pattern == "" {
		return nil, nil
	}
	parsed, err := syntax.Parse(rule.Pattern, syntax.Perl)
	if err != nil {
		return nil, rule.Origin.Errorf("pattern", "rule %s: %v", rule.ID, err)
	}
	return parsed, nil
}

// Compile prepares rules.
func Compile(rules []config.Rule) (*Set, error) {
	s := &Set{rules: rules, parsed: make([]*syntax.Regexp, len(rules)), compiled: make([]*regexp.Regexp, len(rules))}
	var literals []string
	for i, rule := range rules {
		parsed, err := parse(rule)
		if s.parsed[i] = parsed; err != nil {
			return nil, err
		} else if parsed == nil {
			continue
		}
		needed := s.required(parsed)
		if needed == nil {
			s.unaided = append(s.unaided, i)
		}
		for _, literal := range needed {
			literals, s.owners = append(literals, literal), append(s.owners, i)
		}
	}
	if len(literals) == 0 {
		return s, nil
	}
	builder := ahocorasick.NewBuilder()
	for _, literal := range literals {
		builder.AddPattern(bytes.Clone(s.fold([]byte(literal))))
	}
	var err error
	s.literals, err = builder.Build()
	return s, err
}

// required returns texts of which every match holds one, or nil if it knows of none.
func (s *Set) required(re *syntax.Regexp) []string {
	if exact := s.exact(re); exact != nil && !slices.Contains(exact, "") {
		return exact
	}
	var best []string
	consider := func(texts []string) {
		if len(texts) > 0 && shortest(texts) > shortest(best) {
			best = texts
		}
	}
	switch re.Op {
	case syntax.OpCapture, syntax.OpPlus:
		return s.required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return s.required(re.Sub[0])
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			texts := s.required(sub)
			if texts == nil {
				return nil
			}
			best = append(best, texts...)
		}
	case syntax.OpConcat:
		run := []string{""}
		for _, sub := range re.Sub {
			next := s.exact(sub)
			if run = product(run, next); run == nil {
				consider(s.required(sub))
				if run = next; run == nil {
					run = []string{""}
				}
			}
			consider(run)
		}
	}
	return best
}

func shortest(texts []string) int {
	if len(texts) == 0 {
		return 0
	}
	return len(slices.MinFunc(texts, func(a, b string) int { return len(a) - len(b) }))
}

const maxAlternatives = 16

// exact returns all that re can match, if that is only a few texts.
func (s *Set) exact(re *syntax.Regexp) (texts []string) {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return []string{""}
	case syntax.OpLiteral:
		// U+FFFD also matches any byte that is not UTF-8.
		if !slices.Contains(re.Rune, '\ufffd') {
			s.folds = s.folds || re.Flags&syntax.FoldCase != 0
			return []string{string(re.Rune)}
		}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			for r := re.Rune[i]; r <= re.Rune[i+1]; r++ {
				if texts = append(texts, string(r)); len(texts) > 4 || r == '\ufffd' {
					return nil
				}
			}
		}
	case syntax.OpCapture:
		return s.exact(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			more := s.exact(sub)
			if texts = append(texts, more...); more == nil || len(texts) > maxAlternatives {
				return nil
			}
		}
	case syntax.OpConcat:
		texts = []string{""}
		for _, sub := range re.Sub {
			texts = product(texts, s.exact(sub))
		}
	}
	return texts
}

func product(heads, tails []string) (texts []string) {
	if len(heads)*len(tails) > maxAlternatives {
		return nil
	}
	for _, head := range heads {
		for _, tail := range tails {
			texts = append(texts, head+tail)
		}
	}
	return texts
}

// fold maps letters that match each other to one, if any pattern ignores case.
func (s *Set) fold(line []byte) []byte {
	if !s.folds {
		return line
	}
	s.lowered = slices.Grow(s.lowered[:0], len(line))[:len(line)]
	for i, c := range line {
		if c >= utf8.RuneSelf {
			return bytes.Map(func(r rune) rune { return unicode.ToLower(smallestFold(r)) }, line)
		}
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		s.lowered[i] = c
	}
	return s.lowered
}

func smallestFold(r rune) rune {
	smallest := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		smallest = min(smallest, other)
	}
	return smallest
}

// candidates returns the rules that may match a line. The result is valid until the next call.
func (s *Set) candidates(line []byte) []int {
	if s.literals == nil {
		return s.unaided
	}
	folded := s.fold(line)
	if _, found := s.literals.Find(folded, 0); !found { // IsMatch takes quadratic time on a long line
		return s.unaided
	}
	s.candidate = append(s.candidate[:0], s.unaided...)
	add := func(literal int) {
		if !slices.Contains(s.candidate, s.owners[literal]) {
			s.candidate = append(s.candidate, s.owners[literal])
		}
	}
	if len(line) > 4096 { // a list of all occurrences could be far larger than the line
		for literal := range s.owners {
			if bytes.Contains(folded, s.literals.Pattern(literal)) {
				add(literal)
			}
		}
		return s.candidate
	}
	for _, match := range s.literals.FindAllOverlapping(folded) {
		add(match.PatternID)
	}
	return s.candidate
}

// find returns where a rule's pattern first matches a line, or -1.
func (s *Set) find(rule int, line []byte) int {
	if s.compiled[rule] == nil {
		s.compiled[rule] = regexp.MustCompile(s.rules[rule].Pattern)
	}
	if at := s.compiled[rule].FindIndex(line); at != nil {
		return at[0]
	}
	return -1
}

// covers reports whether a rule applies to a file. No rule applies to the policy itself.
func covers(rule config.Rule, path string) bool {
	matches := func(glob string) bool {
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		// A folder's name stands for all that is in it.
		return strings.HasPrefix(path, strings.TrimSuffix(glob, "/")+"/") || doublestar.MatchUnvalidated(glob, path) ||
			strings.HasSuffix(glob, "/") && doublestar.MatchUnvalidated(glob+"**", path)
	}
	return path != config.RepoFile && (len(rule.Paths) == 0 || slices.ContainsFunc(rule.Paths, matches)) && !slices.ContainsFunc(rule.Exclude, matches)
}

// Fires reports whether a rule fires on an example: a line, or for a rule on paths a path.
func (s *Set) Fires(rule int, example string) bool {
	if s.parsed[rule] == nil {
		return covers(s.rules[rule], example)
	}
	for line := range bytes.Lines([]byte(example)) {
		if line = bytes.TrimRight(line, "\r\n"); slices.Contains(s.candidates(line), rule) && s.find(rule, line) >= 0 {
			return true
		}
	}
	return false
}
