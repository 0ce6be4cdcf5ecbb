package read

import (
	"cmp"
	"os"
	"slices"
	"time"
)

// sorterMemory is how many bytes of lines stay in memory. The rest wait in a temporary file.
const sorterMemory = 16 << 20

// Sorter puts lines in the order of their times.
type Sorter struct {
	index   []span
	recent  []byte
	file    *os.File
	spilled int64
	err     error
}

type span struct{ time, start, end int64 }

// Add copies a line.
func (s *Sorter) Add(t time.Time, line []byte) {
	start := s.spilled + int64(len(s.recent))
	s.index = append(s.index, span{t.UnixMicro(), start, start + int64(len(line))})
	if s.recent = append(s.recent, line...); len(s.recent) > sorterMemory {
		s.err = cmp.Or(s.err, s.spill())
		s.spilled, s.recent = s.spilled+int64(len(s.recent)), s.recent[:0]
	}
}

func (s *Sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "gitlatch-sort-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.Write(s.recent)
	return err
}

// Len returns how many lines wait.
func (s *Sorter) Len() int { return len(s.index) }

// Flush visits the records, oldest first, and empties the sorter.
func (s *Sorter) Flush(visit Visit) error {
	defer func() { _ = s.file.Close(); *s = Sorter{} }()
	if s.err != nil {
		return s.err
	}
	slices.SortFunc(s.index, func(a, b span) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.start, b.start)) })
	var line []byte
	for _, at := range s.index {
		line = slices.Grow(line[:0], int(at.end-at.start))[:at.end-at.start]
		if at.start >= s.spilled {
			copy(line, s.recent[at.start-s.spilled:])
		} else if _, err := s.file.ReadAt(line, at.start); err != nil {
			return err
		}
		visit(Decode(line), line)
	}
	return nil
}
