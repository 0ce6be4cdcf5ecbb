package receipt

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/git"
)

// Whatever is in the file, a receipt that is stored after it is found whole, unless the file ends in a torn line.
func FuzzJournal(f *testing.F) {
	id, base := strings.Repeat("a", 40), strings.Repeat("b", 40)
	for _, seed := range []string{"", "\n\n", "1 " + id + " part - - -\n", "2 " + id + " later\n", "1 \n1\n", "\ufeff1 " + id + " commit - - --all\r\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		repo := &git.Repo{CommonDir: t.TempDir()}
		if err := os.Mkdir(repo.StateDir(), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(repo.StateDir()+"/receipts", []byte(before+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if found := Open(git.Client{}, repo, nil).Find(id); slices.ContainsFunc(found.Bases, func(base string) bool { return !git.IsID(base) }) {
			t.Fatalf("git would be handed %q", found.Bases)
		}
		want := Receipt{Commit: id, How: "commit", Digest: "0f", Gates: []string{"pre-commit", "commit-msg"}, Bases: []string{base}}
		if err := Open(git.Client{}, repo, nil).Store([]Receipt{want}); err != nil {
			t.Fatal(err)
		}
		if got := Open(git.Client{}, repo, nil).Find(id); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %v", got)
		}
	})
}

// No line of a file is taken for a part of the patch around it.
func FuzzLines(f *testing.F) {
	id := strings.Repeat("a", 40)
	for _, seed := range []string{"plain", "++ b/file", "-- a/file", "@@ -1 +1 @@", id, "", "Binary files a and b differ", "new file mode 100644"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		_, _ = parseLines(strings.NewReader(line), true) // any input ends without a panic
		if strings.Contains(line, "\n") {
			return
		}
		patch := func(mark string) Lines {
			all, err := parseLines(strings.NewReader(id+"\ndiff --git a/f b/f\nindex 1..2 100644\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n"+mark+line+"\n"), true)
			if err != nil || len(all) != 1 {
				t.Fatalf("got %v, %v", all, err)
			}
			return all[id]
		}
		added, undoing := patch("+"), Pool{}
		undoing.Add(patch("-"), true)
		if !slices.Equal(slices.Collect(maps.Values(added)), []int{1}) || !undoing.Take(added) || undoing.Take(added) {
			t.Fatalf("got %v", added)
		}
	})
}
