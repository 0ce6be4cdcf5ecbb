package read

import (
	"encoding/json"
	"strings"
)

// maxDepth is encoding/json's.
const maxDepth = 10_000

// scanner walks one line of JSON. Plain strings and whole numbers, which are nearly all of a
// record, it cuts from one copy of the line, which no library does as fast. encoding/json reads
// escapes and checks other literals. Each reader of a value skips one of another type.
type scanner struct {
	line    []byte
	copy    string
	at      int
	escapes bool // the line has a backslash
	broken  bool
	items   []string
	depth   int
}

func (s *scanner) reset(line []byte) {
	s.line, s.copy, s.at, s.broken, s.items = line, string(line), 0, false, s.items[:0]
	s.escapes = strings.IndexByte(s.copy, '\\') >= 0
}

func (s *scanner) ended() bool { return s.peek() == 0 && s.at == len(s.copy) && !s.broken }

func (s *scanner) fail() { s.broken, s.at = true, len(s.copy) }

// peek returns the next byte that is not white space.
func (s *scanner) peek() byte {
	for ; s.at < len(s.copy); s.at++ {
		if c := s.copy[s.at]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if (s.at == len(s.copy) || s.copy[s.at] != c) && s.peek() != c {
		return false
	}
	s.at++
	return true
}

// skip passes over any value, and returns it as written.
func (s *scanner) skip() string {
	first := s.peek()
	start := s.at
	switch s.depth++; {
	case s.depth >= maxDepth:
		s.fail()
	case first == '"':
		s.text()
	case first == '[':
		for more := s.open('[', ']'); more; more = s.more(']') {
			s.skip()
		}
	case first == '{':
		for more := s.open('{', '}'); more; more = s.more('}') {
			s.key()
			s.skip()
		}
	default:
		for s.at < len(s.copy) && s.copy[s.at] > ' ' && s.copy[s.at] != ',' && s.copy[s.at] != '}' && s.copy[s.at] != ']' {
			s.at++
		}
		if s.copy[start:s.at] != "true" && !json.Valid(s.line[start:s.at]) {
			s.fail()
		}
	}
	s.depth--
	return s.copy[start:s.at]
}

// open enters an object or an array, and reports whether it has a first member.
func (s *scanner) open(begin, end byte) bool {
	if !s.take(begin) {
		s.skip()
		return false
	}
	return !s.take(end)
}

// more reports whether another member follows.
func (s *scanner) more(end byte) bool {
	if s.take(',') {
		return true
	}
	if !s.take(end) {
		s.fail()
	}
	return false
}

func (s *scanner) key() string {
	isText := s.peek() == '"'
	key := s.text()
	if !isText || !s.take(':') {
		s.fail()
	}
	return key
}

func (s *scanner) text() string {
	if s.peek() != '"' {
		s.skip()
		return ""
	}
	rest := s.copy[s.at+1:]
	if end := strings.IndexByte(rest, '"'); end >= 0 && (!s.escapes || strings.IndexByte(rest[:end], '\\') < 0) {
		s.at += end + len(`""`)
		return rest[:end]
	}
	return s.unquote()
}

func (s *scanner) unquote() (text string) {
	end := s.at + 1
	for ; end < len(s.copy) && s.copy[end] != '"'; end++ {
		if s.copy[end] == '\\' {
			end++
		}
	}
	if end >= len(s.copy) || json.Unmarshal(s.line[s.at:end+1], &text) != nil {
		s.fail()
		return ""
	}
	s.at = end + 1
	return text
}

func (s *scanner) number() (n int) {
	s.peek()
	for end := s.at; end < len(s.copy) && end-s.at < 18; end++ {
		if c := s.copy[end]; '0' <= c && c <= '9' {
			n = 10*n + int(c-'0')
		} else if end > s.at && c != '.' && c != 'e' && c != 'E' {
			s.at = end
			return n
		} else {
			break
		}
	}
	s.skip()
	return 0
}

func (s *scanner) isTrue() bool { return s.skip() == "true" }

func (s *scanner) list() []string {
	start := len(s.items)
	for more := s.open('[', ']'); more; more = s.more(']') {
		s.items = append(s.items, s.text())
	}
	return s.items[start:len(s.items):len(s.items)]
}
