package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// convert allows for line endings and filters, by which git stores a file under another id. It
// drops staged content that its file still has, and reports whether any id in work has changed.
func (n *comparison) convert(work, staged map[string]string) (changed bool) {
	if !n.converts {
		return false
	}
	var present, held []string
	for name := range staged {
		if info := n.occupant(name); info != nil && info.Mode().IsRegular() {
			present = append(present, name)
		}
	}
	for name, id := range n.convertedIDs(n.workTree, present) {
		if staged[name] == id {
			delete(staged, name)
		}
	}
	scratch, err := os.MkdirTemp("", "gitlatch-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(scratch)
	made := map[string]bool{}
	for name, id := range work {
		e, path := n.paths[name], scratch+"/"+name
		if id == "" || isLink(e.mode) {
			continue
		}
		if makeFolders(filepath.Dir(path), scratch, made) == nil && e.copyTo(path) == nil {
			held = append(held, name)
		}
	}
	for dir := range made {
		_ = copyFile(n.workTree+dir[len(scratch):]+"/.gitattributes", dir+"/.gitattributes")
	}
	_ = copyFile(n.abs(".gitattributes"), scratch+"/.gitattributes")
	for name, id := range n.convertedIDs(scratch, held) {
		changed = changed || work[name] != id
		work[name] = id
	}
	return changed
}

func (n *comparison) convertedIDs(workTree string, names []string) map[string]string {
	names = slices.DeleteFunc(names, func(name string) bool { return strings.ContainsAny(name, "\n\r\"") })
	if len(names) == 0 {
		return nil
	}
	client := n.git.In(workTree).With("--git-dir="+n.gitDir, "--work-tree="+workTree)
	out, _ := client.Feed(git.Lines(names), "hash-object", "--stdin-paths").Output()
	ids := map[string]string{}
	for i, id := range strings.Fields(out) {
		ids[names[i]] = id
	}
	return ids
}

// carriedOver reports whether a file has changed and still has its edits, as after apply or an autostash.
func (n *comparison) carriedOver(name string) bool {
	e := n.paths[name]
	if len(e.index) != 1 || e.unmerged() || isLink(e.mode) || n.status[name].unstaged != 'M' && n.status[name].staged != 'M' {
		return false
	}
	base, errBase := n.git.Blob(objectOf(e.index[0]), smallFile+1)
	now, errNow := files.Read(n.abs(name), smallFile, 0)
	if errBase != nil || errNow != nil || e.content == nil || len(base) > smallFile {
		return false
	}
	return n.hasEdits(string(now), string(base), *e.content)
}

// stagedCarriedOver is carriedOver for the index, in which git submodule add extends .gitmodules.
func (n *comparison) stagedCarriedOver(name, id string) bool {
	if len(n.index[name]) != 1 || strings.IndexByte("AM", n.status[name].staged) < 0 {
		return false
	}
	var versions []string
	for _, object := range []string{objectOf(n.index[name][0]), n.before.commit + ":" + name, id} {
		content, err := n.git.Blob(object, smallFile+1)
		isNewFile := len(versions) == 1 && git.Exited(err, 128)
		if err != nil && !isNewFile || len(content) > smallFile {
			return false
		}
		versions = append(versions, string(content))
	}
	return n.hasEdits(versions[0], versions[1], versions[2])
}

// hasEdits reports whether merging the edits from base to edited into a text would change nothing.
func (c *checkout) hasEdits(text, base, edited string) bool {
	// git takes two additions at the end for a conflict. A line that has only grown is another line.
	if strings.HasPrefix(edited, base) && strings.HasSuffix(edited, "\n") && strings.HasPrefix(text, edited) {
		return true
	}
	merged, err := c.mergeFiles(text, base, edited)
	return err == nil && merged == text
}

// onlyConflicts reports whether a file was as git wrote it at a conflict. Not every command leaves
// a record of that in AUTO_MERGE.
func (n *comparison) onlyConflicts(name string) bool {
	e := n.paths[name]
	if len(e.index) < 2 || e.content == nil {
		return false
	}
	stages := map[string]string{} // a file that both sides add has no base
	for _, indexed := range e.index {
		content, err := n.git.Blob(objectOf(indexed), smallFile+1)
		if err != nil || len(content) > smallFile {
			return false
		}
		stages[indexed[len(indexed)-1:]] = string(content)
	}
	merged, _ := n.mergeFiles(stages["2"], stages["1"], stages["3"])
	return merged != "" && withoutLabels(merged) == withoutLabels(*e.content)
}

func withoutLabels(conflicted string) string {
	var plain strings.Builder
	for line := range strings.Lines(conflicted) {
		if marker, _, _ := strings.Cut(line, " "); among("<<<<<<< ||||||| >>>>>>>", marker) {
			line = marker + "\n"
		}
		plain.WriteString(line)
	}
	return plain.String()
}

func (c *checkout) mergeFiles(ours, base, theirs string) (string, error) {
	scratch, err := os.MkdirTemp("", "gitlatch-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	for name, content := range map[string]string{"/ours": ours, "/base": base, "/theirs": theirs} {
		if err := os.WriteFile(scratch+name, []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	return c.git.Output("merge-file", "--stdout", scratch+"/ours", scratch+"/base", scratch+"/theirs")
}
