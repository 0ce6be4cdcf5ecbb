package git

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"gitlatch/internal/sys/files"
)

// Repo is where a call's repository is, and what its HEAD holds.
type Repo struct {
	GitDir    string
	CommonDir string
	WorkTree  string // empty in a bare repository, and when git starts inside the git folder
	Inside    bool   // git starts inside the work tree
	Head      string // empty on an unborn branch
	Branch    string // without refs/heads/; empty when detached
	HeadFile  string // the object that HEAD has at the path given to StartRepo, if any
}

// rev-parse echoes an option that it does not know. That parts paths which hold line breaks.
const fieldBreak = "--next"

// RepoQuery is a running question about the repository.
type RepoQuery struct {
	client Client
	key    string
	revs   []string
	query  *Query
}

// StartRepo asks about the repository, and about one file at the top of HEAD.
func (g Client) StartRepo(headFile string) RepoQuery {
	// With --revs-only, the first name that does not resolve ends the output without an error.
	revs := []string{"--revs-only", "HEAD", "HEAD:" + headFile}
	args := []string{"rev-parse", "--path-format=absolute"}
	for _, field := range []string{"--is-inside-work-tree", "--git-dir", "--git-common-dir", "--show-toplevel"} {
		args = append(args, field, fieldBreak)
	}
	query := g.With("-c", "core.warnAmbiguousRefs=false").Ask(append(args, revs...)...)
	return RepoQuery{client: g, key: g.key(headFile), revs: revs, query: query}
}

// Wait returns nil, and no error, where git itself rejects the place or the global options.
func (q RepoQuery) Wait() (*Repo, error) {
	if repo := q.client.Answers.repos[q.key]; repo != nil {
		return repo, nil
	}
	out, err := q.query.Output()
	fields := strings.Split(out, "\n"+fieldBreak+"\n")
	switch {
	case out == "" && Exited(err, 128, 129):
		// That is no repository only if git says so to another question too.
		if _, again := q.client.Output("symbolic-ref", "-q", "HEAD"); Exited(again, 128, 129) {
			return nil, nil
		}
	case strings.HasPrefix(out, "--path-format"):
		return nil, errors.New("gitlatch needs git 2.32 or later")
	case len(fields) == 4 && Exited(err, 128): // there is no work tree to show
		out, err = q.client.Output(append([]string{"rev-parse"}, q.revs...)...)
		fields = append(fields, out)
	}
	if len(fields) == 5 && Exited(err, 128) { // HEAD is corrupt: git commits nothing on it, and must be free to repair it
		err = nil
	}
	if err != nil || len(fields) != 5 {
		return nil, cmp.Or(err, fmt.Errorf("git rev-parse answered %q", out))
	}
	repo := &Repo{Inside: fields[0] == "true", GitDir: fields[1], CommonDir: fields[2], WorkTree: fields[3]}
	objects := append(strings.Fields(fields[4]), "", "")
	repo.Head, repo.HeadFile = objects[0], objects[1]
	repo.Branch, err = q.branch(repo.GitDir)
	if err == nil {
		remember(&q.client.Answers.repos, q.key, repo)
	}
	return repo, err
}

func (q RepoQuery) branch(gitDir string) (string, error) {
	data, err := files.Read(gitDir+"/HEAD", 4096, syscall.O_NOFOLLOW)
	ref := strings.TrimPrefix(string(data), "ref: ")
	if err != nil || strings.HasPrefix(ref, "refs/heads/.invalid") { // a link, or the reftable format
		ref, err = q.client.Output("symbolic-ref", "-q", "HEAD")
		if Exited(err, 1, 128) { // detached, or damaged, which git tells of itself
			err = nil
		}
	}
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return strings.TrimSpace(name), err
	}
	return "", err
}

// HeadNow returns the commit that HEAD is at by now, or "". A commit leaves its branch in a
// file of its own, which spares the question.
func (g Client) HeadNow(repo *Repo) (string, error) {
	data, _ := files.Read(repo.GitDir+"/HEAD", 4096, syscall.O_NOFOLLOW)
	if ref, symbolic := strings.CutPrefix(string(data), "ref: refs/heads/"); symbolic {
		data, _ = files.Read(repo.CommonDir+"/refs/heads/"+strings.TrimSpace(ref), 4096, 0)
	}
	if id := strings.TrimSpace(string(data)); IsID(id) {
		return id, nil
	}
	out, err := g.Output("rev-parse", "-q", "--verify", "HEAD")
	if Exited(err, 1, 128) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// Root names the repository to people: the work tree, or the git folder if there is none.
func (r *Repo) Root() string { return cmp.Or(r.WorkTree, r.GitDir) }

// Home is the main work tree, or the git folder of a bare repository: the same for all worktrees.
func (r *Repo) Home() string { return strings.TrimSuffix(r.CommonDir, "/.git") }

// StateDir is where gitlatch keeps what all worktrees of the repository share.
func (r *Repo) StateDir() string { return r.CommonDir + "/gitlatch" }
