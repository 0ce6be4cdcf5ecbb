package facts

import (
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
)

// Latch is the gates that a worktree has to keep, and what the stored latch has yet to learn.
type Latch struct {
	Gates  []latch.Gate
	Update latch.Update

	due bool // to be stored even if no gate has changed
}

// Latches reports whether a call brings the latch up to date. A dry run shows the gates as well as any call.
func Latches(inv *argv.Invocation) bool {
	_, writesConfig := inv.ConfigWrite()
	return inv.Is("commit", "push") || RunsGate(inv) || writesConfig
}

// Latch reads the stored latch, and adds the gates that are there now. It leaves test suites
// alone, which add and remove hooks as they please.
func (f *Facts) Latch() (*Latch, error) {
	if f.latch != nil {
		return f.latch, nil
	}
	stored, _, err := latch.Read(f.Unskipped().Repo)
	if err != nil {
		return nil, err
	}
	observing := f.Policy.Observing || f.Policy.Mode(config.MissingHook, true) == config.Observe
	f.latch = &Latch{Update: latch.Update{Observed: observing}}
	f.latch.due = len(stored) > 0 && observing != latch.Observed(f.Unskipped().Repo)
	if f.latch.due && !observing { // nobody was asked to keep the hooks that have gone meanwhile
		f.latch.Update.Reset, stored = true, nil
		f.Notes = append(f.Notes, "the policy no longer only observes, so the hooks are latched afresh")
	}
	if f.Inv.Command == "" || !f.isHermetic() { // without a command, someone asks for the latch
		f.learnGates(stored)
	}
	return f.latch, nil
}

// FreshLatch returns a latch of just the gates that are there now.
func (f *Facts) FreshLatch() *Latch {
	f.latch = &Latch{Update: latch.Update{Reset: true}}
	f.learnGates(nil)
	return f.latch
}

// LatchUpdate returns what Latch has found to store, if it was asked.
func (f *Facts) LatchUpdate() (update latch.Update, due bool) {
	if f.latch == nil || f.err != nil {
		return update, false
	}
	update = f.latch.Update
	return update, f.latch.due || len(update.Put)+len(update.Drop)+len(update.Tracked) > 0
}

// MissingGates returns the latched gates of some events that git would not run.
func (f *Facts) MissingGates(events []string) ([]latch.Gate, error) {
	latched, err := f.Latch()
	if err != nil {
		return nil, err
	}
	var missing []latch.Gate
	for _, was := range latched.Gates {
		switch {
		case !slices.Contains(events, was.Event) || !f.Binds(was.Scope) || f.kept(was, f.Unskipped()):
		case f.retired(was):
			f.Notes = append(f.Notes, "HEAD does not have the "+was.Event+" hook")
		case f.handedOver(was):
			f.Notes = append(f.Notes, "this commit hands the "+was.Event+" hook over to another manager")
		default:
			missing = append(missing, was)
		}
	}
	return missing, nil
}

// learnGates adds the configured gates to the stored ones that this worktree must keep.
func (f *Facts) learnGates(latched []latch.Gate) {
	configured, update := f.Configured(), &f.latch.Update
	latched = slices.DeleteFunc(latched, func(g latch.Gate) bool { return g.Worktree != "" && g.Worktree != f.worktreeName() })
	elsewhere := slices.DeleteFunc(slices.Clone(latched), func(g latch.Gate) bool { return g.Name != "" || configured.Holds(g) })
	swapped := len(elsewhere) > 0 && !f.acceptsMove(elsewhere)
	if len(elsewhere) > 0 && !swapped {
		f.Notes = append(f.Notes, "the hooks moved to "+configured.Folder.Path)
		latched = slices.DeleteFunc(latched, func(g latch.Gate) bool { return slices.Contains(elsewhere, g) })
		if configured.Folder.Scope != "worktree" {
			update.Drop = elsewhere
		}
	}
	gates := configured.Gates
	if !slices.ContainsFunc(latched, func(g latch.Gate) bool { return g.Name == "" }) {
		gates = slices.Concat(gates, configured.onlyInMainCheckout())
	}
	for _, gate := range gates {
		if gate.Idle || swapped && gate.Name == "" {
			continue
		}
		now := f.record(gate)
		if i := slices.IndexFunc(latched, now.Is); i >= 0 {
			// Worktrees may each have their own version of a tracked hook.
			now.Tracked = latched[i].Tracked
			if now == latched[i] {
				continue
			}
			f.Notes = append(f.Notes, "the "+gate.Event+" hook was changed")
		} else {
			latched = append(latched, now)
		}
		update.Put = append(update.Put, now)
		if gate.Name == "" && now.Link == "" {
			update.Copy = append(update.Copy, gate.Script)
		}
	}
	f.latch.Gates = latched
}

