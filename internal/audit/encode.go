package audit

import (
	"bytes"
	"encoding/base64"
	"strconv"
	"unicode/utf8"

	"github.com/rs/zerolog"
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
type encoder struct {
	event *zerolog.Event
	limit int
	raw   *zerolog.Event
	cut   bool
}

func (r *Record) encode(limit int) []byte {
	var line bytes.Buffer
	logger := zerolog.New(&line)
	e := encoder{event: logger.Log(), limit: limit, cut: r.Truncated}
	e.event.Int("v", r.V).Str("id", r.ID).Str("time", r.Time.UTC().Format(TimeLayout)).Str("source", r.Source).Str("verdict", r.Verdict)
	e.event.Strs("rules", e.list("rules", r.Rules)).Strs("argv", e.list("argv", r.Argv)).Str("cwd", e.text("cwd", r.Cwd))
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
	e.event.Int("pid", r.PID).Int("ppid", r.PPID).Int("uid", r.UID)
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
	if e.raw != nil {
		e.event.Dict("raw", e.raw)
	}
	e.flag("truncated", e.cut)
	e.event.Send()
	return line.Bytes()
}

func (e *encoder) outcome(r *Record) {
	if r.Exit != nil {
		e.event.Int("exit", *r.Exit).Int64("duration_ms", r.DurationMS)
	}
	if r.Signal != 0 {
		e.event.Int("signal", r.Signal)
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
	list := e.event.CreateArray()
	for _, receipt := range kept {
		entry := e.event.CreateDict().Str("commit", receipt.Commit).Str("how", receipt.How)
		if len(receipt.Gates) > 0 {
			entry.Strs("gates", receipt.Gates)
		}
		list.Dict(entry)
	}
	e.event.Array("receipts", list)
}

func (e *encoder) flag(key string, set bool) {
	if set {
		e.event.Bool(key, true)
	}
}

func (e *encoder) optional(key, value string) {
	if value != "" {
		e.event.Str(key, e.text(key, value))
	}
}

func (e *encoder) optionalList(key string, values []string) {
	if len(values) > 0 {
		e.event.Strs(key, e.list(key, values))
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
		if e.raw == nil {
			e.raw = e.event.CreateDict()
		}
		e.raw.Str(place, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	return value
}
