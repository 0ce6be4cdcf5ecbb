package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/sys/files"
)

// What git keeps in its folder about a command that has stopped halfway.
const pendingNames = `MERGE_HEAD MERGE_MODE MERGE_MSG MERGE_AUTOSTASH SQUASH_MSG CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD
	BISECT_START BISECT_LOG rebase-merge rebase-apply sequencer`

func isPendingName(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return filepath.IsLocal(name) && name == path.Clean(name) && among(pendingNames, top)
}

func readPending(gitDir string) map[string]string {
	pending := map[string]string{}
	for names := strings.Fields(pendingNames); len(names) > 0; names = names[1:] {
		if content, err := files.Read(gitDir+"/"+names[0], 16<<20, 0); err == nil {
			pending[names[0]] = string(content)
			continue
		}
		for _, child := range readNames(gitDir+"/"+names[0], 0) {
			names = append(names, names[0]+"/"+child)
		}
	}
	return pending
}

func digest(pending map[string]string) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(pending)) {
		sum.Write([]byte(name + "\x00" + pending[name] + "\x00"))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// pendingCommits returns the words that may name a commit which the stopped command has yet to check out.
func (c *checkout) pendingCommits() []string {
	var words []string
	for name, content := range c.pending {
		if !among("MERGE_HEAD BISECT_START BISECT_LOG orig-head onto head todo git-rebase-todo", path.Base(name)) {
			continue
		}
		for word := range strings.FieldsSeq(content) {
			if name == "BISECT_START" || len(word) >= 4 && strings.Trim(word, "0123456789abcdef") == "" {
				words = append(words, word)
			}
		}
	}
	return words
}

// rebased returns the branch that a stopped rebase is for, where it was then.
func (c *checkout) rebased() head {
	for _, dir := range []string{"rebase-merge", "rebase-apply"} {
		if name, ok := strings.CutPrefix(c.pending[dir+"/head-name"], "refs/heads/"); ok {
			return head{strings.TrimSpace(name), strings.TrimSpace(c.pending[dir+"/orig-head"])}
		}
	}
	return head{}
}

// restorePending leaves a bisection as it is, since that also lives in refs.
func (c *checkout) restorePending() error {
	if c.pendingAfter != "" { // the first formats do not tell whose the present files are
		for name := range strings.FieldsSeq(pendingNames) {
			if strings.HasPrefix(name, "BISECT") {
				continue
			}
			if err := os.RemoveAll(c.gitDir + "/" + name); err != nil {
				return err
			}
		}
	}
	for name, content := range c.pending {
		file := c.gitDir + "/" + name
		if strings.HasPrefix(name, "BISECT") || files.Exists(file) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := files.Replace(file, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
