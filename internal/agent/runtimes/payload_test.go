package runtimes

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitlatch/config"
	"gitlatch/internal/agent/toolcall"
	"gitlatch/internal/sys/layout"
	"gitlatch/shim"
	"gitlatch/shim/facts"
)

func TestGeneratedPatchesAreReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	texts := []string{"", "exit 0", "*** Delete File: x", "*** End Patch", "@@", "+", "- a", "  b"}
	for range 1000 {
		lines := []string{"*** Begin Patch"}
		var want []toolcall.Edit
		for i := range 1 + random.IntN(3) {
			edit := toolcall.Edit{Path: fmt.Sprintf("dir/a: %d", i)}
			kind, signs := "Add", "+"
			switch random.IntN(3) {
			case 0:
				kind, edit.Delete = "Delete", true
			case 1:
				kind, signs, edit.Partial = "Update", "+- ", true
			}
			lines = append(lines, "*** "+kind+" File: "+edit.Path)
			if edit.Partial {
				lines = append(lines, "@@ func f()")
			}
			for n := 1 + random.IntN(4); n > 0 && !edit.Delete; n-- {
				sign, text := signs[random.IntN(len(signs))], texts[random.IntN(len(texts))]
				lines = append(lines, string(sign)+text)
				if sign != '+' {
					edit.Old += text + "\n"
				}
				if sign != '-' {
					edit.New += text + "\n"
				}
			}
			want = append(want, edit)
		}
		patch := strings.Join(append(lines, "*** End Patch", ""), []string{"\n", "\r\n"}[random.IntN(2)])
		if got := parsePatch(patch); !slices.Equal(got, want) {
			t.Fatalf("%s\nwant %+v\n got %+v", patch, want, got)
		}
	}
}

func TestNoBeginningOfAPayloadIsAccepted(t *testing.T) {
	for _, r := range All {
		whole := r.Payload("/work", `echo "é"`)
		if p, err := r.read(strings.NewReader(whole), "/"); err != nil || p.call.Shell != `echo "é"` || p.call.Dir != "/work" || p.runtime.Name != r.Name {
			t.Errorf("%s: %+v, %v", whole, p, err)
		}
		for end := range len(whole) {
			if _, err := r.read(strings.NewReader(whole[:end]), "/"); err == nil {
				t.Errorf("%q is accepted", whole[:end])
			}
		}
	}
}

type panicking struct{ io.Reader }

func TestPanicBlocks(t *testing.T) {
	s := &shim.Shim{Source: &facts.Source{Install: layout.Layout{LogDir: t.TempDir()}, Policy: config.Default()}}
	t.Setenv("TMPDIR", t.TempDir())
	answer := All[0].Hook(s, panicking{}, "/", nil)
	logged, _ := filepath.Glob(s.Install.LogDir + "/*.jsonl")
	if answer.Status != StatusDeny || !strings.Contains(answer.Stderr, "nil pointer") || !strings.Contains(answer.Stderr, "(internal") || len(logged) == 0 {
		t.Errorf("want a logged denial, got %+v and %q", answer, logged)
	}
}

func FuzzPayload(f *testing.F) {
	for _, r := range All {
		f.Add(r.Payload("/work", "cd a && apply_patch <<E\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\nE"))
	}
	f.Add(`{"toolName":"edit","toolArgs":"{\"path\":\"a\",\"edits\":[{}]}"}`)
	f.Fuzz(func(t *testing.T, input string) {
		p, err := All[0].read(strings.NewReader(input), "/")
		if p.runtime == nil || !filepath.IsAbs(p.call.Dir) || err == nil && (p.call.Tool == "" || slices.Contains(shellTools, p.call.Tool) && p.call.Shell == "") {
			t.Errorf("%q is read as %+v", input, p)
		}
	})
}
