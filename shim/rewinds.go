package shim

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gitlatch/internal/git"
)

// rewind is a remote ref that a push would force or delete.
type rewind struct {
	url         string
	source, ref string
	old, new    string // new is empty for a deletion
}

func (c *Call) rewinds() ([]rewind, *git.Error) {
	if c.Ahead {
		return c.foreseePush(), nil
	}
	return c.rehearsePush()
}

// rehearsePush asks a dry run what the push would do. If that fails outright, so would the push.
func (c *Call) rehearsePush() ([]rewind, *git.Error) {
	rehearsal := c.Inv.WithOptions("--dry-run", "--porcelain", "--no-verify", "--no-quiet", "--no-signed", "--no-recurse-submodules", "--no-atomic")
	out, err := c.Git.With("-c", "core.abbrev=no").Ask(append([]string{"push"}, rehearsal.Rest()...)...).Output()
	failure, exited := errors.AsType[*git.Error](err)
	if exited && failure.Code > 0 && !strings.Contains(out, "\t") {
		return nil, failure
	} else if !exited || failure.Code < 0 {
		c.fail(err)
	}
	var rewinds []rewind
	url := ""
	for _, line := range git.Split(out, "\n") {
		fields := strings.Split(line, "\t")
		if shown, ok := strings.CutPrefix(line, "To "); ok {
			url = c.pushURL(shown)
		} else if len(fields) == 3 && (fields[0] == "+" || fields[0] == "-") {
			at := strings.LastIndexByte(fields[1], ':')
			r := rewind{url: url, source: fields[1][:max(at, 0)], ref: fields[1][at+1:]}
			if fields[0] == "+" {
				r.old, r.new, _ = strings.Cut(strings.TrimSuffix(fields[2], " (forced update)"), "...")
			} else {
				r.old = c.remoteRefs(url)[r.ref]
			}
			if r.old != "" {
				rewinds = append(rewinds, r)
			}
		}
	}
	return rewinds, nil
}

// pushURL returns the URL that git shows without its credentials.
func (c *Call) pushURL(shown string) string {
	urls := git.Split(c.answer(c.Git.Ask("remote", "get-url", "--push", "--all", "--", c.pushRemote()), 2, 128), "\n")
	_, place, _ := strings.Cut(shown, "://")
	for _, url := range append(urls, c.pushRemote()) {
		if strings.HasSuffix(url, cmp.Or(place, shown)) {
			return url
		}
	}
	return shown
}

// remoteRefs returns the objects of a remote's refs: ahead of the call, as they were last fetched.
func (c *Call) remoteRefs(url string) map[string]string {
	if refs := c.remotes[url]; refs != nil {
		return refs
	}
	question := []string{"ls-remote", "--refs", "--", url}
	if tracking := "refs/remotes/" + c.pushRemote(); c.Ahead {
		question = []string{"for-each-ref", fmt.Sprintf("--format=%%(objectname)%%09refs/heads/%%(refname:lstrip=%d)", strings.Count(tracking, "/")+1), tracking}
	}
	refs := map[string]string{}
	for _, line := range git.Split(c.ask(question...), "\n") {
		object, name, _ := strings.Cut(line, "\t")
		refs[name] = object
	}
	delete(refs, "refs/heads/HEAD") // among fetched refs, only another name for one of them
	if c.remotes == nil {
		c.remotes = map[string]map[string]string{}
	}
	c.remotes[url] = refs
	return refs
}

// foreseePush reads the plain forms of a push against what was last fetched. The runtime hook runs
// outside the agent's sandbox, so it makes no connection. The shim judges the rest.
func (c *Call) foreseePush() []rewind {
	inv, config, branch := c.Inv, c.Config(), c.Repo().Branch
	refspecs := inv.Operands[min(1, len(inv.Operands)):]
	if len(refspecs) == 0 && !inv.On("all", "branches", "mirror", "tags") && config.Get("branch."+branch+".merge") == "refs/heads/"+branch {
		refspecs = []string{branch}
	}
	if prefix := "remote." + c.pushRemote(); config.Get(prefix+".push")+config.Get(prefix+".pushurl") != "" {
		return nil
	}
	var rewinds []rewind
	for _, refspec := range refspecs {
		refspec, plus := strings.CutPrefix(refspec, "+")
		source, target, named := strings.Cut(refspec, ":")
		r := rewind{source: source}
		if inv.On("delete") {
			r.source, target = "", source
		} else if !named {
			target = c.sourceBranch(r)
		}
		r.ref = "refs/heads/" + strings.TrimPrefix(target, "refs/heads/")
		if r.old = c.remoteRefs("")[r.ref]; r.source != "" {
			r.new = c.commitNamed(r.source)
		}
		if r.old != "" && (r.source == "" || r.new != "" && (plus || inv.On("force", "force-with-lease")) && !c.isAncestor(r.old, r.new)) {
			rewinds = append(rewinds, r)
		}
	}
	return rewinds
}
