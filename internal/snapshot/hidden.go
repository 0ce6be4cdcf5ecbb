package snapshot

import (
	"strings"

	"gitlatch/internal/files"
	"gitlatch/internal/gitfiles"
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
	return hashSize > 0 && gitfiles.WalkIndex(index, hashSize, func(entry gitfiles.IndexEntry) bool { return !entry.AssumeUnchanged })
}
