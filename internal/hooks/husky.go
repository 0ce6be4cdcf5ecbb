package hooks

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/sys/files"
)

// The managers whose hooks are known by their layout. Each has a runner that the hook sources.
const (
	husky    = "husky"
	husky4   = "husky 4"
	huskyNet = "Husky.Net"
	vitePlus = "Vite+"

	huskyNetTasks = "task-runner.json"
)

// ManagerOf returns the manager of a latched gate. Earlier releases took Vite+ for husky.
func ManagerOf(name, setting string) *Manager {
	if name == husky && strings.HasSuffix(setting, ".vite-hooks/_") {
		name = vitePlus
	}
	return ManagerNamed(name)
}

// IsStubFolder reports whether a hooks folder is generated, with the user's scripts beside it.
func IsStubFolder(folder string) bool { return filepath.Base(folder) == "_" }

// behindStub follows a hook of husky 9 or Vite+, which write one for every event, to the user's script.
func (g *Gate) behindStub(folder Folder) (checks string) {
	g.Script, g.Runner = filepath.Join(filepath.Dir(folder.Path), g.Event), folder.Path+"/h"
	runner, hasRunner := read(g.Runner)
	if strings.Contains(runner, "VITE_GIT_HOOKS") {
		g.Manager = vitePlus
	}
	checks, _ = read(g.Script)
	g.Text += checks
	g.Idle = g.Idle || Idle(checks) || hasRunner && Idle(runner)
	return checks
}

// besideRunner completes a script of the user's for husky 5 to 8, or Husky.Net.
func (g *Gate) besideRunner(folder Folder) {
	g.Manager = scriptManager(WorkTree(folder.Path), "", g.Text)
	if SourcesRunner(g.Text) {
		g.Runner = folder.Path + "/_/husky.sh"
		runner, _ := read(g.Runner)
		g.Idle = g.Idle || Idle(runner) && strings.Contains(runner, "exit")
	}
}

// SourcesRunner reports whether a script is written for husky 5 to 8, or Husky.Net.
func SourcesRunner(script string) bool { return strings.Contains(script, "/_/husky.sh") }

func scriptManager(tree Tree, folder, script string) string {
	if _, hasTasks := tree(path.Join(folder, huskyNetTasks)); hasTasks || ManagerNamed(huskyNet).marked(script) {
		return huskyNet
	}
	return husky
}

// behindConfig follows a hook of husky 4, which writes one for every event, to the config that asks for it.
func (g *Gate) behindConfig(folder Folder) (checks string) {
	g.Runner = folder.Path + "/husky.sh"
	runner, hasRunner := read(g.Runner)
	g.Idle = g.Idle || hasRunner && Idle(runner)
	local, _ := read(folder.Path + "/husky.local.sh")
	_, project, _ := strings.Cut(local, "\ncd \"")
	project, _, _ = strings.Cut(project, `"`)
	g.Config = ManagerNamed(husky4).AskingConfig(WorkTree(folder.Top), project, g.Event)
	return g.Config
}

// preparedFolders returns the unusual folders that a project's package.json gives to husky,
// as in "cd .. && husky web/.husky". A .husky below the top may also be a template's, and is not enough.
func preparedFolders(tree Tree, workTree string) []string {
	manifests := []string{"package.json"}
	for _, parent := range []string{"", "apps", "packages"} {
		entries, _ := list(filepath.Join(workTree, parent))
		for _, entry := range entries {
			project := path.Join(parent, entry.Name())
			if entry.IsDir() && files.Exists(filepath.Join(workTree, project, ".husky")) {
				manifests = append(manifests, project+"/package.json")
			}
		}
	}
	var folders []string
	for _, manifest := range manifests {
		content, _ := tree(manifest)
		for _, call := range strings.Split(content, "husky ")[1:] {
			call = strings.TrimPrefix(call, "install ")
			folder := path.Clean(call[:strings.IndexAny(call+" ", ` ";&|`)])
			if filepath.IsLocal(folder) && folder != "." && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// usesStubs tells husky 9 and later from earlier ones, by the project's dependency or else by a script.
func usesStubs(tree Tree, folder, script string) bool {
	for _, project := range []string{path.Dir(folder), "."} {
		manifest, _ := tree(path.Join(project, "package.json"))
		_, version, _ := strings.Cut(strings.Join(strings.Fields(manifest), ""), `"husky":"`)
		major, _, numbered := strings.Cut(strings.TrimLeft(version, "^~="), ".")
		if numbered && strings.Trim(major, "0123456789") == "" {
			return len(major) > 1 || major == "9"
		}
	}
	return !SourcesRunner(script)
}
