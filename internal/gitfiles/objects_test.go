package gitfiles_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlatch/internal/gitfiles"
	"gitlatch/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// history makes trees and commits that are alike enough for git to store them as deltas.
// The top tree is past 64 kB, so that a delta's longest copy occurs.
const history = `seq -f 'file-with-a-long-name-%04g' 1500 | xargs touch; git add .
	for n in $(seq 24); do
		if ((n % 5)); then echo $n > wanted; else rm wanted; fi
		rm file-*-0$((n + 9))?; touch more-with-a-much-longer-name-$n-{1..10}; git add -A; git commit -qm "$(seq 200) $n"
	done
	`

// entries lists each commit with what git finds for "wanted" in it.
const entries = `for c in $(git rev-list HEAD); do echo $c $(git rev-parse -q --verify $c:wanted); done`

func TestTopEntry_inEachKindOfStore(t *testing.T) {
	for name, store := range map[string]string{
		"loose":         "",
		"deltas":        "git repack -qadf; git verify-pack -s .git/objects/pack/*.idx | grep 'chain length = 2'",
		"several packs": "git rev-list --objects HEAD~9 | git pack-objects -q --delta-base-offset .git/objects/pack/pack >/dev/null; git repack -qd --write-midx",
		"long offsets":  "git repack -qad; rm .git/objects/pack/*.idx; git index-pack --index-version=2,12 .git/objects/pack/*.pack >/dev/null",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.New(t)
			b.Setup(history + store)
			repo, err := gitfiles.Open(b.Repo)
			if err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(b.Setup(entries).Stdout) {
				commit, want, _ := strings.Cut(strings.TrimSpace(line), " ")
				if got, err := repo.TopEntry(commit, "wanted"); got != want || err != nil {
					t.Errorf("%s: got %q (%v), want %q", commit, got, err, want)
				}
			}
		})
	}
}

// Whatever is written over a pack or its index, the answer is the right one or an error.
func FuzzTopEntry(f *testing.F) {
	b := testbed.New(f)
	lines := b.Setup(`seq 40 | xargs touch; for n in 1 2 3; do echo $n > wanted; git add .; git commit -qm "$(seq 50) $n"; done
		git repack -qadf; chmod u+w .git/objects/pack/*; ` + entries).Stdout
	repo, err := gitfiles.Open(b.Repo)
	packs, _ := filepath.Glob(b.Repo + "/.git/objects/pack/*.pack")
	if err != nil || len(packs) != 1 {
		f.Fatal(packs, err)
	}
	for at := uint16(0); at < 2500; at += 23 {
		f.Add(at%2 == 0, at, []byte{0xff, 0xe6, 0x80, byte(at)})
	}
	f.Fuzz(func(t *testing.T, inIndex bool, at uint16, damage []byte) {
		path := packs[0]
		if inIndex {
			path = strings.TrimSuffix(path, "pack") + "idx"
		}
		whole, _ := os.ReadFile(path)
		damaged := []byte(string(whole))
		copy(damaged[int(at)%len(whole):], damage)
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = os.WriteFile(path, whole, 0o600) }()
		for line := range strings.Lines(lines) {
			commit, want, _ := strings.Cut(strings.TrimSpace(line), " ")
			if got, err := repo.TopEntry(commit, "wanted"); err == nil && got != want {
				t.Errorf("%s: got %q, want %q", commit, got, want)
			}
		}
	})
}

func FuzzChanges_ofAnIndex(f *testing.F) {
	b := testbed.New(f)
	repo, err := gitfiles.Open(b.Repo)
	if err != nil {
		f.Fatal(err)
	}
	whole := b.Setup("cat .git/index").Stdout
	f.Add([]byte(whole))
	f.Add([]byte(strings.Replace(whole, "sub/b.txt", "sub//.txt", 1)))
	f.Fuzz(func(t *testing.T, index []byte) {
		if err := os.WriteFile(b.Repo+"/.git/index", index, 0o600); err != nil {
			t.Fatal(err)
		}
		changes, err := repo.Changes(repo.Head, "")
		if string(index) == whole && (err != nil || len(changes) != 1 || changes[0].Path != "a.txt") {
			t.Errorf("got %+v (%v), want the edit to a.txt", changes, err)
		}
	})
}
