// Package read reads audit records: from the local log and its spools, or from named files,
// folders and archives.
package read

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/audit"
)

// maxLine leaves room for later versions and for what collectors add. A longer line is damaged.
const maxLine = 256 << 10

// Visit receives a record and its line, both of which the next record overwrites: see Keep.
// An awaited call comes once, with its outcome in it, and has no line.
type Visit func(record *audit.Record, line []byte)

// Reader reads each record once, in the order of the files, which is not quite that of time.
type Reader struct {
	Paths []string // files, folders and archives; "-" is standard input
	Dir   string   // the local log, which is read if there are no Paths
	Here  string   // a folder whose repository's spool is read even if the log never names it

	// Files whose names put them outside this span are not opened, but for the day after it,
	// which may hold outcomes. Zero means no bound.
	Since, Until time.Time
	// Growing leaves unfinished lines and running calls for the next Read.
	Growing  bool
	Progress func(done, total int64)

	Began        time.Time // of the oldest record, or the oldest file that was not opened
	Damaged      int       // lines that are not records
	FirstDamaged string    // the file that holds the first
	Problems     []string  // files that could not be read to their end
	OthersUntil  time.Time // when another user last wrote to a local file that this one may not read

	joiner      *joiner
	wanted      string // the id that Find looks for
	record      audit.Record
	buffer      *bufio.Reader
	repos       map[string]bool
	marks       map[string]mark
	done, total int64
}

// mark is how far a growing file was read. Its first bytes tell if it was replaced.
type mark struct {
	start  [64]byte
	offset int64
}

// Rewind makes the next Read start again.
func (r *Reader) Rewind() { r.joiner = nil }

// Read visits the records that no earlier Read did. It fails only if a named path is not there to be read.
func (r *Reader) Read(visit Visit) error {
	if r.joiner == nil {
		r.joiner, r.buffer, r.Damaged = newJoiner(), bufio.NewReaderSize(nil, maxLine), 0
		r.repos, r.marks = map[string]bool{r.Here: true}, map[string]mark{}
	}
	defer r.joiner.flush(r.Growing, visit)
	r.done, r.total = 0, 0
	list := listing{reader: r, seen: map[[2]uint64]bool{}, spools: map[string]bool{}}
	for _, path := range r.Paths {
		if err := list.addNamed(path); err != nil {
			return err
		}
	}
	if len(r.Paths) > 0 {
		r.readAll(list.sources, visit)
		return nil
	}
	list.addFolder(r.Dir, false)
	r.readAll(list.sources, visit)
	list.sources = nil
	for repo := range r.repos {
		list.addSpools(repo)
	}
	r.readAll(list.sources, visit)
	return nil
}

// Find returns the record with an id and its line, or nil if there is none. An outcome's id
// stands for its call.
func (r *Reader) Find(id string) (record *audit.Record, line []byte, err error) {
	r.Rewind()
	r.wanted = id
	err = r.Read(func(candidate *audit.Record, itsLine []byte) {
		if candidate.ID == id || candidate.ID == r.wanted {
			record, line = Keep(candidate), bytes.Clone(itsLine)
		}
	})
	return record, line, err
}

func (r *Reader) readAll(sources []source, visit Visit) {
	for _, s := range sources {
		r.total += s.size
	}
	for _, s := range sources {
		switch err := r.readFile(s, visit); {
		case errors.Is(err, fs.ErrNotExist): // drained or pruned meanwhile
		case errors.Is(err, fs.ErrPermission) && len(r.Paths) == 0 && s.isAnothers():
			if s.modified.After(r.OthersUntil) {
				r.OthersUntil = s.modified
			}
		default:
			r.problem(err)
		}
	}
}

func (r *Reader) problem(err error) {
	if err != nil && !slices.Contains(r.Problems, err.Error()) {
		r.Problems = append(r.Problems, err.Error())
	}
}

func (r *Reader) wantsDay(name string) bool {
	day, _, dated := audit.ParseFileName(name)
	if dated && !day.AddDate(0, 0, 1).After(r.Since) {
		r.noteTime(day)
		return false
	}
	return !dated || r.Until.IsZero() || day.Before(r.Until.AddDate(0, 0, 1))
}

func (r *Reader) note(record *audit.Record) {
	if record.Verdict != audit.Gap { // it has the reflog's time
		r.noteTime(record.Time)
	}
	if len(r.Paths) == 0 && !r.repos[record.Repo] {
		r.repos[strings.Clone(record.Repo)] = true
	}
	if record.Verdict == audit.Outcome && record.ID == r.wanted {
		r.wanted = record.Parent
	}
}

func (r *Reader) noteTime(t time.Time) {
	if r.Began.IsZero() || t.Before(r.Began) {
		r.Began = t
	}
}

func (r *Reader) readFile(s source, visit Visit) error {
	last, known := r.marks[s.path]
	if known && isArchive(s.path) {
		return nil
	}
	file, err := s.open()
	if err != nil {
		return err
	}
	defer file.Close()
	var now mark
	_, _ = file.ReadAt(now.start[:], 0)
	if known && now.start == last.start && last.offset <= s.size {
		now.offset, _ = file.Seek(last.offset, io.SeekStart)
	}
	length, err := r.unpack(s.path, metered{file, r}, visit)
	now.offset += length
	r.marks[s.path] = now
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	return nil
}

// unpack reads a stream as its name says. It returns the length of a plain file's whole lines.
func (r *Reader) unpack(name string, stream io.Reader, visit Visit) (length int64, err error) {
	if strings.HasSuffix(name, ".gz") || strings.HasSuffix(name, ".tgz") {
		stream, err = gzip.NewReader(stream)
		if err != nil {
			return 0, err
		}
	}
	if !strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".tar") && !strings.HasSuffix(name, ".tgz") {
		return r.readLines(name, stream, visit)
	}
	for archive := tar.NewReader(stream); err == nil; {
		var member *tar.Header
		member, err = archive.Next()
		if err == io.EOF {
			return 0, nil
		} else if err == nil && isLogName(member.Name) && r.wantsDay(path.Base(member.Name)) {
			_, err = r.unpack(name+":"+member.Name, archive, visit)
		}
	}
	return 0, err
}

func (r *Reader) readLines(name string, stream io.Reader, visit Visit) (length int64, err error) {
	r.buffer.Reset(stream)
	if start, _ := r.buffer.Peek(2); string(start) == "\xff\xfe" || string(start) == "\xfe\xff" {
		return 0, errors.New("is UTF-16: save it as UTF-8")
	}
	for err == nil {
		var line []byte
		line, err = r.buffer.ReadSlice('\n')
		size, tooLong := len(line), err == bufio.ErrBufferFull
		for err == bufio.ErrBufferFull {
			line, err = r.buffer.ReadSlice('\n')
			size += len(line)
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		switch record := decodeOver(&r.record, line); {
		case record != nil && !tooLong:
			r.note(record)
			r.joiner.add(record, line, visit)
		case err == io.EOF && r.Growing:
			return length, nil
		case len(line) > 0 || tooLong:
			if r.Damaged == 0 {
				r.FirstDamaged = name
			}
			r.Damaged++
		}
		length += int64(size)
	}
	if err == io.EOF {
		err = nil
	}
	return length, err
}

type metered struct {
	file   io.Reader
	reader *Reader
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.file.Read(p)
	m.reader.done += int64(n)
	if m.reader.Progress != nil {
		m.reader.Progress(m.reader.done, m.reader.total)
	}
	return n, err
}
