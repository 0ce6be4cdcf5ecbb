package receipt

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// How a tip arrived. git forgets that at the next fetch, or when a remote goes, so the ledger keeps it.
const (
	published = "remote"  // a remote had it
	fetched   = "fetched" // it came from elsewhere, such as a scratch clone
)

// listed is a commit with what tells whose it is.
type listed struct {
	git.Commit
	others             bool // it is a colleague's, on top of the user's own
	email              string
	time               int64
	subtree, subtreeOf string // the folder and the commit that git subtree names in its message
}

// Own returns the commits behind some tips that are not foreign, newest first. Work is foreign if
// a remote has it, or if it arrived by a fetch and is not this user's. A foreign commit that
// builds on the user's own stays in the list, with audit.Foreign as its How.
func (l *Ledger) Own(tips []string) ([]Commit, error) {
	commits, err := l.notForeign(tips)
	return l.withParts(commits, tips), err
}

// withParts adds the commits that passed only with later ones, where the tips reach them and not
// the later ones. A remote has them, but has never had them as a tip.
func (l *Ledger) withParts(commits []Commit, tips []string) []Commit {
	reaches, starts := map[string]bool{}, slices.Clone(tips)
	for _, commit := range commits {
		reaches[commit.ID] = false
		starts = append(starts, commit.Parents...)
	}
	var parts []Commit
	var visit func(id string) bool
	visit = func(id string) bool {
		if found, seen := reaches[id]; seen || l.onRemote(id) {
			return found
		}
		receipt := l.Find(id)
		reaches[id] = receipt.How == part
		for _, base := range receipt.Bases {
			reaches[id] = visit(base) || reaches[id]
		}
		if reaches[id] {
			parts = append(parts, Commit{Commit: git.Commit{ID: id, Parents: receipt.Bases}})
		}
		return reaches[id]
	}
	for _, start := range starts {
		visit(start)
	}
	slices.Reverse(parts)
	return append(commits, parts...)
}

func (l *Ledger) notForeign(tips []string) ([]Commit, error) {
	revisions := append(git.Not(l.Remote...), tips...)
	commits, err := l.list(revisions)
	if len(commits) == 0 || err != nil {
		return nil, err
	}
	marks := l.marks(commits)
	if len(marks[published]) > 0 {
		revisions = append(revisions, git.Not(marks[published]...)...)
		commits, err = l.list(revisions)
		if err != nil {
			return nil, err
		}
	}
	commits, err = l.withoutOthers(commits, append(revisions, git.Not(marks[fetched]...)...))
	if err != nil {
		return nil, err
	}
	return l.markSubtrees(commits)
}

// list is git.Client.Commits, less all that the remote-tracking refs have outside drafts.
func (l *Ledger) list(revisions []string) ([]listed, error) {
	const trailer = "%x00%(trailers:valueonly,separator=%x20,key=git-subtree-"
	const format = "--format=%H %P%x00%ce%x00%ct" + trailer + "dir)" + trailer + "split)"
	args := append([]string{"rev-list", "--ignore-missing", "--stdin", format}, git.InOrder...)
	if l.IsDraft == nil {
		args = append(args, "--not", "--remotes")
	} else {
		tracked, err := l.trackedTips()
		if err != nil {
			return nil, err
		}
		revisions = slices.Concat(revisions, git.Not(tracked...))
	}
	out, err := l.Git.Feed(git.Lines(revisions), args...).Output()
	var commits []listed
	for _, line := range git.Split(out, "\n") {
		if fields := strings.Split(line, "\x00"); len(fields) == 5 {
			ids := strings.Fields(fields[0])
			made, _ := strconv.ParseInt(fields[2], 10, 64)
			commits = append(commits, listed{git.Commit{ID: ids[0], Parents: ids[1:]}, false, fields[1], made, fields[3], fields[4]})
		}
	}
	return commits, err
}

// trackedTips returns those of the remote-tracking refs, but for drafts.
func (l *Ledger) trackedTips() ([]string, error) {
	out, err := l.Git.Ask("for-each-ref", "--format=%(objectname) %(refname:lstrip=3)", "refs/remotes").Output()
	var tips []string
	for _, line := range git.Split(out, "\n") {
		if id, branch, _ := strings.Cut(line, " "); !l.isDraft(branch) {
			tips = append(tips, id)
		}
	}
	return tips, err
}

func (l *Ledger) isDraft(branch string) bool {
	return l.IsDraft != nil && branch != "" && l.IsDraft(branch)
}

// marks returns the tips that have arrived and may hold some commits, by how they did. A tip that
// arrived before all of those were made cannot, and git is slow with thousands.
func (l *Ledger) marks(commits []listed) map[string][]string {
	const clockError = 24 * 60 * 60
	oldest := time.Now().Unix()
	for _, commit := range commits {
		oldest = min(oldest, commit.time)
	}
	if slices.ContainsFunc(commits, func(commit listed) bool { return commit.time > time.Now().Unix() }) {
		oldest = 0 // such a date tells nothing
	}
	marks := l.lastFetch()
	for id, words := range l.arrivals.all() {
		how, when, _ := strings.Cut(strings.TrimSpace(words), " ")
		if arrived, err := strconv.ParseInt(when, 10, 64); err != nil || arrived >= oldest-clockError {
			marks[how] = append(marks[how], id)
		}
	}
	cuts, _ := files.Read(l.Repo.CommonDir+"/shallow", 16<<20, 0)
	marks[published] = append(marks[published], strings.Fields(string(cuts))...)
	return marks
}

