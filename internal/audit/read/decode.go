package read

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"

	"gitlatch/internal/audit"
)

// Decoder reads lines into records.
type Decoder struct {
	scanner
	record audit.Record
}

// Decode returns nil for a line that is no record. Unknown fields, and known ones of another
// type, are passed over. The next call overwrites the record and its lists, but not its strings.
func (d *Decoder) Decode(line []byte) *audit.Record {
	r := &d.record
	*r = audit.Record{}
	d.reset(line)
	for more := d.open('{', '}'); more; more = d.more('}') {
		d.set(d.key())
	}
	if !d.ended() || r.ID == "" || r.Verdict == "" || !isPlausible(r.Time) {
		return nil
	}
	r.Time = r.Time.UTC()
	restore(r)
	return r
}

// isPlausible keeps out the times that JSON could not hold in UTC.
func isPlausible(t time.Time) bool { return 0 < t.Unix() && t.Unix() < 1<<37 }

func (d *Decoder) set(key string) {
	switch r := &d.record; key {
	case "v":
		r.V = d.number()
	case "id":
		r.ID = d.text()
	case "time":
		r.Time, _ = time.Parse(time.RFC3339, d.text())
	case "source":
		r.Source = d.text()
	case "verdict":
		r.Verdict = d.text()
	case "rules":
		r.Rules = d.list()
	case "observed":
		r.Observed = d.list()
	case "argv":
		r.Argv = d.list()
	case "cwd":
		r.Cwd = d.text()
	case "command":
		r.Command = d.text()
	case "read_only":
		r.ReadOnly = d.isTrue()
	case "repo":
		r.Repo = d.text()
	case "branch":
		r.Branch = d.text()
	case "head":
		r.Head = d.text()
	case "stripped":
		r.Stripped = d.list()
	case "notes":
		r.Notes = d.list()
	case "call":
		r.Call = d.text()
	case "parent":
		r.Parent = d.text()
	case "snapshot":
		r.Snapshot = d.text()
	case "granted_by":
		r.By = d.text()
	case "reason":
		r.Reason = d.text()
	case "pid":
		r.PID = d.number()
	case "ppid":
		r.PPID = d.number()
	case "uid":
		r.UID = d.number()
	case "user":
		r.User = d.text()
	case "host":
		r.Host = d.text()
	case "agent":
		r.Agent = d.text()
	case "session":
		r.Session = d.text()
	case "env":
		r.Env = d.list()
	case "syslog_error":
		r.SyslogError = d.text()
	case "truncated":
		r.Truncated = d.isTrue()
	case "raw":
		r.Raw = map[string][]byte{}
		for more := d.open('{', '}'); more; more = d.more('}') {
			place := d.key()
			if raw, _ := base64.StdEncoding.DecodeString(d.text()); len(raw) > 0 {
				r.Raw[place] = raw
			}
		}
	default:
		d.skip()
	}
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
