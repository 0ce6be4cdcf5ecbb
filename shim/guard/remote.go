package guard

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
	"gitlatch/shim/facts"
)

// remote is the other end of a push. In a preview it is what was last fetched from there.
type remote struct {
	f         *facts.Facts
	name, url string
	git       git.Client // sees this clone's objects, and those that fetch has brought
	scratch   string
}

func newRemote(f *facts.Facts, name, url string) *remote {
	return &remote{f: f, name: name, url: url, git: f.Git}
}

// address is the remote's name if that leads to the same place, so that its settings apply.
func (r *remote) address() string {
	if r.name == r.url || r.f.Ask("ls-remote", "--get-url", "--", r.name) == r.url {
		return r.name
	}
	return r.url
}

// refs returns the objects of the remote's branches, tags and notes. Other refs are a forge's own.
func (r *remote) refs() (map[string]string, error) {
	refs := map[string]string{}
	if r.f.Preview {
		tracking := "refs/remotes/" + r.name + "/"
		for line := range strings.Lines(r.f.Ask("for-each-ref", "--format=%(objectname) %(refname)", tracking)) {
			object, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
			refs["refs/heads/"+strings.TrimPrefix(ref, tracking)] = object
		}
		delete(refs, "refs/heads/HEAD")
		return refs, nil
	}
	online := r.f.Git
	online.Online = true
	out, err := online.Ask("ls-remote", "--refs", "--", r.address(), "refs/heads/*", "refs/tags/*", "refs/notes/*").Output()
	for _, line := range git.Split(out, "\n") {
		object, ref, _ := strings.Cut(line, "\t")
		refs[ref] = object
	}
	return refs, err
}

// lacking returns those of some refs whose objects are not at hand, in order.
func (r *remote) lacking(refs map[string]string) []string {
	have := map[string]bool{}
	for _, word := range strings.Fields(r.revList(slices.Collect(maps.Values(refs)), "--no-walk", "--objects", "--filter=tree:0")) {
		have[word] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(refs)), func(ref string) bool { return have[refs[ref]] })
}

// revList passes over revisions that are not at hand, and in a partial clone does not fetch them.
func (r *remote) revList(revisions []string, options ...string) string {
	args := append([]string{"rev-list", "--ignore-missing", "--missing=allow-any", "--stdin"}, options...)
	return r.f.Answer(r.git.Feed(git.Lines(revisions), args...))
}

// fetch brings refs into a scratch folder, so that judging changes nothing and a purged file does
// not come back. With whole, it also brings the history that a shallow clone lacks.
func (r *remote) fetch(refs []string, whole bool) error {
	var err error
	r.scratch, err = os.MkdirTemp("", "gitlatch-")
	if err != nil {
		return err
	}
	common, objects := r.f.Repo().CommonDir, r.scratch+"/objects"
	err = errors.Join(os.MkdirAll(objects+"/info", 0o700), os.WriteFile(objects+"/info/alternates", []byte(common+"/objects\n"), 0o600))
	r.git.Online = true // a partial clone's blobs go there too
	r.git.Env = r.git.Env.Set("GIT_OBJECT_DIRECTORY", objects)
	args := []string{"fetch", "--quiet", "--stdin", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-auto-maintenance", "--no-recurse-submodules", "--no-write-commit-graph"}
	if whole {
		// git keeps the list of shallow commits in the common folder, but finds the refs without this variable.
		shallow, unread := files.Read(common+"/shallow", 1<<30, 0)
		err = errors.Join(err, unread, os.WriteFile(r.scratch+"/shallow", shallow, 0o600),
			os.Symlink(common+"/config", r.scratch+"/config"), os.Mkdir(r.scratch+"/refs", 0o700))
		r.git.Env = r.git.Env.Set("GIT_COMMON_DIR", r.scratch)
		args = append(args, "--unshallow")
	}
	if err == nil && len(refs) > 0 {
		_, err = r.git.Feed(git.Lines(refs), append(args, "--", r.address())...).Output()
	}
	if err != nil {
		return fmt.Errorf("what it would drop could not be fetched: %w", err)
	}
	return nil
}

func (r *remote) close() {
	if r.scratch != "" {
		_ = os.RemoveAll(r.scratch)
	}
}
