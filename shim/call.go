package shim

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
)

// Call is a parsed call with the facts about it. Each fact is asked of git when it is first
// needed. A question that fails is remembered in Err and yields a zero value, and Judge then
// discards what the guard made of it.
type Call struct {
	Request
	Inv    *argv.Invocation
	Policy *config.Policy
	Git    git.Client
	// RepoPolicies are the repository's files that LoadPolicy could read.
	RepoPolicies []*config.Policy

	shim        *Shim
	nest        nest
	external    bool // a "!" alias or a git-NAME program
	mayLoosen   bool // the work tree's policy lacks something that HEAD's has
	byGit       bool // a running rebase, or a hook, makes the call
	repo        *git.Repo
	repoAsked   bool
	views       map[string]*view
	remotes     map[string]map[string]string // each URL's refs
	honestView  *view
	latchChange *latch.Change
	notes       []string // for the log
	warnings    []string // for stderr too
	err         error
}

// Open parses a call and finds real git for it.
func (s *Shim) Open(request Request) *Call {
	c := &Call{Request: request, Policy: s.Policy, shim: s}
	env := c.leaveNest(s.withoutRelay(request.Env))
	c.Inv = argv.Parse(request.Args, env)
	place := [2]string{env.Get("PATH"), request.Dir}
	if c.Git = s.found[place]; c.Git.Path == "" {
		c.Git, c.err = git.Find(s.Policy.Git, env, request.Dir)
		s.found[place] = c.Git
	}
	c.Git.Answers, c.Git.Offline = &s.answers, request.Ahead
	c.Git = c.Git.For(c.Inv)
	return c
}

// Err returns the first question that git did not answer.
func (c *Call) Err() error { return c.err }

// Warnings returns what a person should hear of, though it stops nothing.
func (c *Call) Warnings() []string { return c.warnings }

func (c *Call) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *Call) warn(message string) { c.warnings = append(c.warnings, message) }

// answer returns git's output. The exit statuses in empty mean that there is none.
func (c *Call) answer(query *git.Query, empty ...int) string {
	out, err := query.Output()
	if err == nil {
		return out
	}
	if !git.Exited(err, empty...) {
		c.fail(err)
	}
	return ""
}

func (c *Call) ask(args ...string) string {
	return strings.TrimSuffix(c.answer(c.Git.Ask(args...)), "\n")
}

// holds asks a question that git answers by exit status 0 or 1.
func (c *Call) holds(args ...string) bool {
	_, err := c.Git.Ask(args...).Output()
	if !git.Exited(err, 1) {
		c.fail(err)
	}
	return err == nil
}

// commitNamed returns the commit that rev names, or "".
func (c *Call) commitNamed(rev string) string {
	switch rev {
	case "HEAD":
		return c.Repo().Head
	case "-":
		rev = "@{-1}"
	}
	return c.peel(rev, "commit")
}

func (c *Call) peel(rev, kind string) string {
	object, err := c.Git.Peel(rev, kind)
	c.fail(err)
	return object
}

func (c *Call) isAncestor(older, newer string) bool {
	return older != "" && newer != "" && c.holds("merge-base", "--is-ancestor", older, newer)
}

func (c *Call) version() string { return c.ask("version") }

// prefetch starts the questions that nearly every such call needs, so that they run side by side.
func (c *Call) prefetch() {
	if mayDiscard(c.Inv) && !c.Ahead {
		c.prefetchDiscard()
	}
	c.Git.StartRepo(config.RepoFile)
	if latches(c.Inv) && !c.Stale || signs(c.Inv) && len(c.suspects()) > 0 {
		c.askConfig(nil)
		c.askConfig(c.suspects())
	}
}

// Repo returns the call's repository, or nil if git will not work in one there.
func (c *Call) Repo() *git.Repo {
	if !c.repoAsked && c.Git.Path != "" {
		repo, err := c.Git.StartRepo(config.RepoFile).Wait()
		c.fail(err)
		c.repo, c.repoAsked = repo, true
	}
	return c.repo
}

// identity is what a grant is bound to. An alias that changes its meaning makes it another call.
func (c *Call) identity() []string {
	return slices.Concat([]string{c.Repo().GitDir}, c.Args[1:], c.Inv.Args)
}

// headEntry returns the mode and the object that HEAD has at a path from the top.
func (c *Call) headEntry(file string) (mode, object string) {
	if c.Repo().Head == "" {
		return "", ""
	}
	listing := c.answer(c.Git.Ask("ls-tree", "-z", "--full-tree", c.Repo().Head, "--", path.Dir(file)+"/"))
	for _, entry := range git.Split(listing, "\x00") {
		facts, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(facts); name == file && fields[1] == "blob" {
			return fields[0], fields[2]
		}
	}
	return "", ""
}

// Tracks reports whether HEAD has the file at an absolute path.
func (c *Call) Tracks(file string) bool {
	relative, inside := files.Within(c.Repo().WorkTree, file)
	if inside {
		mode, _ := c.headEntry(relative)
		inside = mode != ""
	}
	return inside
}

// headFile is a hooks.Tree of HEAD.
func (c *Call) headFile(file string) (string, bool) {
	_, object := c.headEntry(file)
	if object == "" {
		return "", false
	}
	content, err := c.Git.Blob(object, 1<<20)
	c.fail(err)
	return string(content), true
}
