package gitfiles

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"strconv"
)

// IndexEntry points into the index that it is from.
type IndexEntry struct {
	Path, ID        []byte
	Mode            uint32
	AssumeUnchanged bool
	Special         bool // unmerged, only intended, or outside a sparse checkout
}

// WalkIndex reports whether it has shown visit every entry of an index. It reads versions 2 and 3
// of gitformat-index(5), and stops when visit returns false.
func WalkIndex(index []byte, hashSize int, visit func(IndexEntry) bool) bool {
	const header, mode, id, assumeValid, extended, stage = 12, 24, 40, 0x80, 0x40, 0x30
	if len(index) < header || string(index[:7]) != "DIRC\x00\x00\x00" || index[7] != 2 && index[7] != 3 {
		return false
	}
	rest := index[header:]
	for range binary.BigEndian.Uint32(index[8:]) {
		if len(rest) < id+hashSize+4 {
			return false
		}
		flags, name := rest[id+hashSize], id+hashSize+2
		if flags&extended != 0 {
			name += 2
		}
		path, _, ended := bytes.Cut(rest[name:], []byte{0})
		if !ended || !visit(IndexEntry{path, rest[id : id+hashSize], binary.BigEndian.Uint32(rest[mode:]), flags&assumeValid != 0, flags&(extended|stage) != 0}) {
			return false
		}
		rest = rest[min(len(rest), (name+len(path)+8)&^7):]
	}
	// An extension whose name has no capital changes what the entries mean, as in a split index.
	for len(rest) >= 8+hashSize && 'A' <= rest[0] && rest[0] <= 'Z' {
		rest = rest[min(len(rest), 8+int(binary.BigEndian.Uint32(rest[4:]))):]
	}
	return len(rest) == hashSize
}

// stagedTree returns the id of the tree that a commit would get now.
func (r *Repo) stagedTree() (string, error) {
	index, err := readFile(r.GitDir+"/index", 0)
	var entries []IndexEntry
	if err != nil || !WalkIndex(index, sha1.Size, func(entry IndexEntry) bool {
		entries = append(entries, entry)
		return !entry.Special
	}) {
		return "", errUnusual
	}
	r.objects.staged = map[string][]byte{}
	return r.objects.stage(entries, 0), nil
}

// stage makes a folder's tree in memory. Its entries share the first prefix bytes of their paths.
func (s *store) stage(entries []IndexEntry, prefix int) string {
	var tree []byte
	for count := 1; len(entries) > 0; entries, count = entries[count:], 1 {
		first := entries[0]
		name, _, nested := bytes.Cut(first.Path[prefix:], []byte{'/'})
		if nested {
			folder := first.Path[:prefix+len(name)+1]
			for count < len(entries) && bytes.HasPrefix(entries[count].Path, folder) {
				count++
			}
			first.Mode, first.ID = 0o40000, rawID(s.stage(entries[:count], len(folder)))
		}
		tree = append(strconv.AppendUint(tree, uint64(first.Mode), 8), ' ')
		tree = append(append(append(tree, name...), 0), first.ID...)
	}
	id := Hash("tree", tree)
	s.staged[id] = tree
	return id
}
