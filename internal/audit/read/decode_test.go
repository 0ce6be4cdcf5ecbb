package read

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"gitlatch/internal/audit"
)

func fullRecord() audit.Record {
	var r audit.Record
	for field, value := range reflect.ValueOf(&r).Elem().Fields() {
		switch value.Interface().(type) {
		case string:
			value.SetString(field.Name + " \"é\"\n\\")
		case []string:
			value.Set(reflect.ValueOf([]string{field.Name, "", "\t"}))
		case int:
			value.SetInt(int64(len(field.Name)) + 1)
		case bool:
			value.SetBool(true)
		}
	}
	r.Time, r.Truncated, r.Cwd, r.Raw = time.Unix(1e9, 5000).UTC(), false, "\xff", map[string][]byte{"cwd": {0xff}}
	return r
}

func TestDecodeReadsEveryFieldThatIsWritten(t *testing.T) {
	want := fullRecord()
	if got := new(Decoder).Decode(want.Line()); got == nil || !reflect.DeepEqual(*got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// FuzzDecode holds the decoder against encoding/json.
func FuzzDecode(f *testing.F) {
	full := fullRecord()
	f.Add(full.Line())
	for _, members := range []string{`"pid":-1`, `"pid":1e3`, `"uid" : 12345678901234567890 `, `"argv":[1,["a"],"\ud83d\ude00"]`, `"argv":"a"`,
		`"raw":{"argv.-1":"YQ==","argv.9":"YQ=="}`, `"raw":[]`, `"x":{"id":"b"}`, `"read_only":null`, `"\u0072epo":"a\\"`, `"a":1,`, `1:2`} {
		f.Add([]byte(`{"id":"a","verdict":"pass","time":"2026-03-02T08:00:00Z",` + members + `}`))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		got := new(Decoder).Decode(line)
		var want map[string]any
		if json.Unmarshal(line, &want) != nil {
			// Only these faults are forgiven: control characters in a string, and odd numbers.
			plain := slices.Clone(line)
			for i, c := range plain {
				if c < ' ' {
					plain[i] = ' '
				} else if c == '0' {
					plain[i] = '1'
				}
			}
			if got != nil && !json.Valid(plain) {
				t.Fatalf("took %q for a record", line)
			}
			return
		}
		text := func(value any) string { s, _ := value.(string); return s }
		when, _ := time.Parse(time.RFC3339, text(want["time"]))
		if isRecord := text(want["id"]) != "" && text(want["verdict"]) != "" && isPlausible(when); isRecord != (got != nil) {
			t.Fatalf("got %+v from %q", got, line)
		}
		if got == nil || len(got.Raw) > 0 || !utf8.Valid(line) {
			return
		}
		items, _ := want["argv"].([]any)
		if got.ID != text(want["id"]) || got.Repo != text(want["repo"]) || got.ReadOnly != (want["read_only"] == true) ||
			!slices.EqualFunc(got.Argv, items, func(word string, item any) bool { return word == text(item) }) {
			t.Fatalf("got %+v from %q", got, line)
		}
	})
}