func (l *Ledger) lastFetch() map[string][]string {
	var urls []string
	for _, url := range l.Config.RemoteURLs() {
		urls = append(urls, strings.TrimSuffix(strings.TrimRight(url, "/"), ".git"))
	}
	marks := map[string][]string{}
	for _, line := range git.ReadFetchHead(l.Repo) {
		// git leaves the user's name out of the URL.
		scheme, place, _ := strings.Cut(line.URL, "://")
		isRemote := slices.ContainsFunc(urls, func(url string) bool {
			return url == line.URL || strings.HasSuffix(url, "@"+line.URL) || strings.HasPrefix(url, scheme) && strings.HasSuffix(url, "@"+place)
		})
		how := fetched
		if isRemote && !l.isDraft(line.Branch) {
			how = published
		}
		marks[how] = append(marks[how], line.ID)
	}
	return marks
}

// NoteArrivals stores what git is about to forget: what the last fetch brought, and the remote-tracking refs.
func (l *Ledger) NoteArrivals() error {
	marks := l.lastFetch()
	tracked, err := l.trackedTips()
	if err != nil {
		return err
	}
	if err := l.note(fetched, marks[fetched]); err != nil {
		return err
	}
	return l.NotePublished(append(marks[published], tracked...))
}

// NotePublished stores that a remote has some tips.
func (l *Ledger) NotePublished(tips []string) error { return l.note(published, tips) }

func (l *Ledger) note(how string, tips []string) error {
	var entries [][]string
	for _, tip := range slices.Compact(slices.Sorted(slices.Values(tips))) {
		if words := l.arrivals.find(tip); !slices.Contains(words, how) && !slices.Contains(words, published) {
			entries = append(entries, []string{tip, how, strconv.FormatInt(time.Now().Unix(), 10)})
		}
	}
	return l.arrivals.add(entries)
}

// withoutOthers drops the commits of other people that were fetched, or are older than this clone.
// Another name alone proves nothing: agents make one up where git has none.
func (l *Ledger) withoutOthers(commits []listed, unfetched []string) ([]listed, error) {
	mine := []string{l.Config.Get("user.email"), l.Config.Get("committer.email"), l.Git.Env.Get("GIT_COMMITTER_EMAIL"), l.Git.Env.Get("EMAIL")}
	isOthers := func(commit listed) bool {
		return !slices.ContainsFunc(mine, func(email string) bool { return strings.EqualFold(email, commit.email) })
	}
	if !slices.ContainsFunc(commits, isOthers) {
		return commits, nil
	}
	// With no address set, git makes one from the names of the user and the machine.
	ident, err := l.Git.Ask("var", "GIT_COMMITTER_IDENT").Output()
	if err != nil && !git.Exited(err, 128) {
		return nil, err
	}
	_, address, _ := strings.Cut(ident, "<")
	address, _, _ = strings.Cut(address, ">")
	mine = append(mine, address)

	local, err := l.list(unfetched)
	madeHere := map[string]bool{}
	cloned := l.cloneTime()
	for _, commit := range local {
		madeHere[commit.ID] = commit.time >= cloned
	}
	kept := map[string]bool{}
	for i, commit := range slices.Backward(commits) {
		commits[i].others = isOthers(commit) && !madeHere[commit.ID]
		kept[commit.ID] = !commits[i].others || slices.ContainsFunc(commit.Parents, func(parent string) bool { return kept[parent] })
	}
	return slices.DeleteFunc(commits, func(commit listed) bool { return !kept[commit.ID] }), err
}

// cloneTime is that of a file which git writes once, or 0.
func (l *Ledger) cloneTime() int64 {
	if info, err := os.Stat(l.Repo.CommonDir + "/description"); err == nil {
		return info.ModTime().Unix()
	}
	return 0
}

// markSubtrees recognises what git subtree makes with plumbing: a commit that squashes another
// project's history, and a merge that adds nothing but that project as a folder.
func (l *Ledger) markSubtrees(commits []listed) ([]Commit, error) {
	folders := map[string]string{}
	own := make([]Commit, len(commits))
	for i, commit := range slices.Backward(commits) {
		own[i].Commit = commit.Commit
		var err error
		brought := commit.others
		folders[commit.ID] = commit.subtree
		switch {
		case brought:
		case len(commit.Parents) == 2 && commit.subtree+folders[commit.Parents[1]] != "":
			brought, err = l.addsFolder(commit.Commit, commit.subtree+folders[commit.Parents[1]])
		case git.IsID(commit.subtreeOf):
			brought, err = l.sameTree(commit.ID+"^{tree}", commit.subtreeOf+"^{tree}")
		}
		if err != nil {
			return nil, err
		}
		if brought {
			own[i].How = audit.Foreign
		}
	}
	return own, nil
}

func (l *Ledger) addsFolder(merge git.Commit, folder string) (bool, error) {
	elsewhere, err := l.Git.Output("diff-tree", "-r", "--name-only", merge.Parents[0], merge.ID, "--", ":(top)", ":(top,literal,exclude)"+folder)
	if elsewhere != "" || err != nil {
		return false, err
	}
	return l.sameTree(merge.ID+":"+folder, merge.Parents[1]+"^{tree}")
}

func (l *Ledger) sameTree(a, b string) (bool, error) {
	first, err := l.Git.Read(a, 0)
	if first.ID == "" {
		return false, err
	}
	second, err := l.Git.Read(b, 0)
	return first.ID == second.ID, err
}
