package shim

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/git"
)

// LoadPolicy sets c.Policy to what holds in the call's repository: the stricter of the work
// tree's file and HEAD's. Where one cannot be read the other serves, so that a repair can be
// committed. It returns what is wrong, unless the work tree holds that repair.
func (c *Call) LoadPolicy() error {
	repo := c.Repo()
	if repo == nil {
		return nil
	}
	var work, head *config.Policy
	var workErr, headErr error
	if work = c.shim.policies[repo.WorkTree]; work == nil && repo.WorkTree != "" {
		work, workErr = c.validated(config.LoadRepo(repo.WorkTree))
		if c.shim.policies[repo.WorkTree] = work; work != nil && git.IsBlob(repo.HeadFile, work.Text) {
			c.shim.policies[repo.HeadFile] = work // as it nearly always is, which spares a question
		}
	}
	head, headErr = c.PolicyAt("HEAD")
	c.RepoPolicies = nil
	for _, file := range []*config.Policy{work, head} {
		if file != nil && !slices.Contains(c.RepoPolicies, file) {
			c.RepoPolicies = append(c.RepoPolicies, file)
		}
	}
	c.Policy = c.shim.Policy.ForRepo(repo.Home(), nil, c.RepoPolicies...)
	c.mayLoosen = head != nil && head != work && len(config.Loosened(head, work)) > 0
	if work != nil {
		return nil
	}
	if workErr != nil && headErr != nil {
		return errors.Join(workErr, ErrNoCopy)
	}
	return cmp.Or(workErr, headErr)
}

// ErrNoCopy comes with LoadPolicy's error when neither copy of the file can be read.
var ErrNoCopy = errors.New("HEAD's copy cannot be read either")

// policyFindings holds up only commits and pushes, so that all else can go on to make the repair.
func (c *Call) policyFindings() []Finding {
	switch err := c.LoadPolicy(); {
	case errors.Is(err, ErrNoCopy) && commitsOrPushes(c.Inv):
		return []Finding{trouble("policy", "this repository's "+config.RepoFile+" cannot be read", err,
			"Mend that file in the work tree, then run the command again. `gitlatch policy` checks it.")}
	case err != nil && Guards(c.Inv):
		first, _, _ := strings.Cut(err.Error(), "\n")
		c.warn("a copy of this repository's policy is not in force: " + first)
	}
	return nil
}

// PolicyAt returns the repository's policy in a commit, or nil if it has none.
func (c *Call) PolicyAt(commit string) (file *config.Policy, err error) {
	blob := c.Repo().HeadFile
	if commit != "HEAD" && commit != c.Repo().Head {
		blob, err = c.Git.Resolve(commit + ":" + config.RepoFile)
	}
	if file = c.shim.policies[blob]; blob == "" || file != nil {
		return file, err
	}
	data, err := c.Git.Blob(blob, config.MaxSize+1)
	if err != nil {
		return nil, err
	}
	file, err = c.validated(config.ParseRepo(commit[:min(len(commit), 12)]+":"+config.RepoFile, data))
	c.shim.policies[blob] = file
	return file, err
}

func (c *Call) validated(file *config.Policy, err error) (*config.Policy, error) {
	if file != nil && c.shim.Validate != nil {
		err = c.shim.Validate(file)
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}
