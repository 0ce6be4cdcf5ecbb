// Package facts tells what is true of one git call. It asks real git, and changes nothing.
package facts

import (
	"cmp"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/grant"
	"gitlatch/internal/receipt"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/layout"
	"gitlatch/shim/launch"
)

// Source is an installation with its policy. It keeps what git has answered, since a shell line may hold many calls.
type Source struct {
	Install layout.Layout
	// Policy is the installed one, or the defaults if Broken says why it cannot be read.
	Policy *config.Policy
	Broken error
	// Validate, if set, finds faults in a repository's policy that loading does not look for.
	Validate func(*config.Policy) error

	Answers  git.Answers
	gits     map[[2]string]git.Client  // by PATH and folder
	policies map[string]*config.Policy // by blob or work tree
}

// Load reads the policy of the running binary's installation.
func Load() (*Source, error) {
	install, err := layout.Find()
	if err != nil {
		return nil, err
	}
	s := &Source{Install: install, gits: map[[2]string]git.Client{}, policies: map[string]*config.Policy{}}
	s.Policy, s.Broken = config.LoadInstalled(install.Policy)
	if s.Broken != nil {
		s.Policy = config.Default()
	}
	return s, nil
}

// Request is a call of git as it arrives.
type Request struct {
	Args []string // with the program's name
	Env  argv.Env
	Dir  string

	Event   string       // the id of its record
	Grant   *grant.Grant // a person's exception, given for this very call
	Preview bool         // git will not run now, so judging makes no connection, runs no hook and spends no grant
	Line    *Line        // set by the runtime hook
	Inside  *Inside      // set by the relay
}

// Line is what the runtime hook knows about the agent's tool call that a request comes from.
type Line struct {
	Env          argv.Env // what the line inherits
	UnknownWords bool     // it does not reveal all of the call's words
	Stale        bool     // its earlier commands may change the repository first
	Identity     []string // what a grant is bound to, if that is the whole tool call
}

// Inside is the moment at which git has asked one of the relay's hooks.
type Inside struct {
	Repo      *git.Repo  // as the shim found it; nil in a submodule
	Config    git.Config // likewise, or nil
	Digest    string     // of the call, for a grant
	CallerDir string

	Remote, URL string       // of a push
	Updates     []git.Update // that it is about to send
	Commit      string       // that HEAD is about to move to
}

// Facts is a parsed call, and what can be known about it. Each fact is asked of git when it is
// first needed. A question that fails yields a zero value and sets Err for good, so whoever
// acts on facts looks at Err first.
type Facts struct {
	Request
	Source *Source
	Inv    *argv.Invocation
	Git    git.Client
	Nest   launch.Nest
	ByGit  bool // a running rebase, or a hook, makes the call
	// Policy is the installed one until LoadPolicy adds RepoPolicies, the repository's files.
	Policy       *config.Policy
	RepoPolicies []*config.Policy

	Notes    []string // for the log
	Warnings []string // for stderr too

	err       error
	repo      *git.Repo
	repoAsked bool
	external  bool // a "!" alias or a git-NAME program
	mayLoosen bool // the work tree's policy lacks something that HEAD's has
	caller    caller
	config    git.Config
	views     map[string]*View
	unskipped *View
	latch     *Latch
	ledger    *receipt.Ledger
}

// Open parses a call and finds real git for it.
func (s *Source) Open(request Request) *Facts {
	f := &Facts{Request: request, Source: s, Policy: s.Policy}
	env, nest := launch.LeaveNest(launch.LeaveRelay(request.Env), s.Install.ExecDir)
	f.Inv, f.Nest = argv.Parse(request.Args, env), nest
	place := [2]string{env.Get("PATH"), request.Dir}
	client, found := s.gits[place]
	if !found {
		client, f.err = git.Find(s.Policy.Git, env, request.Dir)
		client.Answers = &s.Answers
	}
	if f.err == nil {
		s.gits[place] = client
	}
	f.Git = client.For(f.Inv)
	if request.Inside != nil && request.Inside.Repo != nil {
		f.repo, f.repoAsked, f.config = request.Inside.Repo, true, request.Inside.Config
	}
	return f
}

// Err returns the first question that git did not answer.
func (f *Facts) Err() error { return f.err }

// Fail notes that a fact could not be had.
func (f *Facts) Fail(err error) { f.err = cmp.Or(f.err, err) }

// Warn notes trouble that stops nothing.
func (f *Facts) Warn(message string) { f.Warnings = append(f.Warnings, message) }

// Answer returns git's output. The exit statuses in none mean that there is nothing to tell.
func (f *Facts) Answer(query *git.Query, none ...int) string {
	out, err := query.Output()
	if err == nil {
		return out
	}
	if !git.Exited(err, none...) {
		f.Fail(err)
	}
	return ""
}

// Ask returns the answer to a question, without its last line break.
func (f *Facts) Ask(args ...string) string {
	return strings.TrimSuffix(f.Answer(f.Git.Ask(args...)), "\n")
}

// Holds asks a question that git answers by exit status 0 or 1.
func (f *Facts) Holds(args ...string) bool {
	_, err := f.Git.Ask(args...).Output()
	if !git.Exited(err, 1) {
		f.Fail(err)
	}
	return err == nil
}

// Prefetch starts the questions that nearly every such call needs, so that they run side by side.
func (f *Facts) Prefetch() {
	if !f.repoAsked {
		f.Git.StartRepo(config.RepoFile)
	}
	if (Latches(f.Inv) || MakesOrPublishes(f.Inv) || ForgetsArrivals(f.Inv)) && !f.Stale() && f.Inside == nil {
		f.askConfig(nil)
		f.askConfig(f.Suspects())
	} else if f.Line == nil && f.Inside == nil && !snapshot.Harmless(f.Inv) {
		f.askConfig(nil)
	}
}

// PrefetchLaunch starts those that are needed only to run the call, and to tell its outcome.
func (f *Facts) PrefetchLaunch() {
	if f.Preview || f.Inside != nil || f.ByGit {
		return
	}
	if MakesOrPublishes(f.Inv) && !f.Inv.Is("commit", "push", "send-pack") {
		f.askKnown()
	}
	if f.Nests() {
		f.Git.Ask("--exec-path")
	}
}

// Repo returns the call's repository, or nil if git will not work in one there.
func (f *Facts) Repo() *git.Repo {
	if !f.repoAsked && f.Git.Path != "" {
		repo, err := f.Git.StartRepo(config.RepoFile).Wait()
		f.Fail(err)
		f.repo, f.repoAsked = repo, true
	}
	return f.repo
}

// KnownRepo returns the repository only if it has been asked for, which a read-only call cannot afford.
func (f *Facts) KnownRepo() *git.Repo { return f.repo }

// Stale reports whether other commands may change the repository before the call runs.
func (f *Facts) Stale() bool { return f.Line != nil && f.Line.Stale }

// Identity is what a grant is bound to. An alias that changes its meaning makes it another call.
func (f *Facts) Identity() []string {
	if f.Line != nil && f.Line.Identity != nil {
		return f.Line.Identity
	}
	return slices.Concat([]string{f.Repo().GitDir}, f.Args[1:], f.Inv.Args)
}
