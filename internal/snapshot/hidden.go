package snapshot

import (
	"strings"

	"gitlatch/internal/sys/files"
)

// readHidden finds edits to files marked --assume-unchanged: status hides them, and git overwrites them.
func (s *survey) readHidden() error {
	listing, err := s.listIndex()
	for entry := range strings.SplitSeq(listing, "\x00") {
		name, hidden := strings.CutPrefix(entry, "h ")
		if !hidden || !files.Exists(s.plan.WorkTree+"/"+name) {
			continue
		}
		indexed, err := s.client.Resolve(":0:" + name)
		if err != nil {
			return err
		}
		if content, _ := s.client.Output("hash-object", "--", s.plan.WorkTree+"/"+name); strings.TrimSpace(content) != indexed {
			s.state(name).unstaged = 'M'
		}
	}
	return err
}

func (s *survey) listIndex() (string, error) {
	return s.ask(s.client, "ls-files", "-z", "-v", "--full-name").Output()
}
