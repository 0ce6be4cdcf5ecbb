package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/shim/facts"
)

// push is what a call does to the refs of one remote.
type push struct {
	*facts.Facts
	remote  *remote
	tips    []string     // all that it sends
	rewinds []git.Update // the refs that it deletes, or may move anywhere
	unsure  bool         // a preview lacks the objects to judge by
}

// pushOf returns nil if the call is judged later, from inside git. There the old ids are those
// that the server compares with when it updates a ref, so no commit can slip in between.
func pushOf(f *facts.Facts) *push {
	p := &push{Facts: f}
	var updates []git.Update
	switch {
	case f.Inside != nil:
		p.remote = newRemote(f, f.Inside.Remote, f.Inside.URL)
		updates = f.Inside.Updates
	case f.Inv.Is("send-pack") && !f.Preview && mayForce(f.Inv):
		p.remote = newRemote(f, f.Inv.Operand(0), f.Inv.Operand(0))
		updates = p.named(f.SendPackUpdates())
	case f.Inv.Is("push") && f.Preview:
		p.remote = newRemote(f, pushRemote(f), "")
		updates = p.named(p.foreseen())
	default:
		return nil
	}
	if p.mirrors() && !f.Preview {
		updates = slices.Concat(updates, p.mirrorDeletions())
	}
	forces := p.forcing()
	for _, update := range updates {
		if update.New != "" {
			p.tips = append(p.tips, update.New)
		}
		if update.Old != "" && update.Old != update.New && (update.New == "" || forces(update.Ref)) {
			p.rewinds = append(p.rewinds, update)
		}
	}
	return p
}

func mayForce(inv *argv.Invocation) bool {
	return inv.On("force", "force-with-lease", "mirror") || slices.ContainsFunc(inv.Operands, func(refspec string) bool {
		return strings.HasPrefix(refspec, "+") || strings.HasPrefix(refspec, ":")
	})
}

func (p *push) mirrors() bool {
	return p.Inv.On("mirror") || p.Config().Bool("remote."+p.remote.name+".mirror", false)
}

// forcing returns the test of whether a ref may lose commits. git tells pre-push also of refs that
// it is going to reject for want of force, and that is for git to say.
func (p *push) forcing() func(ref string) bool {
	all := p.Inv.On("force") || p.mirrors()
	var targets []string
	for _, option := range p.Inv.Options {
		if option.Name == "force-with-lease" && p.Inv.On(option.Name) {
			ref, _, _ := strings.Cut(option.Value, ":")
			targets = append(targets, cmp.Or(ref, "*"))
		}
	}
	refspecs := slices.Clone(p.Inv.Operands)
	for _, entry := range p.Config() {
		if entry.Key == "remote."+p.remote.name+".push" {
			refspecs = append(refspecs, entry.Value)
		}
	}
	for _, refspec := range refspecs {
		refspec, forced := strings.CutPrefix(refspec, "+")
		colon := strings.LastIndexByte(refspec, ':')
		switch {
		case forced && colon < 0: // config may map it to any name
			targets = append(targets, refspec, p.mapped(refspec))
		case forced:
			targets = append(targets, cmp.Or(refspec[colon+1:], "*"))
		}
	}
	return func(ref string) bool {
		return all || slices.ContainsFunc(targets, func(target string) bool {
			start, end, isPattern := strings.Cut(target, "*")
			if isPattern {
				return strings.HasPrefix(ref, start) && strings.HasSuffix(ref, end)
			}
			return ref == target || strings.HasSuffix(ref, "/"+target)
		})
	}
}

// mapped returns the target of a refspec that names none, or "*" where config has a say in it.
func (p *push) mapped(source string) string {
	config := p.Config()
	if config.Get("remote."+p.remote.name+".push") != "" || slices.Contains([]string{"upstream", "tracking"}, config.Get("push.default")) {
		return "*"
	}
	return p.branchOf(source)
}

// branchOf returns the short name of the branch that a source such as HEAD~2 starts from.
func (p *push) branchOf(source string) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(source, "^", "~"), "~")
	if name == "HEAD" || name == "@" {
		return p.Repo().Branch
	}
	return strings.TrimPrefix(name, "refs/heads/")
}

// mirrorDeletions returns those of which pre-push does not hear. The remote is asked after git has
// asked it, so the server rejects the deletion of a ref that moved in between.
func (p *push) mirrorDeletions() []git.Update {
	refs, err := p.remote.refs()
	p.Fail(err)
	gone := maps.Clone(refs)
	for _, ref := range strings.Fields(p.Ask("for-each-ref", "--format=%(refname)")) {
		delete(gone, ref)
	}
	var deletions []git.Update
	for _, ref := range slices.Sorted(maps.Keys(gone)) {
		deletions = append(deletions, git.Update{Ref: ref, Old: gone[ref]})
	}
	return deletions
}

// named gives updates their refs' full names and old ids.
func (p *push) named(updates []git.Update) []git.Update {
	if len(updates) == 0 {
		return nil
	}
	refs, err := p.remote.refs()
	p.Fail(err)
	for i := range updates {
		update := &updates[i]
		for _, ref := range []string{update.Ref, "refs/" + update.Ref, "refs/heads/" + p.branchOf(update.Ref), "refs/tags/" + update.Ref} {
			if refs[ref] != "" {
				update.Ref, update.Old = ref, refs[ref]
			}
		}
	}
	return updates
}

func pushRemote(f *facts.Facts) string {
	config, prefix := f.Config(), "branch."+f.Repo().Branch
	return cmp.Or(f.Inv.Operand(0), f.Inv.Value("repo"), config.Get(prefix+".pushremote"), config.Get("remote.pushdefault"), config.Get(prefix+".remote"), "origin")
}

// foreseen reads the plain forms of a forced push, for a preview. The shim judges the rest.
func (p *push) foreseen() []git.Update {
	inv, config, branch := p.Inv, p.Config(), p.Repo().Branch
	prefix := "remote." + p.remote.name
	if !mayForce(inv) && !inv.On("delete") || config.Get(prefix+".push")+config.Get(prefix+".pushurl") != "" {
		return nil
	}
	refspecs := inv.Operands[min(1, len(inv.Operands)):]
	if len(refspecs) == 0 && !inv.On("all", "branches", "mirror", "tags") && config.Get("branch."+branch+".merge") == "refs/heads/"+branch {
		refspecs = []string{branch}
	}
	const plain = 10 // each costs a question
	if len(refspecs) > plain {
		return nil
	}
	var updates []git.Update
	for _, refspec := range refspecs {
		source, target, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		update := git.Update{Source: source, Ref: cmp.Or(target, source)}
		if source != "" && !inv.On("delete") {
			update.New = p.Commit(source)
			if update.New == "" {
				return nil
			}
		}
		updates = append(updates, update)
	}
	return updates
}
