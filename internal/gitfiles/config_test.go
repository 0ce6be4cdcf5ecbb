package gitfiles_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gitlatch/internal/gitfiles"
	"gitlatch/internal/testbed"
)

// readsLikeGit reports whether the text was read. If so, git must read the same from it.
func readsLikeGit(t *testing.T, dir, text string) bool {
	t.Helper()
	path := dir + "/config"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	entries, err := gitfiles.ReadConfig("local", path)
	if err != nil {
		return false
	}
	var got strings.Builder
	for _, entry := range entries {
		if got.WriteString(entry.Key); !entry.Bare {
			got.WriteString("\n" + entry.Value)
		}
		got.WriteByte(0)
	}
	want, err := exec.Command(testbed.Git(), "config", "--file", path, "-z", "--list").Output()
	if err != nil || got.String() != string(want) {
		t.Fatalf("%q: read %q, but git reads %q (%v)", text, got.String(), want, err)
	}
	return true
}

var usualConfigs = []string{
	"",
	"[core]\n\tbare = false\n\thooksPath = .husky/_\n[remote \"Origin.a b\"]\n\turl = ../x#y\n",
	"\ufeff[Core]\r\n\tHooksPath = \"a ;b \" ; why\r\n\tflag\r\n\tempty =\r\n",
	"# who\n[user] name = A  B\t\n[old.Style]\nkey=1",
	"[alias]\n\tl = \"!f() { \\\n\t\techo \\\"$1\\n\\\"; }; f\"\n",
}

func TestReadConfig_usualFiles(t *testing.T) {
	for _, text := range usualConfigs {
		if !readsLikeGit(t, t.TempDir(), text) {
			t.Errorf("%q was left to git", text)
		}
	}
}

func TestReadConfig_randomFiles(t *testing.T) {
	starts := []string{"[a]", "[A.b]", `[a "B.c"]`, `[a ""]`, "[a", "[", "key=", "key = ", "\tK-2 =", "flag", "# ", ""}
	pieces := []string{"x", "Y", " ", " ", "\t", `"`, `""`, `"q #"`, `\`, `\n`, `\"`, `\\`, "\\\n", "#", ";", "=", "]", "\r", "é", "\v", "9", "."}
	random, dir, read := rand.New(rand.NewPCG(1, 1)), t.TempDir(), 0
	for range 3000 {
		text := "[first]\n"
		for range 1 + random.IntN(2) {
			text += starts[random.IntN(len(starts))]
			for range random.IntN(6) {
				text += pieces[random.IntN(len(pieces))]
			}
			text += []string{"\n", "\r\n", ""}[random.IntN(3)]
		}
		if readsLikeGit(t, dir, text) {
			read++
		}
	}
	if read < 500 {
		t.Errorf("only %d files were read", read)
	}
}

func FuzzReadConfig(f *testing.F) {
	for _, text := range usualConfigs {
		f.Add(text)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) { readsLikeGit(t, dir, text) })
}
