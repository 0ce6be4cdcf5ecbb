package toolcall

import (
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/agent/shell"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
)

type effect uint8

const (
	touched  effect = iota // its owner, mode or times
	disabled               // made not executable
	removed
	written  // gets content, or a copy of source
	scripted // edited by the sed or perl script in content
)

// fileChange is something that is about to happen to a file.
type fileChange struct {
	kind    effect
	path    string
	content string
	source  string
	old     string // the part that content replaces
	appends bool
	swept   bool // a pattern that is meant for other files too matches it
}

// Redirect is a write by the shell itself.
func (j *judge) Redirect(path, content string, appends bool) {
	if shell.Known(path) && !strings.HasPrefix(path, "/dev/") {
		j.stale, j.running = true, []string{">", path}
		j.change(fileChange{kind: written, path: path, content: content, appends: appends})
		if appends {
			content = shell.Unknown
		}
		j.written[path] = content
	}
}

func (j *judge) edit(e Edit) {
	c := fileChange{kind: written, path: files.Resolve(j.Dir, e.Path), content: e.New, old: e.Old, appends: e.Partial && e.Old == ""}
	if e.Delete {
		c.kind = removed
	}
	j.running = []string{j.Tool, c.path}
	j.change(c)
}

// texts returns the file's content before and after a write. The second may not be known.
func (j *judge) texts(c fileChange) (before, after string) {
	before, _ = hooks.WorkTree("/")(c.path)
	switch {
	case c.kind == removed:
		return before, ""
	case c.source != "":
		if content, ok := j.written[c.source]; ok {
			return before, content
		}
		if content, ok := hooks.WorkTree("/")(c.source); ok || c.source == "/dev/null" {
			return before, content
		}
		return before, shell.Unknown
	case c.old != "" && strings.Contains(before, c.old):
		return before, strings.Replace(before, c.old, c.content, 1)
	case c.old != "": // a patch's lines need not be next to each other
		after = before
		for line := range strings.Lines(c.old) {
			after = strings.Replace(after, line, "", 1)
		}
		return before, after + "\n" + c.content
	case c.appends, c.kind == scripted:
		return before, before + "\n" + c.content
	}
	return before, c.content
}

// realPath resolves the links on the way to a file, and with follow the file itself.
func realPath(path string, follow bool) string {
	if real, err := filepath.EvalSymlinks(path); follow && err == nil && !slices.Contains(hooks.Events, filepath.Base(path)) {
		return real
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}

func covers(folder, path string) bool {
	rest, below := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return below && (rest == "" || rest[0] == '/')
}
