package gitfiles

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"io"
	"strconv"
)

// store reads objects, all with one decompressor.
type store struct {
	dir      string
	staged   map[string][]byte // the index's trees
	packs    []pack            // nil until they are needed
	buffer   bufio.Reader
	inflater io.ReadCloser
	inflated int
}

// Hash returns the id of an object.
func Hash(kind string, content []byte) string {
	digest := sha1.New()
	digest.Write([]byte(kind + " " + strconv.Itoa(len(content)) + "\x00"))
	digest.Write(content)
	return hex.EncodeToString(digest.Sum(nil))
}

func rawID(id string) []byte {
	raw, _ := hex.DecodeString(id)
	return raw
}

// read checks the content against the id, so that a fault here cannot give a wrong answer.
func (s *store) read(kind, id string) ([]byte, error) {
	if tree, ok := s.staged[id]; ok && kind == "tree" {
		return tree, nil
	} else if len(rawID(id)) != sha1.Size {
		return nil, errUnusual
	}
	content, err := s.loose(id)
	if missing(err) {
		content, err = s.packed(rawID(id))
	}
	if err != nil || Hash(kind, content) != id {
		return nil, errUnusual
	}
	return content, nil
}

func (s *store) loose(id string) ([]byte, error) {
	deflated, err := readFile(s.dir+"/"+id[:2]+"/"+id[2:], 0)
	if err != nil {
		return nil, err
	}
	s.buffer.Reset(bytes.NewReader(deflated))
	object, err := s.inflate()
	_, content, _ := bytes.Cut(object, []byte{0})
	return content, err
}

// inflate reads the zlib stream that comes next in the buffer. One that is cut at a limit fails its hash.
func (s *store) inflate() (data []byte, err error) {
	if again, ok := s.inflater.(zlib.Resetter); ok {
		err = again.Reset(&s.buffer, nil)
	} else {
		s.inflater, err = zlib.NewReader(&s.buffer)
	}
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(s.inflater, int64(min(maxSize, maxInflated-s.inflated))))
	s.inflated += len(data)
	return data, err
}
