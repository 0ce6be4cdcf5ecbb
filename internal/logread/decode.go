package logread

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"gitlatch/internal/audit"
)

// Decoder reads lines into records, several times as fast as encoding/json.
type Decoder struct {
	parser fastjson.Parser
	record audit.Record
	texts  strings.Builder // all of a record's strings, in one allocation
	items  []string
}

// Decode returns nil for a line that is no record. Unknown fields, and known ones of another
// type, are passed over. The next call overwrites the record and its lists, but not its strings.
func (d *Decoder) Decode(line []byte) *audit.Record {
	value, err := d.parser.ParseBytes(line)
	if err != nil || value.Type() != fastjson.TypeObject {
		return nil
	}
	r := &d.record
	*r, d.items = audit.Record{}, d.items[:0]
	d.texts.Reset()
	d.texts.Grow(len(line))
	value.GetObject().Visit(d.set)
	if r.ID == "" || r.Verdict == "" || r.Time.Unix() <= 0 {
		return nil
	}
	restore(r)
	return r
}

func (d *Decoder) set(key []byte, value *fastjson.Value) {
	switch r := &d.record; string(key) {
	case "v":
		r.V = value.GetInt()
	case "id":
		r.ID = d.text(value)
	case "time":
		r.Time, _ = time.Parse(time.RFC3339, d.text(value))
	case "source":
		r.Source = d.text(value)
	case "verdict":
		r.Verdict = d.text(value)
	case "rules":
		r.Rules = d.list(value)
	case "argv":
		r.Argv = d.list(value)
	case "cwd":
		r.Cwd = d.text(value)
	case "command":
		r.Command = d.text(value)
	case "read_only":
		r.ReadOnly = value.GetBool()
	case "repo":
		r.Repo = d.text(value)
	case "branch":
		r.Branch = d.text(value)
	case "head":
		r.Head = d.text(value)
	case "stripped":
		r.Stripped = d.list(value)
	case "notes":
		r.Notes = d.list(value)
	case "call":
		r.Call = d.text(value)
	case "parent":
		r.Parent = d.text(value)
	case "snapshot":
		r.Snapshot = d.text(value)
	case "granted_by":
		r.By = d.text(value)
	case "reason":
		r.Reason = d.text(value)
	case "pid":
		r.PID = value.GetInt()
	case "ppid":
		r.PPID = value.GetInt()
	case "uid":
		r.UID = value.GetInt()
	case "user":
		r.User = d.text(value)
	case "host":
		r.Host = d.text(value)
	case "agent":
		r.Agent = d.text(value)
	case "session":
		r.Session = d.text(value)
	case "env":
		r.Env = d.list(value)
	case "syslog_error":
		r.SyslogError = d.text(value)
	case "truncated":
		r.Truncated = value.GetBool()
	case "raw":
		r.Raw = map[string][]byte{}
		value.GetObject().Visit(func(place []byte, encoded *fastjson.Value) {
			if raw, err := base64.StdEncoding.AppendDecode(nil, encoded.GetStringBytes()); err == nil {
				r.Raw[string(place)] = raw
			}
		})
	}
}

func (d *Decoder) text(value *fastjson.Value) string {
	start := d.texts.Len()
	d.texts.Write(value.GetStringBytes())
	return d.texts.String()[start:]
}

func (d *Decoder) list(value *fastjson.Value) []string {
	start := len(d.items)
	for _, item := range value.GetArray() {
		d.items = append(d.items, d.text(item))
	}
	return d.items[start:len(d.items):len(d.items)]
}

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
