// Package git finds real git and asks it questions.
package git

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/layout"
)

// viaVariable lists the wrappers that a call has been handed to, in case one calls back.
// It only chooses among the gits on PATH: the guards hold whatever it says.
const viaVariable = "GITLATCH_VIA"

const maxWrappers = 16

// Find returns real git: the configured one, or else the next git on PATH that is not a gitlatch.
func Find(configured string, env argv.Env, dir string) (Client, error) {
	candidates := []string{configured}
	if configured == "" {
		// A diverted /usr/bin/git is called by its path, with any PATH.
		candidates = append(onPath(env, dir), "/usr/bin/git.distrib")
	}
	via := filepath.SplitList(env.Get(viaVariable))
	var visited []string
	for _, candidate := range candidates {
		if strings.HasSuffix(candidate, layout.ShimSuffix) || !files.Executable(candidate) {
			continue
		}
		target, err := filepath.EvalSymlinks(candidate)
		if err == nil && strings.HasSuffix(target, layout.ShimSuffix) {
			// Where dpkg-divert has put the shim in git's place, git is beside it.
			candidate += ".distrib"
			target, err = filepath.EvalSymlinks(candidate)
		}
		switch {
		case err != nil:
		case isPlainGit(target):
			return Client{Path: candidate, Env: env, Dir: dir, Answers: &Answers{}}, nil
		case slices.Contains(via, candidate):
			visited = append(visited, candidate)
		default:
			return wrapper(candidate, via, env, dir), nil
		}
	}
	switch {
	case len(visited) > 0 && len(via) < maxWrappers: // the list also reaches git's own children
		return wrapper(visited[len(visited)-1], via, env, dir), nil
	case len(visited) > 0:
		return Client{}, fmt.Errorf("%s keeps calling gitlatch back: set git = \"/path/to/real/git\" in the policy", visited[0])
	case configured != "":
		return Client{}, fmt.Errorf("the policy's git, %s, is not real git", configured)
	}
	return Client{}, errors.New("there is no real git on PATH: install git, or set git = \"/path/to/real/git\" in the policy")
}

func wrapper(path string, via []string, env argv.Env, dir string) Client {
	return Client{Path: path, Env: env, Dir: dir, Answers: &Answers{}, via: strings.Join(append(via, path), ":")}
}

// onPath lists where git may be: first after the shim's folder, then before it.
func onPath(env argv.Env, dir string) []string {
	path, set := env.Lookup("PATH")
	if !set {
		path = "/usr/local/bin:/usr/bin:/bin"
	}
	var all []string
	for folder := range strings.SplitSeq(path, ":") {
		all = append(all, files.Resolve(dir, folder)+"/git")
	}
	shim := max(0, slices.IndexFunc(all, func(client string) bool { return strings.HasSuffix(client, layout.ShimSuffix) }))
	return slices.Concat(all[shim:], all[:shim])
}

// isPlainGit tells git from a wrapper: git is no script, and is installed with its server programs.
func isPlainGit(path string) bool {
	start, _ := files.Read(path, 2, 0)
	return string(start) != "#!" && files.Exists(filepath.Dir(path)+"/git-upload-pack")
}
