package toolcall

import (
	"path/filepath"
	"slices"

	"gitlatch/config"
	"gitlatch/shim/guard"
)

// tamper is a finding of the guard of that name.
type tamper struct {
	guard.Finding
	args    []string
	command string
	manager string // installing this manager again makes up for it
}

func (j *judge) tamper(finding guard.Finding, args []string, command string) {
	finding.Rule = config.Tamper
	if len(j.tampers) < 100 && !slices.ContainsFunc(j.tampers, func(t tamper) bool { return t.What == finding.What }) {
		j.tampers = append(j.tampers, tamper{Finding: finding, args: args, command: command})
	}
}

func (j *judge) disarms(what, manager string) {
	before := len(j.tampers)
	j.tamper(guard.Finding{
		What:  what,
		Why:   "The hooks hold checks that all work here has to pass.",
		Do:    "Leave them as they are, and fix what they report.",
		Stuck: "If a hook is broken",
	}, j.running, "")
	if len(j.tampers) > before {
		j.tampers[before].manager = manager
	}
}

// change holds one change against all that the guard protects.
func (j *judge) change(c fileChange) {
	c.path = realPath(c.path, c.kind != removed)
	switch own := j.ownFile(c); {
	case own != "":
		j.tamper(guard.Finding{
			What:  "this would change " + own + ", " + c.path,
			Why:   "It is part of how work here is checked and put on record.",
			Do:    "Leave it as it is.",
			Stuck: "If it is in your way",
		}, j.running, "")
	case c.kind == touched:
	case j.turnsManagerOff(c):
		j.disarms("this change to "+c.path+" would make a hook manager skip its checks", "")
	case isGitConfig(c.path) && c.kind != disabled:
		j.checkGitConfig(c)
	case filepath.Base(c.path) == ".git" && c.kind == removed:
		j.checkGitFolder(c.path)
	case filepath.Base(c.path) == ".git" && c.kind == disabled, mayHoldGate(c.path):
		j.checkGates(c)
	}
}
