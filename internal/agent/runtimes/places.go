package runtimes

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"gitlatch/argv"
	"gitlatch/shim/facts"
)

// Scope says whose settings are meant.
type Scope string

// The scopes. A later one overrides an earlier one.
const (
	User    Scope = "user"
	Project Scope = "project"
	Managed Scope = "managed"
)

// Scopes lists them.
var Scopes = []Scope{User, Project, Managed}

// Place is where a runtime keeps the settings of one scope.
type Place struct {
	Folder       string // from the home folder or the project, or absolute
	MacFolder    string // takes its place, below /Library/Application Support
	Home         string // lies between the home folder and Folder
	Variable     string // names the folder
	HomeVariable string // names its parent
	FileVariable string // names the first file
	// FromMain means that a linked worktree gets the first file from the main checkout.
	FromMain bool
	// OnlyAtStart means that the runtime looks in the folder that it starts in, and none above.
	OnlyAtStart bool
	// Upwards means that all files but the first count in each folder from the working one to the root.
	Upwards bool

	Files    []string // globs, each overriding those before it; setup writes to the first
	Defaults []string // files that every scope overrides
}

// Site is a user at work in a project.
type Site struct {
	Env     argv.Env
	Dir     string
	Project string // the top of the work tree, or else Dir
	Main    string // the main checkout, or else Project
}

// SiteOf returns where a call is made.
func SiteOf(call *facts.Facts) Site {
	dir, _ := filepath.EvalSymlinks(call.Dir)
	site := Site{call.Env, dir, dir, dir}
	if repo := call.Repo(); repo != nil && repo.WorkTree != "" {
		site.Project, site.Main = repo.WorkTree, repo.WorkTree
		if repo.Home() != repo.CommonDir {
			site.Main = repo.Home()
		}
	}
	return site
}

func (r *Runtime) place(scope Scope) *Place {
	switch scope {
	case User:
		return &r.User
	case Project:
		return &r.Project
	}
	return &r.Managed
}

// Folder returns the folder of a scope's settings, or "" if the site has none.
func (r *Runtime) Folder(scope Scope, site Site) string {
	place, parent := r.place(scope), site.Project
	switch {
	case scope == Managed && runtime.GOOS == "darwin" && place.MacFolder != "":
		return "/Library/Application Support/" + place.MacFolder
	case scope == Managed:
		return place.Folder
	case site.folderIn(place.Variable) != "":
		return site.folderIn(place.Variable)
	case scope == User:
		parent = site.folderIn("HOME")
		if parent != "" {
			parent = filepath.Join(parent, place.Home)
		}
		parent = cmp.Or(site.folderIn(place.HomeVariable), parent)
	}
	if parent == "" {
		return ""
	}
	return filepath.Join(parent, place.Folder)
}

func (s Site) folderIn(variable string) string {
	if variable == "" || s.Env.Get(variable) == "" {
		return ""
	}
	path, _ := filepath.Abs(s.Env.Get(variable))
	return path
}

// HookFile returns the file in which setup registers the hook, or "" if the site has no such scope.
func (r *Runtime) HookFile(scope Scope, site Site) string {
	place := r.place(scope)
	if place.FromMain {
		site.Project = site.Main
	}
	folder := r.Folder(scope, site)
	if folder == "" {
		return ""
	}
	return cmp.Or(site.folderIn(place.FileVariable), folder+"/"+place.Files[0])
}

// Layer is a settings file, which need not exist.
type Layer struct {
	Path  string // may be a glob
	Scope Scope
}

// Layers returns the runtime's settings files, each overriding those before it.
func (r *Runtime) Layers(site Site) []Layer {
	var layers []Layer
	for _, name := range r.Managed.Defaults {
		layers = append(layers, Layer{r.Folder(Managed, site) + "/" + name, Managed})
	}
	for _, scope := range Scopes {
		folders := []string{r.Folder(scope, site)}
		if folders[0] == "" {
			continue
		}
		if r.place(scope).Upwards {
			folders = foldersDownTo(site.Dir)
		}
		layers = append(layers, Layer{r.HookFile(scope, site), scope})
		for _, folder := range folders {
			for _, name := range r.place(scope).Files[1:] {
				layers = append(layers, Layer{folder + "/" + name, scope})
			}
		}
	}
	return layers
}

// foldersDownTo returns dir and the folders above it but the root, the outermost first.
func foldersDownTo(dir string) []string {
	if dir == filepath.Dir(dir) {
		return nil
	}
	return append(foldersDownTo(filepath.Dir(dir)), dir)
}

// settingsFiles lists what registers or can silence the hook, without a look at the disk.
// The agent may have left the project's top, so any folder above dir may be that.
func settingsFiles(env argv.Env, dir string) []string {
	var paths []string
	projects := foldersDownTo(dir)
	if project := env.Get("CLAUDE_PROJECT_DIR"); filepath.IsAbs(project) && project != dir {
		projects = append(projects, project)
	}
	add := func(path string) {
		if !strings.HasSuffix(path, "/*.json") {
			paths = append(paths, path)
		}
	}
	for i := range All {
		for _, layer := range All[i].Layers(Site{Env: env}) {
			add(layer.Path)
		}
		for _, project := range projects {
			for _, name := range All[i].Project.Files {
				add(filepath.Join(project, All[i].Project.Folder, name))
			}
		}
	}
	return paths
}
