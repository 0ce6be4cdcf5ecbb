package shim

import (
	"errors"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/realgit"
)

// LoadPolicy sets c.Policy to what holds in the call's repository. Where one copy of its file
// cannot be read the other serves, so that a repair can be committed. With neither, commits
// and pushes wait for the repair, and all else can go on to make it.
func (c *Call) LoadPolicy() []Finding {
	repo := c.Repo()
	if repo == nil {
		return nil
	}
	var workErr, headErr error
	if repo.WorkTree != "" {
		workErr = c.addPolicy(config.LoadRepo(repo.WorkTree))
	}
	if repo.HeadFile != "" {
		headErr = c.addPolicy(c.headPolicy(repo.HeadFile))
	}
	c.Policy = c.shim.Policy.ForRepo(repo.Home(), c.RepoPolicies...)
	switch cause := errors.Join(workErr, headErr); {
	case cause == nil, workErr == nil && len(c.RepoPolicies) > 0:
	case workErr != nil && headErr != nil && commitsOrPushes(c.Inv):
		return []Finding{trouble("policy", "this repository's "+config.RepoFile+" cannot be read", workErr,
			"Mend that file in the work tree, then run the command again. `gitlatch policy` checks it.")}
	case Guards(c.Inv):
		first, _, _ := strings.Cut(cause.Error(), "\n")
		c.warn("a copy of this repository's policy is not in force: " + first)
	}
	return nil
}

func (c *Call) addPolicy(file *config.Policy, err error) error {
	if file != nil && c.shim.Validate != nil {
		err = c.shim.Validate(file)
	}
	if file != nil && err == nil {
		c.RepoPolicies = append(c.RepoPolicies, file)
	}
	return err
}

// headPolicy reads a blob once, however many calls a shell line holds.
func (c *Call) headPolicy(blob string) (*config.Policy, error) {
	if file := c.shim.headPolicies[blob]; file != nil {
		return file, nil
	}
	file, err := PolicyAt(c.Git, blob, "HEAD")
	c.shim.headPolicies[blob] = file
	return file, err
}

// PolicyAt reads a repository's policy from a blob. Errors name it as the file in rev.
func PolicyAt(git realgit.Git, blob, rev string) (*config.Policy, error) {
	data, err := git.Blob(blob, config.MaxSize+1)
	if err != nil {
		return nil, err
	}
	return config.ParseRepo(rev+":"+config.RepoFile, data)
}