// onlyInMainCheckout returns the gates that a linked worktree lacks, because they are generated or
// untracked below a relative hooks path.
func (v *View) onlyInMainCheckout() []hooks.Gate {
	main := v.Place
	main.Dir = v.Repo.Home()
	linked := v.Repo.GitDir != v.Repo.CommonDir && main.Dir != v.Repo.CommonDir
	if !linked || v.Place.Dir != v.Repo.WorkTree || v.Folder.Scope == "" || v.Folder.Scope == "worktree" {
		return nil
	}
	return slices.DeleteFunc(main.Gates(v.Config), func(gate hooks.Gate) bool {
		return slices.ContainsFunc(v.Gates, func(own hooks.Gate) bool { return own.Event == gate.Event && own.Name == gate.Name })
	})
}

func (f *Facts) worktreeName() string {
	name, _ := files.Within(f.Repo().CommonDir, f.Repo().GitDir)
	return name
}

func (f *Facts) record(gate hooks.Gate) latch.Gate {
	configured := f.Configured()
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(gate.Text))
	record := latch.Gate{Event: gate.Event, Name: gate.Name, Setting: gate.Text, Scope: gate.Scope, Manager: gate.Manager, Digest: strconv.FormatUint(digest.Sum64(), 16)}
	if gate.Scope == "worktree" {
		record.Worktree = f.worktreeName()
	}
	if gate.Name != "" {
		return record
	}
	record.Setting, record.Source = configured.Folder.Setting, gate.Config
	script := gate.Script
	record.Link, _ = os.Readlink(script)
	if record.Link != "" {
		script, _ = filepath.EvalSymlinks(script)
	}
	if _, inGitDir := files.Within(configured.Repo.CommonDir, script); !inGitDir {
		for _, top := range []string{configured.Repo.Home(), configured.Repo.WorkTree} {
			if source, ok := files.Within(top, script); ok {
				record.Source = source
			}
		}
	}
	return record
}

// FolderOf returns where a latched hook file belongs.
func (v *View) FolderOf(was latch.Gate) hooks.Folder {
	if was.Scope == "" {
		return v.Place.Folder(nil)
	}
	return v.Place.Folder(git.Config{{Scope: was.Scope, Key: hooks.PathKey, Value: was.Setting}})
}

// Holds reports whether a latched hook file belongs in the folder that git looks in.
func (v *View) Holds(was latch.Gate) bool {
	return files.Same(v.FolderOf(was).Path, v.Folder.Path)
}

func liveGate(gates []hooks.Gate, was latch.Gate) (hooks.Gate, bool) {
	for _, gate := range gates {
		if gate.Event == was.Event && gate.Name == was.Name && !gate.Idle {
			return gate, true
		}
	}
	return hooks.Gate{}, false
}

// kept reports whether a latched gate still runs in a view: in its place, or as an exact copy.
func (f *Facts) kept(was latch.Gate, v *View) bool {
	gate, ok := liveGate(v.Gates, was)
	return ok && (was.Name != "" || v.Holds(was) || f.record(gate).Digest == was.Digest)
}
