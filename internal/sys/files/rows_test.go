package files

import (
	"reflect"
	"strings"
	"testing"
)

var format = Format{Name: "test", Version: 1}

func TestFormat_noticesEveryCut(t *testing.T) {
	const whole = "test 1\n\"a\" \"the end\\n\"\n\"b\"\nend\n"
	for size := range len(whole) {
		if rows, err := format.parse(whole[:size]); err == nil {
			t.Errorf("%q passes for %q", whole[:size], rows)
		}
	}
	if _, err := format.parse("test 2\nend\n"); err == nil || !strings.Contains(err.Error(), "newer gitlatch") {
		t.Errorf("a later version gives %v", err)
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("a \"b\"\r\n\xff", "test 1\n\"\" `x`\nend\n")
	path := f.TempDir() + "/rows"
	f.Fuzz(func(t *testing.T, a, b string) {
		_, _ = format.parse(b)
		want := [][]string{{a, b}, {b}}
		if err := format.Write(path, want, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := format.Read(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
