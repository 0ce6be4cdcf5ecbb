package read

import (
	"reflect"
	"testing"
	"time"

	"gitlatch/internal/audit"
)

func TestDecodeReadsEveryFieldThatIsWritten(t *testing.T) {
	var want audit.Record
	for field, value := range reflect.ValueOf(&want).Elem().Fields() {
		switch value.Interface().(type) {
		case string:
			value.SetString(field.Name + " \"é\"\n\\")
		case []string:
			value.Set(reflect.ValueOf([]string{field.Name, "", "\t"}))
		case int, int64:
			value.SetInt(int64(len(field.Name)))
		case bool:
			value.SetBool(true)
		}
	}
	want.Time, want.Exit = time.Unix(1e9, 5000).UTC(), new(0)
	want.Cwd, want.Raw = "\xff", map[string][]byte{"cwd": {0xff}}
	want.Receipts = []audit.Receipt{{Commit: "c", How: "push", Gates: []string{"pre-commit"}}}
	if got := Decode(want.Line()); got == nil || !reflect.DeepEqual(*got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDecodeReadsPastWhatItDoesNotKnow(t *testing.T) {
	for _, members := range []string{`"pid":1e3`, `"uid" : 12345678901234567890 `, `"argv":[1,["a"]]`, `"argv":"a"`, `"raw":[]`,
		`"raw":{"argv.-1":"YQ==","argv.9":"YQ=="}`, `"x":{"id":"b"}`, `"read_only":null`} {
		got := Decode([]byte(`{"id":"a",` + members + `,"verdict":"pass","time":"2026-03-02T08:00:00Z"}`))
		if got == nil || got.ID != "a" {
			t.Errorf("with %s: got %+v", members, got)
		}
	}
}
