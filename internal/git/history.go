package git

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/internal/sys/files"
)

// Commit is a commit with its parents.
type Commit struct {
	ID      string
	Parents []string
}

// InOrder are the options that make rev-list put children before their parents, in a format that is given too.
// Without the second, git reads every commit that is newer than its commit-graph file, wanted or not.
var InOrder = []string{"--topo-order", "--children"}

// Commits lists the history of some revisions, less that of those with a "^".
// Children come before their parents. A revision that this clone lacks is passed over.
func (g Client) Commits(revisions []string, options ...string) ([]Commit, error) {
	args := slices.Concat([]string{"rev-list", "--ignore-missing", "--format=%H %P"}, InOrder, options, []string{"--stdin"})
	out, err := g.Feed(Lines(revisions), args...).Output()
	var commits []Commit
	for line := range strings.Lines(out) {
		if ids := strings.Fields(line); ids[0] != "commit" { // rev-list's own heading
			commits = append(commits, Commit{ID: ids[0], Parents: ids[1:]})
		}
	}
	return commits, err
}

// Not marks revisions as those whose history Commits leaves out. Empty ones are dropped.
func Not(revisions ...string) []string {
	var marked []string
	for _, revision := range revisions {
		if revision != "" {
			marked = append(marked, "^"+revision)
		}
	}
	return marked
}

// Update is a remote ref that a push changes. New is empty for a deletion, and Old for a new ref.
type Update struct {
	Source, New string
	Ref, Old    string
}

// ParseUpdates reads the input of a pre-push hook.
func ParseUpdates(input string) ([]Update, error) {
	object := func(id string) string {
		if strings.Trim(id, "0") == "" {
			return ""
		}
		return id
	}
	var updates []Update
	for line := range strings.Lines(input) {
		fields := strings.Fields(line)
		end := len(fields) - 3 // the source, as typed, may hold spaces
		if end < 1 || !IsID(fields[end]) || !IsID(fields[end+2]) {
			return nil, fmt.Errorf("pre-push got the line %q", line)
		}
		source := strings.Join(fields[:end], " ")
		updates = append(updates, Update{Source: source, New: object(fields[end]), Ref: fields[end+1], Old: object(fields[end+2])})
	}
	return updates, nil
}

// Fetched is a line of FETCH_HEAD.
type Fetched struct {
	ID     string
	Branch string // empty for a tag or a bare commit
	URL    string // without credentials, and without a final ".git"
}

// ReadFetchHead returns what the last fetch brought.
func ReadFetchHead(repo *Repo) []Fetched {
	data, _ := files.Read(repo.GitDir+"/FETCH_HEAD", 64<<20, 0)
	var all []Fetched
	for line := range strings.Lines(string(data)) {
		fields := strings.SplitN(strings.TrimSpace(line), "\t", 3)
		if len(fields) < 3 || !IsID(fields[0]) {
			continue
		}
		fetched := Fetched{ID: fields[0], URL: fields[2]}
		if name, url, named := strings.Cut(fields[2], "' of "); named {
			fetched.URL = url
			if branch, isBranch := strings.CutPrefix(name, "branch '"); isBranch {
				fetched.Branch = branch
			}
		}
		all = append(all, fetched)
	}
	return all
}
