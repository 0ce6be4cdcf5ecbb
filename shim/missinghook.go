package shim

import (
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
)

// latches is wider than runsGate: a dry run shows the gates as well as any call.
func latches(inv *argv.Invocation) bool { return inv.Is("commit") || runsGateOrWritesConfig(inv) }

// missingHook finds latched gates that are gone, and notes what the latch has to learn.
func missingHook(c *Call) []Finding {
	heldUp := runsGate(c.Inv) && !c.Inv.Is("pull")
	latched, _, err := latch.Read(c.honest().repo)
	if err != nil {
		if !heldUp {
			c.warn("this repository's latch cannot be read: " + err.Error())
			return nil
		}
		return []Finding{{
			What:  "the record of this repository's hooks cannot be read: " + err.Error(),
			Why:   "Without it, gitlatch cannot tell whether a hook has gone.",
			Do:    "Stop and tell the user. Once they have checked the hooks, they can mend it at a terminal with:",
			Steps: []string{"gitlatch latch --reset"},
		}}
	}
	latched = c.updateLatch(latched)
	if !heldUp {
		return nil
	}
	var gone []latch.Gate
	for _, was := range latched {
		if !slices.Contains(eventsOf(c.Inv), was.Event) || c.kept(was, c.honest()) {
			continue
		}
		if c.retired(was) {
			c.notes = append(c.notes, "HEAD does not have the "+was.Event+" hook")
		} else if len(c.running([]hooks.Gate{{Event: was.Event}})) > 0 {
			gone = append(gone, was)
		}
	}
	if len(gone) == 0 {
		return nil
	}
	return []Finding{c.mend(gone)}
}

// Latch records the repository's gates. With reset it forgets those that are gone.
func (c *Call) Latch(reset bool) error {
	var latched []latch.Gate
	var err error
	if !reset {
		latched, _, err = latch.Read(c.Repo())
	}
	c.changeLatch().Reset = reset
	c.learnGates(latched)
	if c.fail(err); c.err != nil {
		return c.err
	}
	return c.latchChange.Apply(c.Repo())
}

func (c *Call) changeLatch() *latch.Change {
	if c.latchChange == nil {
		c.latchChange = &latch.Change{}
	}
	return c.latchChange
}

// updateLatch leaves test suites alone: they add and remove hooks as they please.
// Gemini CLI's environment looks like theirs, but for the hooks path in it.
func (c *Call) updateLatch(latched []latch.Gate) []latch.Gate {
	movesHooks := slices.ContainsFunc(c.suspects(), func(s argv.Switch) bool { return s.Key == hooks.PathKey })
	if c.hidesUserHooks() || c.isHermetic() && !movesHooks {
		return nil
	}
	return c.learnGates(latched)
}

// learnGates adds the stored gates to the latch, and returns those that this worktree must keep.
func (c *Call) learnGates(latched []latch.Gate) []latch.Gate {
	stored := c.stored()
	latched = slices.DeleteFunc(latched, func(g latch.Gate) bool { return g.Worktree != "" && g.Worktree != c.worktreeName() })
	elsewhere := slices.DeleteFunc(slices.Clone(latched), func(g latch.Gate) bool { return g.Name != "" || sameFolder(g, stored) })
	swapped := len(elsewhere) > 0 && !c.honestMove(elsewhere)
	if len(elsewhere) > 0 && !swapped {
		c.notes = append(c.notes, "the hooks moved to "+c.HooksFolder())
		latched = slices.DeleteFunc(latched, func(g latch.Gate) bool { return slices.Contains(elsewhere, g) })
		if stored.place.Folder(stored.config).Scope != "worktree" {
			c.changeLatch().Drop = elsewhere
		}
	}
	gates := stored.gates
	// A new worktree lacks what husky generates, so the main one tells what this repository has.
	if main := stored.place; len(latched)+len(gates) == 0 && main.Dir == stored.repo.WorkTree && stored.repo.GitDir != stored.repo.CommonDir {
		main.Dir = stored.repo.Home()
		gates = slices.DeleteFunc(main.Gates(stored.config), func(g hooks.Gate) bool { return g.Manager == "" || g.Scope == "worktree" })
	}
	for _, gate := range gates {
		if gate.Idle || swapped && gate.Name == "" {
			continue
		}
		now := c.record(gate)
		if i := slices.IndexFunc(latched, now.Is); i >= 0 {
			// Worktrees may each have their own version of a tracked hook.
			if now.Tracked = latched[i].Tracked; now == latched[i] {
				continue
			}
			c.notes = append(c.notes, "the "+gate.Event+" hook was changed")
		} else {
			latched = append(latched, now)
		}
		change := c.changeLatch()
		change.Put = append(change.Put, now)
		if gate.Name == "" && now.Link == "" {
			change.Copy = append(change.Copy, gate.Script)
		}
	}
	return latched
}

