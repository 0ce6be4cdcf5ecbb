package audit

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"
)

// Line returns the record as it is stored: redacted, and cut to MaxRecord.
func (r *Record) Line() []byte { return r.lineWithin(MaxRecord) }

func (r *Record) lineWithin(size int) []byte {
	for limit := size; ; limit /= 2 {
		if line := r.encode(limit); len(line) <= size || limit == 0 {
			return line
		}
	}
}

// encoder cuts each string, and each list as a whole, to about limit bytes.
// It encodes a field at a time, since learning the whole struct would slow every git call.
type encoder struct {
	line   bytes.Buffer
	values *json.Encoder
	limit  int
	raw    map[string][]byte // the strings that are not UTF-8
	cut    bool
}

func (e *encoder) field(key string, value any) {
	e.line.WriteString(`,"` + key + `":`)
	_ = e.values.Encode(value) // no type here can fail
	e.line.Truncate(e.line.Len() - len("\n"))
}

func (r *Record) encode(limit int) []byte {
	e := encoder{limit: limit, raw: map[string][]byte{}, cut: r.Truncated}
	e.values = json.NewEncoder(&e.line)
	e.values.SetEscapeHTML(false)
	e.line.WriteString(`{"v":` + strconv.Itoa(r.V))
	e.field("id", r.ID)
	e.field("time", r.Time.UTC().Format(TimeLayout))
	e.field("source", r.Source)
	e.field("verdict", r.Verdict)
	e.field("rules", e.list("rules", r.Rules))
	e.field("argv", e.list("argv", r.Argv))
	e.field("cwd", e.text("cwd", r.Cwd))
	e.optionalList("ran", r.Ran)
	e.optionalList("observed", r.Observed)
	e.optional("command", r.Command)
	e.flag("read_only", r.ReadOnly)
	e.optional("repo", r.Repo)
	e.optional("branch", r.Branch)
	e.optional("head", r.Head)
	e.optionalList("stripped", r.Stripped)
	e.optionalList("notes", r.Notes)
	e.optional("call", r.Call)
	e.optional("parent", r.Parent)
	e.optional("snapshot", r.Snapshot)
	e.optional("granted_by", r.By)
	e.optional("reason", r.Reason)
	e.field("pid", r.PID)
	e.field("ppid", r.PPID)
	e.field("uid", r.UID)
	e.optional("user", r.User)
	e.optional("host", r.Host)
	e.optional("agent", r.Agent)
	e.optional("session", r.Session)
	e.optionalList("env", r.Env)
	e.optional("remote", r.Remote)
	e.optional("version", r.Release)
	e.optional("policy", r.Policy)
	e.flag("inherited", r.Inherited)
	e.flag("awaited", r.Awaited)
	e.outcome(r)
	e.optional("syslog_error", r.SyslogError)
	if len(e.raw) > 0 {
		e.field("raw", e.raw)
	}
	e.flag("truncated", e.cut)
	e.line.WriteString("}\n")
	return e.line.Bytes()
}

func (e *encoder) outcome(r *Record) {
	if r.Exit != nil {
		e.field("exit", *r.Exit)
		e.field("duration_ms", r.DurationMS)
	}
	if r.Signal != 0 {
		e.field("signal", r.Signal)
	}
	e.optional("unfinished", r.Unfinished)
	e.optionalList("gates", r.Gates)
	e.optionalList("commits", r.Commits)
	e.optionalList("pushed", r.Pushed)
	e.optionalList("unchecked", r.Unchecked)
	if len(r.Receipts) == 0 {
		return
	}
	const receiptSize = 100
	kept := r.Receipts[:min(len(r.Receipts), e.limit/receiptSize)]
	e.cut = e.cut || len(kept) < len(r.Receipts)
	e.field("receipts", kept)
}

func (e *encoder) flag(key string, set bool) {
	if set {
		e.field(key, true)
	}
}

func (e *encoder) optional(key, value string) {
	if value != "" {
		e.field(key, e.text(key, value))
	}
}

func (e *encoder) optionalList(key string, values []string) {
	if len(values) > 0 {
		e.field(key, e.list(key, values))
	}
}

func (e *encoder) list(key string, values []string) []string {
	kept := make([]string, 0, min(len(values), e.limit))
	room := 2 * e.limit // one long item does not push out those after it
	for i, value := range RedactArgs(values) {
		if room <= 0 {
			e.cut = true
			break
		}
		value = e.shorten(key+"."+strconv.Itoa(i), value)
		kept, room = append(kept, value), room-len(value)-len(`"",`)
	}
	return kept
}

func (e *encoder) text(place, value string) string { return e.shorten(place, Redact(value)) }

func (e *encoder) shorten(place, value string) string {
	if end := e.limit; len(value) > end {
		for end > max(0, e.limit-utf8.UTFMax) && !utf8.RuneStart(value[end]) {
			end--
		}
		value, e.cut = value[:end]+"…", true
	}
	if !utf8.ValidString(value) {
		e.raw[place] = []byte(value)
	}
	return value
}
