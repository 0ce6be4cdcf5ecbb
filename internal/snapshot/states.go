package snapshot

import (
	"slices"
	"strings"

	"gitlatch/internal/git"
)

// state is what git knows about a path that is not the same everywhere.
type state struct {
	staged, unstaged byte // as in git status: '.' for no change
	indexed          string
	unmerged         bool
	submodule        bool
	change           byte // from HEAD to the source, or 0
	wanted           string
}

func (o Overwrite) ask(client git.Client, args ...string) *git.Query {
	pathspec := o.Pathspec
	if len(pathspec) == 0 {
		client, pathspec = client.With("--no-literal-pathspecs"), []string{":/"}
	}
	return client.Ask(slices.Concat(args, []string{"--"}, pathspec)...)
}

// Start begins the slow question, so that it runs while the caller asks others.
func (o Overwrite) Start(client git.Client) *git.Query {
	submodules := "--ignore-submodules=dirty"
	if o.Submodules {
		submodules = "--ignore-submodules=none"
	}
	return o.ask(client, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no", "--no-branch", "--no-show-stash", submodules)
}

func (s *survey) state(name string) *state {
	if s.states[name] == nil {
		s.states[name] = &state{staged: '.', unstaged: '.'}
	}
	return s.states[name]
}

func (s *survey) readSource(head string) (err error) {
	if s.Source == "" || s.Source == "HEAD" {
		return nil
	}
	from := "HEAD"
	if head == "" {
		if from, err = s.client.EmptyTree(); err != nil {
			return err
		}
	}
	out, err := s.ask(s.client, "diff-tree", "-r", "-z", "--no-renames", "--end-of-options", from, s.Source).Output()
	fields := git.Split(out, "\x00")
	for i := 0; i+1 < len(fields); i += 2 {
		facts := strings.Fields(fields[i][1:])
		st := s.state(fields[i+1])
		st.wanted, st.change, st.submodule = facts[3], 'M', facts[0] == git.Gitlink
		if strings.Trim(facts[0], "0") == "" {
			st.change = 'A'
		} else if strings.Trim(facts[1], "0") == "" {
			st.change = 'D'
		}
	}
	return err
}

func (s *survey) readStatus(status *git.Query) error {
	out, err := status.Output()
	for _, line := range git.Split(out, "\x00") {
		count := map[byte]int{'1': 9, 'u': 11}[line[0]]
		if fields := strings.SplitN(line, " ", count); count > 0 {
			st := s.state(fields[count-1])
			st.staged, st.unstaged, st.indexed = fields[1][0], fields[1][1], fields[7]
			st.unmerged, st.submodule = line[0] == 'u', fields[2][0] == 'S'
		}
	}
	return err
}
