package git

import (
	"slices"
	"strconv"
	"strings"

	"gitlatch/argv"
)

// Entry is one line of git's config.
type Entry struct {
	Scope string
	Key   string // canonical
	Value string
	Bare  bool // a key without "=", which means true
}

// Config is git's config, weakest first.
type Config []Entry

var scopes = []string{"system", "global", "local", "worktree", "command"}

// ConfigQuery is a running question about the config.
type ConfigQuery struct{ query *Query }

// StartConfig asks for git's config.
func (g Client) StartConfig() ConfigQuery {
	return ConfigQuery{g.Ask("config", "-z", "--list", "--show-scope")}
}

// Wait returns the config, or none with an error.
func (q ConfigQuery) Wait() (Config, error) {
	output, err := q.query.Output()
	if err != nil {
		return nil, err
	}
	fields := Split(output, "\x00")
	config := make(Config, 0, len(fields)/2)
	for i := 0; i+1 < len(fields); i += 2 {
		key, value, hasValue := strings.Cut(fields[i+1], "\n")
		config = append(config, Entry{Scope: fields[i], Key: key, Value: value, Bare: !hasValue})
	}
	return config, nil
}

// Overridden returns the config with a call's own at its end.
func (c Config) Overridden(overrides []argv.Part) Config {
	c = slices.Clip(c)
	for _, s := range overrides {
		c = append(c, Entry{Scope: "command", Key: s.Key, Value: s.Value, Bare: s.Bare})
	}
	return c
}

// With returns the config as it would be with one more entry at the end of its scope.
func (c Config) With(entry Entry) Config {
	at := len(c)
	for at > 0 && slices.Index(scopes, c[at-1].Scope) > slices.Index(scopes, entry.Scope) {
		at--
	}
	return slices.Insert(slices.Clone(c), at, entry)
}

// Last returns the entry that counts among those of the keys.
func (c Config) Last(keys ...string) (Entry, bool) {
	for _, entry := range slices.Backward(c) {
		if slices.Contains(keys, entry.Key) {
			return entry, true
		}
	}
	return Entry{}, false
}

// Get returns a key's value, or "".
func (c Config) Get(key string) string {
	entry, _ := c.Last(key)
	return entry.Value
}

// Bool returns a key's value as git reads a boolean.
func (c Config) Bool(key string, unset bool) bool {
	if entry, ok := c.Last(key); ok {
		return entry.Bare || IsTrue(entry.Value)
	}
	return unset
}

// IsTrue reports whether a value is anything but git's false.
func IsTrue(value string) bool {
	value = strings.ToLower(value)
	if number, err := strconv.ParseInt(strings.TrimRight(strings.TrimSpace(value), "kmg"), 0, 64); err == nil {
		return number != 0
	}
	return !slices.Contains([]string{"", "false", "no", "off"}, value)
}

// RemoteURLs returns those of all remotes, origin's first.
func (c Config) RemoteURLs() []string {
	var urls []string
	for _, entry := range c {
		switch remote, name := Subsection(entry.Key, "remote"); {
		case name == "url" && remote == "origin":
			urls = slices.Insert(urls, 0, entry.Value)
		case name == "url", name == "pushurl":
			urls = append(urls, entry.Value)
		}
	}
	return urls
}

// IsPartialClone reports whether objects may be missing by design, until git fetches them.
func (c Config) IsPartialClone() bool {
	return slices.ContainsFunc(c, func(entry Entry) bool { return strings.HasSuffix(entry.Key, ".promisor") })
}

// IsElsewhere reports whether a URL is not a path: to git, one with a colon before any slash.
func IsElsewhere(url string) bool {
	start, _, _ := strings.Cut(url, "/")
	return strings.Contains(start, ":") && start != "file:"
}

// Subsection cuts "section.sub.name" into sub and name. For other keys both are empty.
func Subsection(key, section string) (sub, name string) {
	rest, ok := strings.CutPrefix(key, section+".")
	if dot := strings.LastIndexByte(rest, '.'); ok && dot >= 0 {
		return rest[:dot], rest[dot+1:]
	}
	return "", ""
}
