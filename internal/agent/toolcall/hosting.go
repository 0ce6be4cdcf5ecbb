package toolcall

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gitlatch/internal/agent/shell"
	"gitlatch/internal/git"
	"gitlatch/shim/guard"
)

// commitEndpoint matches the paths at which GitHub and GitLab make a commit. A group holds the repository.
var commitEndpoint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|/)(?:repos/([^/]+/[^/]+|[^/]*\x00)/(?:contents/.+|git/commits)|projects/([^/]+)/repository/(?:commits|files/.+))/?(?:\?|$)`)
})

// apiCall looks at a request that gh, glab or curl sends.
func (j *judge) apiCall(c shell.Command) {
	args := c.Args()[1:]
	if c.Name() != "curl" && (len(args) == 0 || args[0] != "api") {
		return
	}
	tool := strings.Replace(c.Name()+" api", "curl api", "curl", 1)
	if text := strings.Join(args, " ") + c.Stdin; strings.Contains(text, "graphql") {
		if strings.Contains(text, "mutation") && (strings.Contains(text, "createCommitOnBranch") || strings.Contains(text, "commitCreate")) {
			j.hosted(tool, c.Dir, "")
		}
		return
	}
	if !slices.Contains([]string{"POST", "PUT", "DELETE"}, method(c.Name(), args)) {
		return
	}
	for _, arg := range args {
		if match := commitEndpoint().FindStringSubmatch(arg); match != nil && !strings.ContainsAny(arg[:strings.Index(arg, match[0])], "= ") {
			repo, _ := url.PathUnescape(match[1] + match[2])
			// A placeholder such as {owner} or :id means this repository, and a number may.
			if strings.ContainsAny(repo, "{:"+shell.Unknown) || !strings.Contains(repo, "/") {
				repo = ""
			}
			j.hosted(tool, c.Dir, repo)
		}
	}
}

// method returns a request's HTTP method, which is POST if it has data and names none.
func method(program string, args []string) string {
	dataOptions := []string{"-f", "-F", "--field", "--raw-field", "--input"}
	if program == "curl" {
		dataOptions = []string{"-d", "-F", "--data", "--form", "--json"}
	}
	named, implied := "", "GET"
	for i, arg := range args {
		for _, option := range []string{"-X", "--method", "--request"} {
			if value, ok := strings.CutPrefix(arg, option); ok {
				named = cmp.Or(strings.TrimPrefix(value, "="), args[min(i+1, len(args)-1)])
			}
		}
		if slices.ContainsFunc(dataOptions, func(option string) bool { return strings.HasPrefix(arg, option) }) {
			implied = "POST"
		}
	}
	return strings.ToUpper(cmp.Or(named, implied))
}

// hosted refuses a commit that a service would make for a repository whose hooks are in dir.
func (j *judge) hosted(tool, dir, repo string) {
	here := j.repoAt(dir)
	if !hasGates(here) {
		return
	}
	isRemote := func(entry git.Entry) bool {
		address := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(entry.Value), "/"), ".git")
		_, field := git.Subsection(entry.Key, "remote")
		return strings.HasSuffix(field, "url") && strings.HasSuffix(strings.ReplaceAll(address, ":", "/"), "/"+strings.ToLower(repo))
	}
	// Only remotes that name a hosted repository can show that another one is meant.
	isHosted := func(entry git.Entry) bool {
		_, field := git.Subsection(entry.Key, "remote")
		return field == "url" && strings.Contains(entry.Value, ":")
	}
	if config := here.Config(); repo == "" || slices.ContainsFunc(config, isRemote) || !slices.ContainsFunc(config, isHosted) {
		j.tamper(guard.Finding{
			What: tool + " would commit on the server, where this repository's hooks do not run",
			Why:  "The hooks hold checks that all work here has to pass.",
			Do:   "Change the files in the work tree, then git commit and git push.",
		}, j.running, "")
	}
}
