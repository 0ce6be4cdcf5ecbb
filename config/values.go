package config

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// readChoice takes a value's name in any letter case.
func readChoice[T any](t *table, key string, into *T, choices []T) bool {
	var name string
	if !read(t, key, &name) {
		return false
	}
	var names []string
	for _, choice := range choices {
		names = append(names, fmt.Sprint(choice))
		if strings.EqualFold(name, fmt.Sprint(choice)) {
			*into = choice
			return true
		}
	}
	t.fail(key, "%s is %q, want one of %q", key, name, names)
	return false
}

func readAbsolutePath(t *table, key string, into *string) {
	if read(t, key, into) && *into != "" && !filepath.IsAbs(*into) {
		t.fail(key, "%s is %q, want an absolute path", key, *into)
	}
}

func checkGlobs(t *table, key string, globs ...string) {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			t.fail(key, "%q is not a valid glob", glob)
		}
	}
}

func (t *table) globs(key string) []string {
	globs := t.strings(key)
	checkGlobs(t, key, globs...)
	return globs
}

func readCount(t *table, key string, into *int, least int64) {
	const most = 100_000_000
	var n int64
	if !read(t, key, &n) {
		return
	}
	if n < least || n > most {
		t.fail(key, "%s is %d, want %d to %d", key, n, least, most)
	}
	*into = int(n)
}
