package snapshot

import (
	"bytes"
	"encoding/binary"
	"strings"

	"gitlatch/internal/files"
	"gitlatch/internal/realgit"
)

// readHidden finds edits to files marked --assume-unchanged: status hides them, and git overwrites them.
func (s *survey) readHidden(repo *realgit.Repo) error {
	if _, elsewhere := s.git.Env.Lookup("GIT_INDEX_FILE"); !elsewhere {
		if index, err := files.Read(repo.GitDir+"/index", 256<<20, 0); err == nil && hidesNothing(index, len(repo.Head)/2) {
			return nil
		}
	}
	listing, err := s.listIndex()
	for entry := range strings.SplitSeq(listing, "\x00") {
		name, hidden := strings.CutPrefix(entry, "h ")
		if !hidden || !files.Exists(s.plan.WorkTree+"/"+name) {
			continue
		}
		indexed, err := s.git.Resolve(":0:" + name)
		if err != nil {
			return err
		}
		if content, _ := s.git.Output("hash-object", "--", s.plan.WorkTree+"/"+name); strings.TrimSpace(content) != indexed {
			s.state(name).unstaged = 'M'
		}
	}
	return err
}

func (s *survey) listIndex() (string, error) {
	return s.ask(s.git, "ls-files", "-z", "-v", "--full-name").Output()
}

// hidesNothing spares that question where an index of the usual format plainly has no such mark.
// In any doubt it says no.
func hidesNothing(index []byte, hashSize int) bool {
	const header, statData, assumeValid, extended = 12, 40, 0x80, 0x40
	if len(index) < header || hashSize == 0 || string(index[:7]) != "DIRC\x00\x00\x00" || index[7] != 2 && index[7] != 3 {
		return false
	}
	rest := index[header:]
	for range binary.BigEndian.Uint32(index[8:]) {
		flags := statData + hashSize
		if len(rest) < flags+4 || rest[flags]&assumeValid != 0 {
			return false
		}
		name := flags + 2
		if rest[flags]&extended != 0 {
			name += 2
		}
		length := bytes.IndexByte(rest[name:], 0)
		if length < 0 {
			return false
		}
		rest = rest[min(len(rest), (name+length+8)&^7):]
	}
	return !bytes.Contains(rest, []byte("link")) // a split index keeps its entries in another file
}
