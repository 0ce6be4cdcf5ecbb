package hooks

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

// Declaration is a repository's wish for hooks, in one manager's terms.
type Declaration struct {
	Manager *Manager
	Path    string // of the script or config that says so, from the top
	// Setting is the core.hooksPath that a manager of scripts has to leave. Any other would
	// move the hooks of every worktree.
	Setting  string
	Events   []string // to name, for a manager that is told which to install
	WorkTree string
}

// plainFolder is the convention of a tracked folder of hooks, which no program manages.
var plainFolder = Manager{Name: ".githooks", Configs: []string{".githooks/EVENT"}, Install: "git config core.hooksPath .githooks"}

// Uninstalled returns what a tree declares, if none of the gates comes from it. Managers share
// configs and call each other, so one that is installed is enough.
func Uninstalled(tree Tree, gates []Gate, workTree string) []Declaration {
	for i := range Managers {
		manager := &Managers[i]
		if len(manager.Configs) > 0 && (slices.ContainsFunc(gates, manager.Wrote) || slices.ContainsFunc(gates, manager.Runs)) {
			return nil
		}
	}
	declared := slices.Concat(declaredByScripts(tree, workTree), declaredByConfig(tree))
	if file, script := firstScript(tree, plainFolder.Name); file != "" {
		// Such a hook may be reached through a link, a copy or a caller, and may itself call a manager.
		if slices.ContainsFunc(gates, func(g Gate) bool { return g.Event == path.Base(file) && g.Scope != "global" || g.Text == script }) {
			return nil
		}
		declared = append(declared, Declaration{Manager: &plainFolder, Path: file})
	}
	for i := range declared {
		declared[i].WorkTree = workTree
	}
	return declared
}

func firstScript(tree Tree, folder string) (file, script string) {
	for _, event := range Events {
		if script, _ := tree(path.Join(folder, event)); strings.TrimSpace(script) != "" {
			return path.Join(folder, event), script
		}
	}
	return "", ""
}

func declaredByScripts(tree Tree, workTree string) []Declaration {
	var declared []Declaration
	for _, folder := range append(preparedFolders(tree, workTree), ".husky") {
		file, script := firstScript(tree, folder)
		if file == "" {
			continue
		}
		found := Declaration{Manager: ManagerNamed(scriptManager(tree, folder, script)), Path: file, Setting: folder}
		if found.Manager.Name == husky && usesStubs(tree, folder, script) {
			found.Setting += "/_"
		}
		declared = append(declared, found)
	}
	if file, _ := firstScript(tree, ".vite-hooks"); file != "" {
		declared = append(declared, Declaration{Manager: ManagerNamed(vitePlus), Path: file, Setting: ".vite-hooks/_"})
	}
	return declared
}

// declaredByConfig leaves out a config that asks for no gate, since installing it would bring none.
func declaredByConfig(tree Tree) []Declaration {
	var declared []Declaration
	for i := range Managers {
		manager := &Managers[i]
		if len(manager.Folders) > 0 {
			continue
		}
		file, config := manager.Config(tree)
		if file != "" && slices.ContainsFunc(Events, func(event string) bool { return manager.Asks(config, event) }) {
			declared = append(declared, Declaration{Manager: manager, Path: file, Events: stages(config)})
		}
	}
	return declared
}

// stages returns the events that a config of pre-commit's uses, unless it lists them for the installer itself.
func stages(config string) []string {
	if strings.Contains(config, "default_install_hook_types") {
		return nil
	}
	used := []string{PreCommit}
	for line := range strings.Lines(config) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n[]{},:=\"'", r) })
		// The list is on the line of its key, or has a line for each item.
		listed := strings.Contains(line, "stages") || len(words) == 2 && words[0] == "-" || len(words) == 1
		for _, event := range []string{CommitMsg, PreMergeCommit, PrePush, PreRebase} {
			named := slices.Contains(words, event) || slices.Contains(words, strings.TrimPrefix(event, "pre-")) // its old name
			if listed && named && !slices.Contains(used, event) {
				used = append(used, event)
			}
		}
	}
	return used
}

func (d Declaration) scripts() string { return strings.TrimSuffix(path.Clean(d.Setting), "/_") }

// project returns the folder whose dependencies hold the manager, from the top.
func (d Declaration) project() string {
	switch {
	case d.Manager.Name == husky4:
		return path.Dir(d.Path)
	case d.Setting != "" && !path.IsAbs(d.Setting):
		return path.Dir(d.scripts())
	}
	return "."
}

// Present reports whether the manager's program is on a PATH, or among the project's dependencies.
func (d Declaration) Present(path string) bool {
	return d.Manager.Present(filepath.Join(d.WorkTree, d.project()), path, "")
}

// Install returns the command that installs the declared hooks, from the top of the work tree.
func (d Declaration) Install() string {
	var types []string
	for _, event := range d.Events {
		types = append(types, "-t", event)
	}
	words := strings.Fields(strings.Replace(d.Manager.Install, "TYPES", strings.Join(types, " "), 1))
	unusual := d.Setting != "" && !slices.Contains(d.Manager.Folders, path.Clean(d.Setting))
	switch name := d.Manager.Name; {
	case name == husky4 && d.project() != ".":
		return "(" + text.Command("cd", d.project()) + " && " + d.Manager.Install + ")"
	case name == husky && d.Setting != "" && !IsStubFolder(d.Setting):
		words = append(words, "install")
	case name == vitePlus && unusual:
		words = append(words, "--hooks-dir")
	case name == huskyNet && unusual:
		words = append(words, "--dir")
	}
	if unusual {
		words = append(words, d.scripts())
	}
	return text.Command(d.byOwnCopy(words)...)
}

// Install returns the command that sets up a manager's hook for an event, where the gates now are.
func (d Definition) Install(manager *Manager, event string) string {
	declared := Declaration{Manager: manager, Path: d.project() + "/", Events: []string{event}, WorkTree: d.Repo.WorkTree}
	if len(manager.Folders) > 0 {
		declared.Setting = d.Folder.Setting
	}
	return declared.Install()
}

// ownFolders hold the programs that a project depends on.
var ownFolders = []string{"node_modules/.bin", ".venv/bin", "venv/bin", "vendor/bin"}

// byOwnCopy makes a command start the project's copy of the program, which is not on PATH. npx finds only the top's.
func (d Declaration) byOwnCopy(words []string) []string {
	at := slices.Index(words, d.Manager.Program)
	if at < 0 || words[0] == "npx" && d.project() == "." {
		return words
	}
	for _, folder := range ownFolders {
		for _, project := range []string{d.project(), "."} {
			if program := path.Join(project, folder, d.Manager.Program); files.Executable(filepath.Join(d.WorkTree, program)) {
				return append([]string{program}, words[at+1:]...)
			}
		}
	}
	return words
}
