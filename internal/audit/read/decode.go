package read

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"gitlatch/internal/audit"
)

// mostBrackets keeps a damaged line from the fast decoder, which would recurse without limit.
const mostBrackets = 1000

// Decode returns nil for a line that is no record. Unknown fields, and known ones of another
// type, are passed over. The record's strings share one copy of the line: clone what you keep.
func Decode(line []byte) *audit.Record { return decodeOver(new(audit.Record), line) }

// Keep returns a copy of a record that a Visit received, which the next one does not overwrite.
func Keep(r *audit.Record) *audit.Record {
	kept := *r
	kept.Argv = slices.Clone(r.Argv)
	return &kept
}

// decodeOver uses a record's memory again, which saves a quarter of the time.
func decodeOver(r *audit.Record, line []byte) *audit.Record {
	*r = audit.Record{Argv: r.Argv[:0]}
	if !decodeFast(line, r) {
		*r = audit.Record{}
		err := json.Unmarshal(line, r) // three times slower, but it reads on past a field of another type
		if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
			return nil
		}
	}
	if r.ID == "" || r.Verdict == "" || !isPlausible(r.Time) {
		return nil
	}
	r.Time = r.Time.UTC()
	restore(r)
	return r
}

func decodeFast(line []byte, r *audit.Record) bool {
	if len(line) > mostBrackets && bytes.Count(line, []byte("["))+bytes.Count(line, []byte("{")) > mostBrackets {
		return false
	}
	rest, err := fastjson.Parse(bytes.Clone(line), r, fastjson.ZeroCopy)
	return err == nil && len(rest) == 0
}

// isPlausible keeps out the times that JSON could not hold in UTC.
func isPlausible(t time.Time) bool { return 0 < t.Unix() && t.Unix() < 1<<37 }

// restore puts back the bytes of the arguments and names that were not UTF-8.
func restore(r *audit.Record) {
	for place, raw := range r.Raw {
		switch field, index, _ := strings.Cut(place, "."); field {
		case "cwd":
			r.Cwd = string(raw)
		case "repo":
			r.Repo = string(raw)
		case "branch":
			r.Branch = string(raw)
		case "argv":
			if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(r.Argv) {
				r.Argv[i] = string(raw)
			}
		}
	}
}
