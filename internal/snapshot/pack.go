package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// lostBlobs returns the staged content that is nowhere else.
func (c *checkout) lostBlobs() []string {
	var blobs []string
	for _, e := range c.paths {
		if e.staged {
			blobs = append(blobs, objectOf(e.index[0]))
		}
	}
	return blobs
}

// packStaged keeps the staged content that git gc would take. What is in a commit is left out, so
// that a purge of that commit takes it.
func (c *checkout) packStaged(path string) (int64, error) {
	wanted := c.lostBlobs()
	if c.autoMerge != "" { // what a merge made of two sides is no loss, and is in no commit either
		merged := c.objectsOf([]string{c.autoMerge})
		for _, e := range c.paths {
			if e.unlikeHead && len(e.index) == 1 && merged[objectOf(e.index[0])] {
				wanted = append(wanted, objectOf(e.index[0]))
			}
		}
	}
	if !files.Exists(c.commonDir) { // a submodule's repository, which is saved as files
		return 0, nil
	}
	gone := missing(c.git, wanted)
	return pack(c.git, slices.DeleteFunc(wanted, func(id string) bool { return gone[id] }), path)
}

func pack(client git.Client, revisions []string, path string) (int64, error) {
	if len(revisions) == 0 {
		return 0, nil
	}
	_ = os.Remove(path) // left by a process that was killed here
	query := client.Feed(git.Lines(revisions), "pack-objects", "--revs", "--stdout", "-q", "--missing=allow-any")
	if err := cmp.Or(blob{ReadCloser: query, mode: 0o600}.writeTo(path), query.Close()); err != nil {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (s *state) lostCommits() []string {
	var commits []string
	for _, entry := range s.stashes {
		commits = append(commits, entry.commit)
	}
	for _, b := range s.branches {
		commits = append(commits, b.commit)
	}
	return commits
}

// packCommits leaves out only what a local branch has: a remote's branch goes at the next fetch --prune.
func (h *Held) packCommits() (int64, error) {
	revisions := h.lostCommits()
	if len(revisions) == 0 {
		return 0, nil
	}
	tips, _ := branchTips(h.repoGit()) // without them the pack is only larger
	stored, _ := existing(h.repoGit(), slices.Collect(maps.Values(tips)))
	for _, tip := range stored {
		if tip != "" {
			revisions = append(revisions, "^"+tip)
		}
	}
	return pack(h.repoGit(), revisions, h.about.dir+commitsPack)
}

func unpack(client git.Client, path string) error {
	pack, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer pack.Close()
	_, err = client.Feed(pack, "unpack-objects", "-q").Output()
	return err
}

// checkWhole fails unless git has all the history of some commits. A ref to any other would break the repository.
func checkWhole(client git.Client, commits ...string) error {
	if len(missing(client, commits)) > 0 { // a newer rev-list passes over some of these
		return fmt.Errorf("git no longer has the commit %.12s", commits[0])
	}
	_, err := client.Feed(git.Lines(commits), "rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--ignore-missing", "--stdin", "--not", "--all").Output()
	if err != nil {
		return fmt.Errorf("git no longer has all the history of %.12s: %w", commits[0], err)
	}
	return nil
}
