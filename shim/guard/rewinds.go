package guard

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/shim/facts"
)

// rewind is a remote ref that a push would force or delete.
type rewind struct {
	url         string
	source, ref string
	old, new    string // new is empty for a deletion
}

func rewinds(f *facts.Facts) ([]rewind, *git.Error) {
	if f.Preview {
		return foreseePush(f), nil
	}
	return rehearsePush(f)
}

// online returns git, free to connect unless the call is only previewed.
func online(f *facts.Facts) git.Client {
	client := f.Git
	client.Online = !f.Preview
	return client
}

// rehearsePush asks a dry run what the push would do. If that fails outright, so would the push.
func rehearsePush(f *facts.Facts) ([]rewind, *git.Error) {
	rehearsal := f.Inv.WithOptions("--dry-run", "--porcelain", "--no-verify", "--no-quiet", "--no-signed", "--no-recurse-submodules", "--no-atomic")
	out, err := online(f).With("-c", "core.abbrev=no").Ask(append([]string{"push"}, rehearsal.Rest()...)...).Output()
	failure, exited := errors.AsType[*git.Error](err)
	if exited && failure.Code > 0 && !strings.Contains(out, "\t") {
		return nil, failure
	} else if !exited || failure.Code < 0 {
		f.Fail(err)
	}
	var rewinds []rewind
	url := ""
	for _, line := range git.Split(out, "\n") {
		fields := strings.Split(line, "\t")
		if shown, ok := strings.CutPrefix(line, "To "); ok {
			url = pushURL(f, shown)
		} else if len(fields) == 3 && (fields[0] == "+" || fields[0] == "-") {
			at := strings.LastIndexByte(fields[1], ':')
			r := rewind{url: url, source: fields[1][:max(at, 0)], ref: fields[1][at+1:]}
			if fields[0] == "+" {
				r.old, r.new, _ = strings.Cut(strings.TrimSuffix(fields[2], " (forced update)"), "...")
			} else {
				r.old = remoteRefs(f, url)[r.ref]
			}
			if r.old != "" {
				rewinds = append(rewinds, r)
			}
		}
	}
	return rewinds, nil
}

// pushURL returns the URL that git shows without its credentials.
func pushURL(f *facts.Facts, shown string) string {
	urls := git.Split(f.Answer(f.Git.Ask("remote", "get-url", "--push", "--all", "--", pushRemote(f)), 2, 128), "\n")
	_, place, _ := strings.Cut(shown, "://")
	for _, url := range append(urls, pushRemote(f)) {
		if strings.HasSuffix(url, cmp.Or(place, shown)) {
			return url
		}
	}
	return shown
}

// remoteRefs returns the objects of a remote's refs: ahead of the call, as they were last fetched.
func remoteRefs(f *facts.Facts, url string) map[string]string {
	question := []string{"ls-remote", "--refs", "--", url}
	if tracking := "refs/remotes/" + pushRemote(f); f.Preview {
		question = []string{"for-each-ref", fmt.Sprintf("--format=%%(objectname)%%09refs/heads/%%(refname:lstrip=%d)", strings.Count(tracking, "/")+1), tracking}
	}
	refs := map[string]string{}
	for _, line := range git.Split(f.Answer(online(f).Ask(question...)), "\n") {
		object, name, _ := strings.Cut(line, "\t")
		refs[name] = object
	}
	delete(refs, "refs/heads/HEAD") // among fetched refs, only another name for one of them
	return refs
}

// foreseePush reads the plain forms of a push against what was last fetched. The runtime hook runs
// outside the agent's sandbox, so it makes no connection. The shim judges the rest.
func foreseePush(f *facts.Facts) []rewind {
	inv, config, branch := f.Inv, f.Config(), f.Repo().Branch
	refspecs := inv.Operands[min(1, len(inv.Operands)):]
	if len(refspecs) == 0 && !inv.On("all", "branches", "mirror", "tags") && config.Get("branch."+branch+".merge") == "refs/heads/"+branch {
		refspecs = []string{branch}
	}
	if prefix := "remote." + pushRemote(f); config.Get(prefix+".push")+config.Get(prefix+".pushurl") != "" {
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
			target = sourceBranch(f, r)
		}
		r.ref = "refs/heads/" + strings.TrimPrefix(target, "refs/heads/")
		if r.old = remoteRefs(f, "")[r.ref]; r.source != "" {
			r.new = f.Commit(r.source)
		}
		if r.old != "" && (r.source == "" || r.new != "" && (plus || inv.On("force", "force-with-lease")) && !f.IsAncestor(r.old, r.new)) {
			rewinds = append(rewinds, r)
		}
	}
	return rewinds
}
