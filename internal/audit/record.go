// Package audit writes the log: one JSON line for each call, in one append.
package audit

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"

	"gitlatch/internal/agent"
	"gitlatch/internal/sys/files"
)

// Version is the record format's.
const Version = 1

// Release is gitlatch's version, set by the linker.
var Release = "dev"

// MaxRecord bounds a line, its line break included.
const MaxRecord = 16_000

// TimeLayout is RFC 3339 at a fixed width, so that times sort as text.
const TimeLayout = "2006-01-02T15:04:05.000000Z"

// Where a record comes from.
const (
	SourceShim = "shim"
	SourceHook = "hook"
	SourceCLI  = "cli"
)

// What became of a call.
const (
	Pass     = "pass"
	Observe  = "observe"
	Snapshot = "snapshot"
	Strip    = "strip"
	Refuse   = "refuse"
	Granted  = "granted"

	// Outcome is no verdict: its record says how git ended the call that Parent names.
	Outcome = "outcome"
	// Gap is none either: its record is of a move of HEAD that no call accounts for.
	Gap = "gap"
)

// Why an awaited call has no outcome.
const (
	Killed  = "killed"
	Running = "running"
)

// NothingToCommit is the note on the outcome of a commit that failed through no hook's doing.
const NothingToCommit = "nothing to commit"

// Doctor is the agent of doctor's live trials.
const Doctor = "doctor"

// Record is one event. docs/log.md describes the fields.
type Record struct {
	V        int       `json:"v"`
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Source   string    `json:"source"`
	Verdict  string    `json:"verdict"`
	Rules    []string  `json:"rules"`
	Observed []string  `json:"observed,omitempty"` // those of Rules that had no part in a stricter verdict
	Argv     []string  `json:"argv"`
	Ran      []string  `json:"ran,omitempty"` // the words that git got, where they differ from Argv
	Cwd      string    `json:"cwd"`
	Command  string    `json:"command,omitempty"` // git's subcommand, after aliases
	ReadOnly bool      `json:"read_only,omitempty"`
	Repo     string    `json:"repo,omitempty"`
	Branch   string    `json:"branch,omitempty"`
	Head     string    `json:"head,omitempty"`
	Stripped []string  `json:"stripped,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
	Call     string    `json:"call,omitempty"`   // digest of the raw call and its repository
	Parent   string    `json:"parent,omitempty"` // the event that this one follows from
	Snapshot string    `json:"snapshot,omitempty"`
	By       string    `json:"granted_by,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	PID      int       `json:"pid"`
	PPID     int       `json:"ppid"`
	UID      int       `json:"uid"`
	User     string    `json:"user,omitempty"`
	Host     string    `json:"host,omitempty"`
	Agent    string    `json:"agent,omitempty"`
	Session  string    `json:"session,omitempty"`
	Env      []string  `json:"env,omitempty"`
	Remote   string    `json:"remote,omitempty"`  // the repository's URL
	Release  string    `json:"version,omitempty"` // gitlatch's
	Policy   string    `json:"policy,omitempty"`  // digest of the policy in force
	// Inherited means that the caller typed none of the switches that were held against the call.
	Inherited bool `json:"inherited,omitempty"`
	// Awaited means that an outcome follows, unless the call is killed.
	Awaited bool `json:"awaited,omitempty"`

	Exit       *int      `json:"exit,omitempty"` // as a shell reports it: 128 and the number of a signal
	Signal     int       `json:"signal,omitempty"`
	DurationMS int64     `json:"duration_ms,omitempty"`
	Gates      []string  `json:"gates,omitempty"`   // the hooks that the call had to pass
	Commits    []string  `json:"commits,omitempty"` // made by the call, newest first
	Pushed     []string  `json:"pushed,omitempty"`  // the tips that the call published
	Receipts   []Receipt `json:"receipts,omitempty"`
	// Unchecked are outgoing commits that had no receipt, so that their gates ran late.
	Unchecked []string `json:"unchecked,omitempty"`
	// Unfinished is Killed or Running. The reader sets it; the log does not hold it.
	Unfinished string `json:"unfinished,omitempty"`

	// Raw holds the bytes of each string that is not UTF-8, by its place: "cwd", "argv.2".
	Raw       map[string][]byte `json:"raw,omitempty"`
	Truncated bool              `json:"truncated,omitempty"`
	// SyslogError says why the syslog daemon did not get its copy.
	SyslogError string `json:"syslog_error,omitempty"`
}

// Receipt is the log's copy of one of internal/receipt.
type Receipt struct {
	Commit string   `json:"commit"`
	How    string   `json:"how"`
	Gates  []string `json:"gates,omitempty"`
}

// How a commit came by its receipt.
const (
	AtCommit = "commit"
	AtPush   = "push"
	ByVerify = "verify"
	Derived  = "derived" // git made it from checked work
	Foreign  = "foreign" // git made it from others' work
	ByPerson = "person"
	ByPolicy = "policy"
)

// Fired reports whether the record's rules held something against the call.
func (r *Record) Fired() bool {
	return r.Verdict == Refuse || r.Verdict == Strip || r.Verdict == Snapshot || r.Verdict == Observe
}

// AddRule notes a rule that fired, and whether the verdict is its doing.
func (r *Record) AddRule(id string, decisive bool) {
	switch known := slices.Contains(r.Rules, id); {
	case !known && decisive:
		r.Rules = append(r.Rules, id)
	case !known:
		r.Rules, r.Observed = append(r.Rules, id), append(r.Observed, id)
	case decisive:
		r.Observed = slices.DeleteFunc(r.Observed, func(other string) bool { return other == id })
	}
}

// Routine reports whether the record is of a read-only call that passed.
func (r *Record) Routine() bool { return r.ReadOnly && r.Verdict == Pass }

// keptVariables are harmless, and explain where git looked and who called it.
var keptVariables = []string{"AI_AGENT", "CI", "CODEX_TOOL_CALL_ID", "GIT_COMMITTER_DATE", "GIT_COMMON_DIR",
	"GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "SUDO_USER"}

// New returns a record of this process that passed.
func New(source string, args []string, cwd string, getenv func(string) string) *Record {
	who := agent.Detect(getenv)
	r := &Record{
		V: Version, Release: Release, ID: NewID(), Time: time.Now(), Source: source, Verdict: Pass, Argv: args, Cwd: cwd,
		PID: os.Getpid(), PPID: os.Getppid(), UID: os.Geteuid(), Agent: who.Name, Session: who.Session,
	}
	r.User = userName(r.UID)
	r.Host, _ = os.Hostname()
	for _, name := range keptVariables {
		if value := getenv(name); value != "" {
			r.Env = append(r.Env, name+"="+value)
		}
	}
	return r
}

// userName reads the file that os/user would, without the poller that it would start on every git call.
func userName(uid int) string {
	accounts, _ := files.Read("/etc/passwd", 1<<20, 0)
	for line := range bytes.Lines(accounts) {
		if fields := bytes.SplitN(line, []byte(":"), 4); len(fields) == 4 && string(fields[2]) == strconv.Itoa(uid) {
			return string(fields[0])
		}
	}
	return ""
}

// NewID returns 60 random bits, in letters that are hard to misread.
func NewID() string {
	const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	id := make([]byte, 12)
	for i := range id {
		id[i] = alphabet[rand.N(len(alphabet))]
	}
	return string(id)
}
