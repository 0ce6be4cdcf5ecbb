package read

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitlatch/internal/audit"
)

// NoAgent stands for the calls that no agent runtime was seen to make.
const NoAgent = "none"

// Filter chooses records. An empty list allows everything, and any of a list's items will do.
type Filter struct {
	Since, Until time.Time // Until itself is left out
	Verdicts     []string
	Rules        []string
	Repos        []string // a folder, with all below it, or the end of a repository's path or RemoteName
	Agents       []string
	Sessions     []string // or their beginnings
}

// Match reports whether the filter lets a record through.
func (f *Filter) Match(r *audit.Record) bool {
	return f.During(r.Time) && f.InRepoOf(r) &&
		anyOf(f.Verdicts, func(verdict string) bool { return verdict == r.Verdict }) &&
		anyOf(f.Rules, func(rule string) bool { return slices.Contains(r.Rules, rule) }) &&
		anyOf(f.Agents, func(agent string) bool { return agent == cmp.Or(r.Agent, NoAgent) }) &&
		anyOf(f.Sessions, func(session string) bool { return strings.HasPrefix(r.Session, session) })
}

// During reports whether a time lies in the filter's span.
func (f *Filter) During(t time.Time) bool {
	return !t.Before(f.Since) && (f.Until.IsZero() || t.Before(f.Until))
}

// InRepoOf reports whether a record is from one of the filter's repositories.
func (f *Filter) InRepoOf(r *audit.Record) bool {
	if f.InRepo(cmp.Or(r.Repo, r.Cwd)) {
		return true
	}
	remote := RemoteName(r.Remote)
	return slices.ContainsFunc(f.Repos, func(repo string) bool { return strings.HasSuffix("/"+remote, "/"+repo) })
}

// RemoteName is the same for all the ways to spell a remote: host/owner/name, or an absolute path.
// A relative path names nothing that two repositories could share.
func RemoteName(url string) string {
	url = strings.TrimRight(strings.TrimPrefix(url, "file://"), "/")
	if url == "" || url[0] == '/' {
		return url
	}
	separator := ":" // as in git@host:path
	if _, rest, found := strings.Cut(url, "://"); found {
		url, separator = rest, "/"
	}
	host, path, found := strings.Cut(url, separator)
	if !found || strings.Contains(host, "/") {
		return ""
	}
	host, _, _ = strings.Cut(host[strings.LastIndexByte(host, '@')+1:], ":")
	return strings.ToLower(host) + "/" + strings.TrimSuffix(strings.TrimLeft(path, "/"), ".git")
}

// InRepo reports whether a folder is among the filter's repositories.
func (f *Filter) InRepo(dir string) bool {
	return anyOf(f.Repos, func(repo string) bool {
		if !strings.HasPrefix(repo, "/") {
			return strings.HasSuffix(dir, "/"+repo)
		}
		return strings.HasPrefix(dir+"/", strings.TrimSuffix(repo, "/")+"/")
	})
}

func anyOf(choices []string, fits func(string) bool) bool {
	return len(choices) == 0 || slices.ContainsFunc(choices, fits)
}

// SameRun reports whether two records may be of one agent's run. A record without a session,
// as Gemini CLI's shell makes them, goes by its repository.
func SameRun(a, b *audit.Record) bool {
	switch {
	case a.Host != b.Host || a.UID != b.UID || a.Agent != b.Agent:
		return false
	case a.Session != "" && b.Session != "":
		return a.Session == b.Session
	}
	within := func(inner, outer *audit.Record) bool {
		return strings.HasPrefix(cmp.Or(inner.Repo, inner.Cwd)+"/", cmp.Or(outer.Repo, outer.Cwd)+"/")
	}
	return within(a, b) || within(b, a)
}

// ParseTime reads an age such as 90m, 2d or 1w, or a date or time, which is local unless it
// names a zone.
func ParseTime(s string, now time.Time) (time.Time, error) {
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		if n, err := strconv.ParseUint(strings.TrimSuffix(s, unit), 10, 16); err == nil && strings.HasSuffix(s, unit) {
			return now.AddDate(0, 0, -days*int(n)), nil
		}
	}
	if age, err := time.ParseDuration(s); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is no age or time: try 90m, 2d, %s or %q", s, now.Format(time.DateOnly), now.Format("2006-01-02 15:04"))
}
