package facts

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/git"
)

// ErrNoCopy comes with LoadPolicy's error when neither copy of the file can be read.
var ErrNoCopy = errors.New("HEAD's copy cannot be read either")

// LoadPolicy sets f.Policy to what holds in the call's repository: the stricter of the work
// tree's file and HEAD's. Where one cannot be read the other serves, so that a repair can be
// committed. It returns what is wrong, unless the work tree holds that repair.
func (f *Facts) LoadPolicy() error {
	repo := f.Repo()
	if repo == nil {
		return nil
	}
	work, workErr := f.workTreePolicy()
	head, headErr := f.PolicyAt("HEAD")
	f.RepoPolicies = nil
	for _, file := range []*config.Policy{work, head} {
		if file != nil && !slices.Contains(f.RepoPolicies, file) {
			f.RepoPolicies = append(f.RepoPolicies, file)
		}
	}
	var remotes []string
	if f.Source.Policy.NeedsRemotes() {
		remotes = f.Configured().Config.RemoteURLs()
	}
	f.Policy = f.Source.Policy.ForRepo(repo.Home(), remotes, f.RepoPolicies...)
	f.mayLoosen = head != nil && head != work && len(config.Loosened(head, work)) > 0
	switch {
	case work != nil:
		return nil
	case workErr != nil && headErr != nil:
		return errors.Join(workErr, ErrNoCopy)
	}
	return cmp.Or(workErr, headErr)
}

func (f *Facts) workTreePolicy() (*config.Policy, error) {
	repo, known := f.Repo(), f.Source.policies
	if file := known[repo.WorkTree]; file != nil || repo.WorkTree == "" {
		return file, nil
	}
	file, err := f.validated(config.LoadRepo(repo.WorkTree))
	known[repo.WorkTree] = file
	if file != nil && git.IsBlob(repo.HeadFile, file.Text) {
		known[repo.HeadFile] = file // as it nearly always is, which spares a question
	}
	return file, err
}

// PolicyAt returns the repository's policy in a commit, or nil if it has none. The error is the
// file's own, or that this clone lacks it. If git gives no answer, that goes to Err.
func (f *Facts) PolicyAt(commit string) (*config.Policy, error) {
	blob := f.Repo().HeadFile
	if commit != "HEAD" && commit != f.Repo().Head {
		var err error
		blob, err = f.Git.Resolve(commit + ":" + config.RepoFile)
		f.Fail(err)
	}
	if file := f.Source.policies[blob]; blob == "" || file != nil {
		return file, nil
	}
	data, err := f.Git.Blob(blob, config.MaxSize+1)
	if err != nil {
		if _, lacked := f.Git.Output("cat-file", "-e", blob); !git.Exited(lacked, 1, 128) {
			f.Fail(err)
		}
		return nil, err
	}
	file, err := f.validated(config.ParseRepo(commit[:min(len(commit), 12)]+":"+config.RepoFile, data))
	f.Source.policies[blob] = file
	return file, err
}

func (f *Facts) validated(file *config.Policy, err error) (*config.Policy, error) {
	if file != nil && f.Source.Validate != nil {
		err = f.Source.Validate(file)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Mode returns a guard's mode for this caller. Finding out who calls costs time, so it is done only where it matters.
func (f *Facts) Mode(guard string) config.Mode {
	if forAgents := f.Policy.Mode(guard, true); forAgents == f.Policy.Mode(guard, false) || f.ByAgent() {
		return forAgents
	}
	return f.Policy.Mode(guard, false)
}

// HasRules reports whether commit rules apply to what the call commits or pushes.
func (f *Facts) HasRules() bool {
	switch {
	case f.KnownRepo() == nil || f.ByGit:
		return false
	case Pushes(f.Inv):
		return len(f.Policy.Rules) > 0
	}
	return (len(f.Policy.Rules) > 0 || f.mayLoosen) && Commits(f.Inv) && !f.IsCheckpoint()
}

// PushesRules reports whether a push is under commit rules, which may be only in the commits that it sends.
func (f *Facts) PushesRules() bool {
	_ = f.LoadPolicy() // the guards tell of a broken file
	var names []string
	for _, update := range f.Inside.Updates {
		if update.New != "" && update.New != f.Repo().Head {
			names = append(names, update.New+":"+config.RepoFile)
		}
	}
	if f.HasRules() || len(names) == 0 {
		return f.HasRules()
	}
	out, err := f.Git.Feed(git.Lines(names), "cat-file", "--batch-check").Output()
	return err != nil || strings.Contains(out, " blob ")
}