func (c *Call) worktreeName() string {
	name, _ := files.Within(c.Repo().CommonDir, c.Repo().GitDir)
	return name
}

func (c *Call) record(gate hooks.Gate) latch.Gate {
	stored := c.stored()
	digest := fnv.New64a()
	_, _ = digest.Write([]byte(gate.Text))
	record := latch.Gate{Event: gate.Event, Name: gate.Name, Setting: gate.Text, Scope: gate.Scope, Manager: gate.Manager, Digest: strconv.FormatUint(digest.Sum64(), 16)}
	if gate.Scope == "worktree" {
		record.Worktree = c.worktreeName()
	}
	if gate.Name != "" {
		return record
	}
	record.Setting = stored.place.Folder(stored.config).Setting
	script := gate.Script
	if record.Link, _ = os.Readlink(script); record.Link != "" {
		script, _ = filepath.EvalSymlinks(script)
	}
	if _, inGitDir := files.Within(stored.repo.CommonDir, script); !inGitDir {
		for _, top := range []string{stored.repo.Home(), stored.repo.WorkTree} {
			if source, ok := files.Within(top, script); ok {
				record.Source = source
			}
		}
	}
	return record
}

// folderOf returns where a latched hook file belongs, as seen in v.
func folderOf(was latch.Gate, v *view) hooks.Folder {
	if was.Scope == "" {
		return v.place.Folder(nil)
	}
	return v.place.Folder(git.Config{{Scope: was.Scope, Key: hooks.PathKey, Value: was.Setting}})
}

func sameFolder(was latch.Gate, v *view) bool {
	return files.Same(folderOf(was, v).Path, v.place.Folder(v.config).Path)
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
func (c *Call) kept(was latch.Gate, v *view) bool {
	gate, ok := liveGate(v.gates, was)
	return ok && (was.Name != "" || sameFolder(was, v) || c.record(gate).Digest == was.Digest)
}

// honestMove reports whether the stored hooks folder may take the place of another's gates:
// it belongs to a manager that HEAD declares, or none of them is missed.
func (c *Call) honestMove(left []latch.Gate) bool {
	stored := c.stored()
	folder := stored.place.Folder(stored.config)
	for i := range hooks.Managers {
		manager := &hooks.Managers[i]
		installed := slices.ContainsFunc(stored.gates, func(g hooks.Gate) bool { return g.Manager == manager.Name && !g.Idle })
		if installed && manager.Owns(folder.Path, stored.repo) && manager.Declared(c.headFile) {
			// Within one manager a move must lose nothing: husky's scripts need no execute bit in .husky/_.
			return !slices.ContainsFunc(left, func(was latch.Gate) bool {
				_, runs := liveGate(stored.gates, was)
				return was.Manager == manager.Name && !runs && !c.retired(was)
			})
		}
	}
	arrived := slices.ContainsFunc(stored.gates, func(g hooks.Gate) bool { return g.Name == "" })
	return arrived && !slices.ContainsFunc(left, func(was latch.Gate) bool { return !c.kept(was, stored) && !c.retired(was) })
}

// retired reports whether a gate comes from a tracked file, and HEAD does not have it.
func (c *Call) retired(was latch.Gate) bool {
	var sources []string
	inHead := false
	if was.Source != "" {
		mode, _ := c.headEntry(was.Source)
		script, _ := c.headFile(was.Source)
		sources, inHead = []string{was.Source}, !hooks.Idle(script) && (mode != "100644" || was.Manager == "husky")
	}
	if manager := hooks.ManagerNamed(was.Manager); manager != nil && was.Source == "" {
		path, config := manager.Config(c.headFile, was.Event)
		sources = manager.ConfigPaths(was.Event)
		inHead = path != "" && (!manager.NamesEvents || slices.ContainsFunc([]string{was.Event, "extends", "remotes"},
			func(word string) bool { return strings.Contains(config, word) }))
	}
	return len(sources) > 0 && !inHead && (was.Tracked || c.everTracked(was, sources))
}

// everTracked searches the history, which can be slow, so the latch keeps a yes.
func (c *Call) everTracked(was latch.Gate, sources []string) bool {
	args := []string{"rev-list", "-1", "--branches", "--remotes", "--tags", "--"}
	for _, source := range sources {
		args = append(args, ":(top,literal)"+source)
	}
	if was.Tracked = c.answer(c.Git.With("--no-literal-pathspecs").Ask(args...)) != ""; was.Tracked {
		c.changeLatch().Tracked = append(c.changeLatch().Tracked, was)
	}
	return was.Tracked
}
