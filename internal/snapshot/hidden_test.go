package snapshot

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"gitlatch/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestHidesNothing_agreesWithGit(t *testing.T) {
	b, random := testbed.New(t), rand.New(rand.NewPCG(14, 15))
	for round := range 40 {
		hash, hashSize := "sha1", 20
		if round%4 == 0 {
			hash, hashSize = "sha256", 32
		}
		script := "rm -rf r; git init -q --object-format=" + hash + " r; cd r\n"
		for range 6 {
			name := strings.Repeat("n", 1+random.IntN(20))
			script += fmt.Sprintf("echo 1 > %[1]s; git add %[2]s %[1]s\n", name, []string{"", "", "-N"}[random.IntN(3)])
			if random.IntN(10) == 0 {
				script += "git update-index --assume-unchanged " + name + "\n"
			}
		}
		unusual := []string{"", "", "", "--split-index", "--index-version 4"}[random.IntN(5)]
		result := b.Setup(script + "git update-index " + unusual + "; git ls-files -v >&2; cat .git/index")
		if got, want := hidesNothing([]byte(result.Stdout), hashSize), unusual == "" && !strings.Contains(result.Stderr, "h "); got != want {
			t.Fatalf("got %v for:\n%s%s\n%s", got, script, unusual, result.Stderr)
		}
	}
}

func FuzzHidesNothing(f *testing.F) {
	f.Add([]byte("DIRC\x00\x00\x00\x03\x00\x00\x00\x01" + strings.Repeat("\x01", 60) + "\x40\x01\x00\x00a\x00\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, index []byte) {
		const firstFlags = 12 + 60
		if hidesNothing(index, 20) && len(index) > firstFlags && index[11] > 0 && index[firstFlags]&0x80 != 0 {
			t.Fatal("the first entry's mark was missed")
		}
	})
}
