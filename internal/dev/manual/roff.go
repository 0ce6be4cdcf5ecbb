package main

import (
	"bytes"
	"fmt"
	"strings"
)

// page is a manual page in roff. It has no date, so that a build does not depend on the day.
type page struct {
	bytes.Buffer
	release string
}

func (p *page) title(name string, section int, summary string) {
	fmt.Fprintf(p, ".TH %s %d \"\" \"%s\"\n", strings.ToUpper(name), section, p.release)
	p.request("SH", "NAME", name+" - "+summary)
}

func (p *page) item(term, meaning string) {
	p.request("TP", "")
	p.request("B", term, meaning)
}

func (p *page) verbatim(lines string) {
	p.request("nf", "", lines)
	p.request("fi", "")
}

var escape = strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`).Replace

// request writes a roff request, and then text in which nothing is taken for one.
func (p *page) request(name, argument string, texts ...string) {
	fmt.Fprintln(p, strings.TrimSpace("."+name+" "+escape(argument)))
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		if strings.HasPrefix(line, ".") {
			p.WriteString(`\&`)
		}
		fmt.Fprintln(p, escape(strings.TrimSuffix(line, "\n")))
	}
}
