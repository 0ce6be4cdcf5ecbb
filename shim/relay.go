package shim

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
	"gitlatch/shim/facts"
	"gitlatch/shim/launch"
)

// RelayCommand is the gitlatch command that takes over from the relay where there are commit rules.
const RelayCommand = "relay"

// openRelay makes the folder of links that the plan has git take for its hooks.
func (c *call) openRelay() error {
	f := c.Facts
	view := f.Without(f.SuspectsNotIn(c.Stripped))
	c.relay = &launch.Relay{
		Folder: c.RelayFolder, Args: slices.Concat([]string{"git", f.Inv.Command}, c.Stripped.Rest()),
		Digest: f.GrantDigest(), CallerDir: f.Dir, Dir: view.Place.Dir, Hooks: view.Folder.Path, Repo: *f.Repo(),
		Checks: c.Grant == nil, Rules: f.HasRules(), Unverified: c.Stripped.Is("push") && c.Stripped.Off("verify"),
	}
	if c.Stripped.Is("push") && !slices.ContainsFunc(view.Config, isSecret) { // a killed call leaves the folder behind
		c.relay.Config = view.Config
	}
	install, programs := f.Source.Install, map[string]string{}
	switch {
	case f.Inv.Is("commit") && files.Executable(install.CLI): // the shim would only hand over, but git passes over a broken link
		programs[launch.RefUpdate] = install.CLI
	case !f.Inv.Is("push"), files.Exists(f.Repo().WorkTree + "/.gitmodules"): // a submodule's push inherits the folder, and may have that hook
		programs[launch.RefUpdate] = install.Shim
	}
	if f.Inv.Is("push") {
		programs[hooks.PrePush] = install.Shim
	}
	return errors.Join(f.Err(), c.relay.Open(install.Shim, programs))
}

func isSecret(entry git.Entry) bool { return audit.HasSecret(entry.Key + "=" + entry.Value) }

// Relay is the shim, started by git as one of its hooks. It judges what git is about to push or
// commit, and then becomes the repository's own hook.
func (s *Shim) Relay(request facts.Request) int {
	err := s.relay(request)
	if err != nil && err != errRefused {
		say("cannot run this repository's " + filepath.Base(request.Args[0]) + " hook: " + err.Error())
	}
	if err != nil {
		return statusRefused
	}
	return 0
}

var errRefused = errors.New("refused")

func (s *Shim) relay(started facts.Request) error {
	event := filepath.Base(started.Args[0])
	relay, err := launch.ReadRelay(filepath.Dir(started.Args[0]))
	if err != nil {
		return err
	}
	request := started
	request.Args, request.Inside = relay.Args, &facts.Inside{Repo: &relay.Repo, Config: relay.Config, Digest: relay.Digest, CallerDir: relay.CallerDir}
	if !files.Same(relay.Dir, started.Dir) {
		if err := s.enterSubmodule(relay, &request); err != nil {
			return err
		}
	}
	hook := filepath.Join(relay.Hooks, event)
	switch {
	case event == hooks.PrePush:
		err = s.beforePush(relay, request, started.Args)
	case event == launch.RefUpdate && request.Args[1] != "push":
		err = s.beforeCommit(relay, request, started.Args, files.Executable(hook))
	}
	if err != nil || !files.Executable(hook) || event == hooks.PrePush && relay.Unverified {
		return err
	}
	s.Answers.Forget()
	return launch.ExecHook(append([]string{hook}, started.Args[1:]...), launch.LeaveRelay(started.Env))
}

// enterSubmodule aims the relay at the repository that git has gone into: a submodule's push inherits the folder.
func (s *Shim) enterSubmodule(relay *launch.Relay, request *facts.Request) error {
	request.Args = append([]string{"git", "push"}, argv.Parse(relay.Args, nil).Operands...) // git passes on no options
	request.Inside.Repo, request.Inside.Config = nil, nil
	f := s.Open(*request)
	if f.Repo() == nil {
		return cmp.Or(f.Err(), errors.New("git finds no repository here"))
	}
	relay.Hooks, relay.Rules, relay.Unverified = f.Without(nil).Folder.Path, false, false
	return f.Err()
}

func (s *Shim) beforePush(relay *launch.Relay, request facts.Request, hook []string) error {
	input, err := relay.Input()
	if err != nil {
		return err
	}
	inside := request.Inside
	inside.Remote, inside.URL = hook[1], hook[2]
	inside.Updates, err = git.ParseUpdates(input)
	if err != nil { // with no updates, a mirror may still delete refs
		return err
	}
	if relay.Checks {
		if s.CommitRules == nil && (relay.Rules || s.Open(request).PushesRules()) {
			return s.handOver(hook, request.Env)
		}
		if !s.allowsInside(request, relay.Event()) {
			return errRefused
		}
	}
	if inside.Repo == nil {
		return nil
	}
	return relay.Offer(input)
}

// beforeCommit judges the commit that HEAD is about to move to. git asks this hook up to seven
// times, so after the one commit of git commit its link goes, unless the repository has the hook too.
func (s *Shim) beforeCommit(relay *launch.Relay, request facts.Request, hook []string, shared bool) error {
	once := request.Args[1] == "commit" && !shared
	if !slices.Contains(hook[1:], "prepared") && (!once || !slices.Contains(hook[1:], "preparing")) {
		return nil
	}
	input, err := relay.Input()
	request.Inside.Commit = newHead(input, &relay.Repo)
	switch {
	case err != nil || request.Inside.Commit == "":
		return err
	case s.CommitRules == nil:
		return s.handOver(hook, request.Env)
	case !s.allowsInside(request, relay.Event()):
		return errRefused
	case once:
		return os.Remove(hook[0])
	}
	return nil
}

// handOver has the gitlatch command, which holds the rule engine, do this hook's work from the start.
func (s *Shim) handOver(hook, env []string) error {
	s.Answers.Forget()
	return launch.Exec(s.Install.CLI, append([]string{s.Install.CLI, RelayCommand}, hook...), env)
}

// allowsInside judges a call from inside git. It writes a record only if there is something to tell.
func (s *Shim) allowsInside(request facts.Request, attempt string) bool {
	request.Event = audit.NewID()
	ruling := s.Judge(request)
	if len(ruling.Findings) == 0 { // the shim has given any warning about the call itself
		return true
	}
	record := audit.New(audit.SourceShim, request.Args, request.Inside.CallerDir, request.Env.Get)
	record.ID, record.Parent = request.Event, attempt
	ruling.StoreReceipts()
	s.announce(ruling, record)
	return ruling.Verdict != audit.Refuse
}

// newHead returns the commit that a ref transaction moves HEAD to, if it does.
func newHead(transaction string, repo *git.Repo) string {
	for line := range strings.Lines(transaction) {
		fields := strings.Fields(line)
		if len(fields) != 3 || fields[2] != "HEAD" && fields[2] != "refs/heads/"+repo.Branch {
			continue
		}
		if id := fields[1]; git.IsID(id) && id != repo.Head && strings.Trim(id, "0") != "" {
			return id
		}
	}
	return ""
}
