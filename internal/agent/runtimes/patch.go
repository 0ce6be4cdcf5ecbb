package runtimes

import (
	"path/filepath"
	"strings"

	"gitlatch/internal/agent/toolcall"
)

// patchReader reads the format of the apply_patch tool: an edit for each file, or each hunk of one.
type patchReader struct {
	edits    []toolcall.Edit
	path     string
	updating bool
	old, new strings.Builder
}

func parsePatch(patch string) []toolcall.Edit {
	var p patchReader
	for line := range strings.Lines(patch) {
		p.read(strings.TrimRight(line, "\r\n"))
	}
	p.start("", false)
	return p.edits
}

func (p *patchReader) read(line string) {
	marker := line
	if !p.updating { // within a hunk, a leading space makes a line context
		marker = strings.TrimSpace(line)
	}
	name, path, _ := strings.Cut(marker, ": ")
	path = strings.TrimSpace(path)
	switch {
	case name == "*** Add File":
		p.start(path, false)
	case name == "*** Update File":
		p.start(path, true)
	case name == "*** Delete File":
		p.start("", false)
		p.edits = append(p.edits, toolcall.Edit{Path: path, Delete: true})
	case name == "*** Move to" && p.path != "":
		// What the new place held is replaced, whatever the hunks then change.
		p.edits = append(p.edits, toolcall.Edit{Path: p.path, Delete: true}, toolcall.Edit{Path: path})
		p.path = path
	case strings.HasPrefix(marker, "*** End Patch"):
		p.start("", false)
	case p.path == "":
	case strings.HasPrefix(line, "@@") && p.updating:
		p.start(p.path, true)
	case strings.HasPrefix(line, "+"):
		p.new.WriteString(line[1:] + "\n")
	case strings.HasPrefix(line, "-") && p.updating:
		p.old.WriteString(line[1:] + "\n")
	case p.updating && (line == "" || line[0] == ' '):
		context := strings.TrimPrefix(line, " ") + "\n"
		p.old.WriteString(context)
		p.new.WriteString(context)
	}
}

// start ends the file or hunk that was being read.
func (p *patchReader) start(path string, updating bool) {
	if p.path != "" && (!p.updating || p.old.Len()+p.new.Len() > 0) {
		p.edits = append(p.edits, toolcall.Edit{Path: p.path, Old: p.old.String(), New: p.new.String(), Partial: p.updating})
	}
	p.path, p.updating = path, updating
	p.old.Reset()
	p.new.Reset()
}

// shellPatch returns the edits of "[cd DIR &&] apply_patch <<END", which Codex applies itself.
func shellPatch(command string) []toolcall.Edit {
	command, dir := strings.TrimSpace(command), ""
	if rest, moves := strings.CutPrefix(command, "cd "); moves {
		dir, command, _ = strings.Cut(rest, "&&")
	}
	command = strings.TrimSpace(command)
	if !strings.HasPrefix(command, "apply_patch") && !strings.HasPrefix(command, "applypatch") {
		return nil
	}
	edits := parsePatch(command)
	for i, edit := range edits {
		if !filepath.IsAbs(edit.Path) && len(dir) < maxPath {
			edits[i].Path = filepath.Join(strings.Trim(dir, ` "'`), edit.Path)
		}
	}
	return edits
}
