package read

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"os"
	"slices"

	fastjson "github.com/segmentio/encoding/json"

	"gitlatch/internal/audit"
)

// batchSize is how many bytes of lines stay in memory. Full batches wait, sorted, in a temporary file.
const batchSize = 4 << 20

// Sorter puts any number of records in the order of their times. The zero value is empty.
type Sorter struct {
	lines   []byte
	index   []span
	file    *os.File
	batches []io.Reader
	spilled int64
	err     error
}

type span struct {
	micros     int64
	start, end int
}

// Add copies a record's line. If that is nil, Flush gives one in another form than the log's.
func (s *Sorter) Add(r *audit.Record, line []byte) {
	start := len(s.lines)
	if line != nil {
		s.lines = append(s.lines, line...)
	} else {
		var err error
		s.lines, err = fastjson.Append(s.lines, r, 0)
		s.err = cmp.Or(s.err, err)
	}
	s.index = append(s.index, span{r.Time.UnixMicro(), start, len(s.lines)})
	if len(s.lines) > batchSize {
		s.err = cmp.Or(s.err, s.spill())
		s.lines, s.index = s.lines[:0], s.index[:0]
	}
}

// Empty reports whether no record waits.
func (s *Sorter) Empty() bool { return len(s.index) == 0 && s.spilled == 0 }

// writeBatch writes the lines that are in memory, oldest first, each after its time and length.
func (s *Sorter) writeBatch(to io.Writer) error {
	slices.SortStableFunc(s.index, func(a, b span) int { return cmp.Compare(a.micros, b.micros) })
	out := bufio.NewWriterSize(to, 256<<10)
	for _, at := range s.index {
		header := binary.AppendVarint(out.AvailableBuffer(), at.micros)
		_, _ = out.Write(binary.AppendVarint(header, int64(at.end-at.start))) // Flush reports the error
		_, _ = out.Write(s.lines[at.start:at.end])
	}
	return out.Flush()
}

func (s *Sorter) spill() (err error) {
	if s.file == nil {
		s.file, err = os.CreateTemp("", "gitlatch-sort-")
		if err != nil {
			return err
		}
		_ = os.Remove(s.file.Name())
	}
	if err := s.writeBatch(s.file); err != nil {
		return err
	}
	start := s.spilled
	s.spilled, err = s.file.Seek(0, io.SeekCurrent)
	s.batches = append(s.batches, io.NewSectionReader(s.file, start, s.spilled-start))
	return err
}

// cursor is at the oldest line of a batch that has not been visited.
type cursor struct {
	in     *bufio.Reader
	micros int64
	line   []byte
}

func (c *cursor) next() (err error) {
	c.micros, err = binary.ReadVarint(c.in)
	if err != nil {
		return err
	}
	length, err := binary.ReadVarint(c.in)
	if err != nil {
		return err
	}
	c.line = slices.Grow(c.line[:0], int(length))[:length]
	_, err = io.ReadFull(c.in, c.line)
	return err
}

// Flush visits the records, oldest first, and empties the sorter.
func (s *Sorter) Flush(visit Visit) error {
	defer func() {
		_ = s.file.Close()
		*s = Sorter{}
	}()
	var last bytes.Buffer
	if err := cmp.Or(s.err, s.writeBatch(&last)); err != nil {
		return err
	}
	var cursors []*cursor // the oldest first
	advance := func(c *cursor) error {
		if err := c.next(); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		at, _ := slices.BinarySearchFunc(cursors, c.micros, func(c *cursor, micros int64) int { return cmp.Compare(c.micros, micros) })
		cursors = slices.Insert(cursors, at, c)
		return nil
	}
	var record audit.Record
	var err error
	for _, batch := range slices.Backward(append(s.batches, &last)) {
		err = cmp.Or(err, advance(&cursor{in: bufio.NewReaderSize(batch, 16<<10)}))
	}
	for err == nil && len(cursors) > 0 {
		oldest := cursors[0]
		cursors = slices.Delete(cursors, 0, 1)
		if decodeOver(&record, oldest.line) != nil {
			visit(&record, oldest.line)
		}
		err = advance(oldest)
	}
	return err
}
