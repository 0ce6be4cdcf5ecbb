package text

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
)

var awkward = []string{"", "a b", "it's", "a\nb", "\x1b[2J", "\xff\xfe", `back\slash` + "\t'", "$(x)`y`", "é\u202ez", "~", "*"}

func TestCommand_readsBackInBash(t *testing.T) {
	out, err := exec.Command("bash", "-c", `printf '%s\0' `+Command(awkward...)).Output()
	if want := strings.Join(awkward, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Fatalf("got %q, %v; want %q", out, err, want)
	}
}

func TestEscape_leavesNothingActive(t *testing.T) {
	for _, word := range awkward {
		if got := Escape(word); strings.ContainsFunc(got, unicode.IsControl) || strings.ContainsAny(got, "\u202e\ufffd") {
			t.Errorf("Escape(%q) = %q", word, got)
		}
	}
	if got := Escape("héllo 世界"); got != "héllo 世界" {
		t.Errorf("plain text became %q", got)
	}
}
