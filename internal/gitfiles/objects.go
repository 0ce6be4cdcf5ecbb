package gitfiles

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"gitlatch/internal/files"
)

// TopEntry returns the id that a commit has for a name at its top, or "" if it has none.
func (r *Repo) TopEntry(commit, name string) (string, error) {
	if r.mayReplaceObjects() {
		return "", errUnusual
	}
	header, err := r.objects.read("commit", commit)
	header, ok := bytes.CutPrefix(header, []byte("tree "))
	if err != nil || !ok || len(header) < idLength {
		return "", errUnusual
	}
	tree, err := r.objects.read("tree", string(header[:idLength]))
	for err == nil && len(tree) > 0 {
		modeAndName, rest, _ := bytes.Cut(tree, []byte{0})
		if len(rest) < sha1.Size {
			return "", errUnusual
		}
		if _, entry, _ := bytes.Cut(modeAndName, []byte{' '}); string(entry) == name {
			return hex.EncodeToString(rest[:sha1.Size]), nil
		}
		tree = rest[sha1.Size:]
	}
	return "", err
}

// store reads objects, all with one decompressor.
type store struct {
	dir      string
	buffer   bufio.Reader
	inflater io.ReadCloser
}

// read checks the content against the id, so that a fault here cannot give a wrong answer.
func (s *store) read(kind, id string) ([]byte, error) {
	raw, err := hex.DecodeString(id)
	if err != nil {
		return nil, err
	}
	content, err := s.loose(id)
	if missing(err) {
		content, err = s.packed(raw)
	}
	digest := sha1.New()
	fmt.Fprintf(digest, "%s %d\x00", kind, len(content))
	if digest.Write(content); err != nil || !bytes.Equal(digest.Sum(nil), raw) {
		return nil, errUnusual
	}
	return content, nil
}

func (s *store) loose(id string) ([]byte, error) {
	file, _, err := files.Open(s.dir+"/"+id[:2]+"/"+id[2:], os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s.buffer.Reset(file)
	object, err := s.inflate()
	_, content, _ := bytes.Cut(object, []byte{0})
	return content, err
}

// inflate reads the zlib stream that comes next in the buffer.
func (s *store) inflate() (data []byte, err error) {
	if again, ok := s.inflater.(zlib.Resetter); ok {
		err = again.Reset(&s.buffer, nil)
	} else {
		s.inflater, err = zlib.NewReader(&s.buffer)
	}
	if err != nil {
		return nil, err
	}
	if data, err = io.ReadAll(io.LimitReader(s.inflater, maxSize)); len(data) == maxSize {
		err = cmp.Or(err, errUnusual)
	}
	return data, err
}
