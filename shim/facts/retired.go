package facts

import (
	"path"
	"slices"
	"strings"

	"gitlatch/internal/hooks"
	"gitlatch/internal/hooks/latch"
)

// runningManagers returns those that own the configured hooks folder, and have a gate at work there.
func (f *Facts) runningManagers() []*hooks.Manager {
	configured := f.Configured()
	var running []*hooks.Manager
	for _, gate := range configured.Gates {
		manager := hooks.ManagerNamed(gate.Manager)
		if manager != nil && !gate.Idle && manager.Owns(configured.Folder.Path, configured.Repo) && !slices.Contains(running, manager) {
			running = append(running, manager)
		}
	}
	return running
}

// acceptsMove reports whether the configured hooks folder may take the place of another's gates:
// it belongs to a manager that HEAD declares, or none of them is missed.
func (f *Facts) acceptsMove(left []latch.Gate) bool {
	configured := f.Configured()
	for _, manager := range f.runningManagers() {
		if manager.Declared(f.HeadFile) {
			// Within one manager a move must lose nothing: husky's scripts need no execute bit in .husky/_.
			return !slices.ContainsFunc(left, func(was latch.Gate) bool {
				_, runs := liveGate(configured.Gates, was)
				return was.Manager == manager.Name && !runs && !f.retired(was)
			})
		}
	}
	arrived := slices.ContainsFunc(configured.Gates, func(g hooks.Gate) bool { return g.Name == "" })
	return arrived && !slices.ContainsFunc(left, func(was latch.Gate) bool { return !f.kept(was, configured) && !f.retired(was) })
}

// handedOver reports whether the call commits the config of a new manager, which already runs in
// place of a gate. The latch learns of the move only once HEAD has it.
func (f *Facts) handedOver(was latch.Gate) bool {
	workTree := hooks.WorkTree(f.Repo().WorkTree)
	old := hooks.ManagerNamed(was.Manager)
	displaced := was.Name == "" && !f.Configured().Holds(was) || old != nil && len(old.Configs) > 0 && !old.Declared(workTree)
	if !Commits(f.Inv) || !displaced {
		return false
	}
	return slices.ContainsFunc(f.runningManagers(), func(manager *hooks.Manager) bool {
		config, _ := manager.Config(workTree, hooks.Events...)
		return manager != old && config != "" && !manager.Declared(f.HeadFile) &&
			f.Answer(f.Git.With("--no-literal-pathspecs").Ask("ls-files", "--", fromTop(config))) != ""
	})
}

func fromTop(file string) string { return ":(top,literal)" + file }

// retired reports whether a gate comes from a tracked file, and HEAD does not have it.
func (f *Facts) retired(was latch.Gate) bool {
	manager := hooks.ManagerNamed(was.Manager)
	runsScripts := manager != nil && len(manager.Folders) > 0
	switch {
	case manager.IsConfig(was.Source):
		// The hook is there for every event, and the work tree's config decides. A commit may be what changes it.
		asks := func(tree hooks.Tree) bool { return manager.AskingConfig(tree, path.Dir(was.Source), was.Event) != "" }
		return !asks(hooks.WorkTree(f.Repo().WorkTree)) && (Commits(f.Inv) || !asks(f.HeadFile))
	case was.Source != "":
		mode, _ := f.headEntry(was.Source)
		script, _ := f.HeadFile(was.Source)
		inHead := !hooks.Idle(script) && (mode != "100644" || runsScripts)
		return !inHead && f.everTracked(was, was.Source)
	case manager != nil:
		inHead := manager.AskingConfig(f.HeadFile, "", was.Event) != ""
		return !inHead && f.everTracked(was, manager.ConfigPaths(was.Event)...)
	}
	return false
}

// everTracked searches the history, which can be slow, so the latch keeps a yes.
func (f *Facts) everTracked(was latch.Gate, sources ...string) bool {
	if was.Tracked {
		return true
	}
	inHistory := func(args ...string) bool {
		search := []string{"log", "-1", "--format=%H", "--no-patch", "--no-show-signature", "--no-textconv", "--branches", "--remotes", "--tags"}
		return f.Answer(f.Git.With("--no-literal-pathspecs", "-c", "log.follow=false").Ask(append(search, args...)...)) != ""
	}
	whole := []string{"--"}
	found := false
	for _, source := range sources {
		if source == "package.json" { // which is there for other reasons too
			name, _, _ := strings.Cut(was.Manager, " ")
			found = inHistory(`-G"`+name+`" *: *[{]`, "--", fromTop(source))
		} else {
			whole = append(whole, fromTop(source))
		}
	}
	if !found && (len(whole) == 1 || !inHistory(whole...)) {
		return false
	}
	f.latch.Update.Tracked = append(f.latch.Update.Tracked, was)
	return true
}
