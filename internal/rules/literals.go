package rules

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/coregx/ahocorasick"
)

// sieve tells which rules may match a line. One pass finds the texts that the patterns cannot
// match without, so that more rules cost little more.
type sieve struct {
	texts    []string
	owners   []int // for each text, its rule
	unaided  []int // the rules with no such text, which are tried on every line
	folds    bool
	literals *ahocorasick.Automaton

	lowered   []byte
	candidate []int
}

// add takes a rule's pattern, or nil for one that matches every line.
func (s *sieve) add(rule int, pattern *syntax.Regexp) {
	var needed []string
	if pattern != nil {
		needed = s.required(pattern)
	}
	if needed == nil {
		s.unaided = append(s.unaided, rule)
	}
	for _, text := range needed {
		s.texts = append(s.texts, text)
		s.owners = append(s.owners, rule)
	}
}

func (s *sieve) build() (err error) {
	if len(s.texts) == 0 {
		return nil
	}
	builder := ahocorasick.NewBuilder()
	for _, text := range s.texts {
		builder.AddPattern(bytes.Clone(s.fold([]byte(text))))
	}
	s.literals, err = builder.Build()
	return err
}

// required returns texts of which every match holds one, or nil if it knows of none.
func (s *sieve) required(re *syntax.Regexp) []string {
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
			run = product(run, next)
			if run == nil {
				consider(s.required(sub))
				run = next
			}
			if run == nil {
				run = []string{""}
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
func (s *sieve) exact(re *syntax.Regexp) (texts []string) {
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
				texts = append(texts, string(r))
				if len(texts) > 4 || r == '\ufffd' {
					return nil
				}
			}
		}
	case syntax.OpCapture:
		return s.exact(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			more := s.exact(sub)
			texts = append(texts, more...)
			if more == nil || len(texts) > maxAlternatives {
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
func (s *sieve) fold(line []byte) []byte {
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
func (s *sieve) candidates(line []byte) []int {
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
