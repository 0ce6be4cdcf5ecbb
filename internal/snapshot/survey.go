package snapshot

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// Overwrite is what reset --hard, checkout, restore and rm have in common.
type Overwrite struct {
	Source     string // the tree or commit that the content comes from; empty for the index
	Index      bool   // it writes the index
	Work       bool   // it writes the work tree
	Overlay    bool   // paths that the source lacks are left alone
	Conflicts  bool   // from the index, it also writes unmerged paths
	Submodules bool
	Pathspec   []string // empty for everything

	only []string // instead of a source, exactly these paths
}

// Survey returns the state of what an overwrite changes.
func Survey(client git.Client, repo *git.Repo, o Overwrite) (*Plan, error) {
	head := Head{repo.Branch, repo.Head}
	s := survey{Overwrite: o, client: client, states: map[string]*state{}, folders: map[string]bool{".": true},
		plan: &Plan{WorkTree: repo.WorkTree, Before: head, After: head}}
	if o.Source == repo.Head && repo.Head != "" {
		s.Source = "HEAD"
	}
	status := s.Start(client)
	if err := cmp.Or(s.readHidden(), s.readSource(repo.Head), s.readStatus(status)); err != nil {
		if _, listing := s.listIndex(); git.Exited(listing, 128) { // a bad pathspec or index, which stops the command too
			return s.plan, nil
		}
		return nil, err
	}
	if o.only != nil {
		listing, err := s.listIndex()
		if err != nil {
			return nil, err
		}
		s.narrow(listing)
	}
	for _, name := range slices.Sorted(maps.Keys(s.states)) {
		if err := s.consider(name, s.states[name]); err != nil {
			return nil, err
		}
	}
	if !s.plan.Loses() {
		return s.plan, nil
	}
	return s.plan, s.readIndex()
}

type survey struct {
	Overwrite
	client  git.Client
	plan    *Plan
	states  map[string]*state
	folders map[string]bool // known to be real folders
}

// narrow keeps the paths of only, and those in their way or below them.
func (s *survey) narrow(listing string) {
	wanted, above := map[string]bool{}, map[string]bool{}
	for _, name := range s.only {
		wanted[name] = true
		for dir := path.Dir(name); !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	touched := func(name string) bool {
		for dir := name; dir != "."; dir = path.Dir(dir) {
			if wanted[dir] {
				return true
			}
		}
		return above[name]
	}
	maps.DeleteFunc(s.states, func(name string, _ *state) bool { return !touched(name) })
	for _, entry := range git.Split(listing, "\x00") {
		if name := entry[len("H "):]; touched(name) {
			s.state(name)
		}
	}
	for _, name := range s.only {
		if s.states[name] == nil {
			s.state(name).change = 'A'
		}
	}
}

func (s *survey) consider(name string, st *state) error {
	intended := st.staged == '.' && st.unstaged == 'A'
	inHead := st.change != 'A' && st.staged != 'A' && !intended
	inIndex := st.unmerged || st.staged != 'D' && (inHead || st.staged == 'A' || intended)
	inSource := inIndex
	if s.Source != "" {
		inSource = st.change == 'A' || st.change != 'D' && inHead
	}
	inSource = inSource || s.only != nil
	if !inSource && (s.Overlay || !inIndex) || s.Source == "" && s.only == nil && (st.unstaged == '.' || st.unmerged && !s.Conflicts) {
		return nil
	}
	entry := Path{Name: name, Work: Untouched, SetIndex: s.Index, Intended: intended}
	entry.Lost = s.Index && !st.unmerged && !st.submodule && strings.IndexByte("AMT", st.staged) >= 0 &&
		st.indexed != st.wanted && (s.Work || st.unstaged != '.')
	var err error
	switch {
	case !s.Work:
	case st.submodule:
		err = s.considerSubmodule(name, st, inSource)
	case inIndex && st.unstaged == '.':
		entry.Work = AsIndexed
	default:
		err = s.considerOccupant(&entry)
	}
	s.plan.Paths = append(s.plan.Paths, entry)
	return err
}

// considerOccupant looks at what is really in a path's place: git clears a folder there, and
// a file where it needs a folder.
func (s *survey) considerOccupant(entry *Path) error {
	entry.Work = Absent
	if blocker := s.blocker(path.Dir(entry.Name)); blocker != "" {
		if s.states[blocker] == nil && files.Exists(s.plan.WorkTree+"/"+blocker) {
			s.state(blocker)
			s.plan.Paths = append(s.plan.Paths, Path{Name: blocker, Work: Saved, Lost: true})
		}
		return nil
	}
	info, err := os.Lstat(s.plan.WorkTree + "/" + entry.Name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		entry.Work, entry.Lost = Saved, true
		return nil
	}
	out, err := s.client.With("--no-literal-pathspecs").Output("ls-files", "-z", "--others", "--full-name", "--", ":(top,literal)"+entry.Name+"/")
	for _, name := range git.Split(out, "\x00") {
		s.plan.Paths = append(s.plan.Paths, Path{Name: strings.TrimSuffix(name, "/"), Work: Saved, Lost: true})
	}
	return err
}

// blocker returns the highest part of dir that is not a real folder, or "".
func (s *survey) blocker(dir string) string {
	isFolder, known := s.folders[dir]
	if isFolder {
		return ""
	}
	if higher := s.blocker(path.Dir(dir)); higher != "" {
		return higher
	}
	if !known {
		info, err := os.Lstat(s.plan.WorkTree + "/" + dir)
		if s.folders[dir] = err == nil && info.IsDir(); s.folders[dir] {
			return ""
		}
	}
	return dir
}

// considerSubmodule saves a submodule's edited files. Its index is its own, and is not kept.
func (s *survey) considerSubmodule(name string, st *state, stays bool) error {
	dir := s.plan.WorkTree + "/" + name
	if !s.Submodules || st.unstaged == '.' || !files.Exists(dir+"/.git") {
		return nil
	}
	if !stays {
		s.plan.Doomed = append(s.plan.Doomed, name)
		return nil
	}
	client := s.client.In(dir)
	repo, err := client.StartRepo("").Wait()
	if repo == nil {
		return err
	}
	inner, err := Survey(client, repo, Overwrite{Source: repo.Head, Index: true, Work: true, Submodules: true})
	if err != nil {
		return err
	}
	for _, entry := range inner.Paths {
		if entry.Lost && entry.Work != Absent {
			s.plan.Paths = append(s.plan.Paths, Path{Name: name + "/" + entry.Name, Work: Saved, Lost: true})
		}
	}
	return nil
}

func (s *survey) readIndex() error {
	out, err := s.ask(s.client, "ls-files", "-z", "--stage", "--full-name").Output()
	entries := map[string][]string{}
	for entry := range strings.SplitSeq(out, "\x00") {
		if facts, name, _ := strings.Cut(entry, "\t"); s.states[name] != nil {
			entries[name] = append(entries[name], facts)
		}
	}
	for i := range s.plan.Paths {
		entry := &s.plan.Paths[i]
		entry.Index = entries[entry.Name]
		// Without the index, undo could not tell which content that was.
		if entry.Work == AsIndexed && !entry.SetIndex {
			entry.Work = Saved
		}
	}
	return err
}

// KeepPending notes an unfinished merge or pick, which a forced reset or checkout ends.
func (p *Plan) KeepPending(repo *git.Repo) {
	p.Pending = map[string]string{}
	for _, name := range pendingFiles {
		if content, err := files.Read(repo.GitDir+"/"+name, 16<<20, 0); err == nil {
			p.Pending[name] = string(content)
		}
	}
}

var pendingFiles = []string{"MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD"}
