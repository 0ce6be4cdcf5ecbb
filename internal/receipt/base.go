package receipt

import (
	"slices"

	"gitlatch/internal/git"
)

// mostReplays bounds the merges and picks that go into a base. What is beyond them is checked with the rest.
const mostReplays = 200

// base returns a commit with all that the work builds on and that is not to be blamed, so that
// the rest is what the hooks get to see. Mostly that is the parent of its oldest commit. Where
// others' work came in later, the same merges and picks are made again without the user's own.
// What a forced push replaces, if anything, is merged in too.
func (c *checkout) base(work Work, replaced string) (string, error) {
	commits, bases := work.affected()
	if len(bases) == 0 && replaced != "" {
		return replaced, nil
	}
	if len(bases) == 0 {
		return "", nil
	}
	pick := func(commit Commit) []string {
		return []string{"cherry-pick", "--allow-empty", "--allow-empty-message", "--keep-redundant-commits", "--mainline=1", commit.ID}
	}
	merge := func(parent string) []string {
		return []string{"merge", "--no-edit", "--no-verify", "--ff", "--allow-unrelated-histories", "-Xtheirs", parent}
	}
	// Each replay is a list of ways, of which the first that works is taken.
	var replays [][][]string
	if replaced != "" {
		replays = append(replays, [][]string{merge(replaced)})
	}
	for _, commit := range commits {
		if len(commit.Parents) == 1 && Excused(commit.How) {
			replays = append(replays, [][]string{pick(commit)})
		}
		for i, parent := range commit.Parents {
			switch {
			case parent == bases[0] || !slices.Contains(bases, parent):
			case i == 1 && len(commit.Parents) == 2 && commit.How != "": // only this knows where a subtree goes
				replays = append(replays, [][]string{pick(commit), merge(parent)})
			default:
				replays = append(replays, [][]string{merge(parent)})
			}
		}
	}
	if len(replays) == 0 {
		return bases[0], nil
	}
	if err := c.stage(bases[0], bases[0], ""); err != nil {
		return "", err
	}
	for _, ways := range replays[:min(len(replays), mostReplays)] {
		if err := c.replay(ways); err != nil {
			return "", err
		}
	}
	return c.run("rev-parse", "HEAD")
}

// replay leaves the base as it is if every way conflicts. The hooks then see more, never less.
func (c *checkout) replay(ways [][]string) error {
	client := c.git.With("-c", "commit.gpgSign=false", "-c", "merge.verifySignatures=false", "-c", "submodule.recurse=false")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		client.Env = client.Env.Set(role+"_NAME", "gitlatch").Set(role+"_EMAIL", "gitlatch@localhost")
	}
	for _, way := range ways {
		_, err := client.Output(way...)
		if !git.Exited(err, 1, 2, 128) {
			return err
		}
		if _, err := client.Output("reset", "-q", "--hard"); err != nil {
			return err
		}
	}
	return nil
}
