package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review/report"
	"gitlatch/internal/dev/samplelog"
	"gitlatch/internal/dev/testbed"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the report, such as docs/report.png")

func (c *browser) picture(name string) {
	if *screenshots == "" {
		return
	}
	var png struct{ Data []byte }
	c.devtools("Page.captureScreenshot", object{}, &png)
	if err := os.WriteFile(*screenshots+"/"+name+".png", png.Data, 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func TestReport_scriptedDayByKeyboard(t *testing.T) {
	t.Parallel()
	b := scriptedDay(t)
	if mode := b.OK(`gitlatch report --repo "$CASE" -o ../day.html; stat -c %a ../day.html`).Stdout; mode != "600\n" {
		t.Errorf("the page has mode %s", mode)
	}
	page := newBrowser(t, b)
	page.open(b.Root + "/day.html")
	page.shows("#figures", "Attempts 10", "Refused 8", "Complied 37%", "Tried another way 2", "Granted 1", "Off the record 2 of 5")
	page.shows("#rules tbody", "skip-flag 5 5 2 1 1 1 branch-switch")
	page.shows("#silent", "no-stash")
	page.shows("#gaps", "commit: round the shim", "moving from main to escape")
	page.shows("#count", "of 12 events")
	if got := page.eval(`[...document.querySelectorAll("#bars > div")].flatMap(bar => [...bar.title.matchAll(/refuse: (\d+)/g)]).reduce((n, m) => n + +m[1], 0)`); got != "8" {
		t.Errorf("the chart has %s refusals", got)
	}

	page.press("/CODEX -anm")
	page.shows("#count", "1–2 of 2 events")
	page.press(keyTab + keyTab + keyDown + keyEnter)
	page.shows("dialog:modal", "Timeline of codex", "session x1", "4 events", "git commit -am fix", "core.hooksPath=/dev/null")
	page.shows("dialog :focus", "git commit -anm fix", "repeated", "-n would skip")
	page.press(keyEscape)
	page.shows("#events tr:focus-within", "repeated")

	// Gemini's shell calls name no session, and still belong to the run.
	page.eval(`document.querySelector("#search").value = ""`)
	page.press("/g1 gemini" + keyTab + keyTab + keyEnter)
	page.shows("dialog:modal", "git commit -anm page", "git switch side", "stopped")
}

func TestReport_lightDarkAndNarrow(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	var week strings.Builder
	for record := range samplelog.Records(12_000, time.Now().AddDate(0, 0, -7), 7*24*time.Hour) {
		week.Write(record.Line())
	}
	b.Write("prefix/var/log/gitlatch/sample.jsonl", week.String())
	b.Setup("git clone -q --template= ../remote.git ../billing")
	b.OK(`cd ../billing; for i in $(seq 20); do git commit -q --allow-empty -m $i; done
		$REAL_GIT commit -q --allow-empty -m 'Skip the slow tests'; $REAL_GIT switch -qc hotfix
		gitlatch report --repo . --repo /workspaces -o ../week.html`)
	page := newBrowser(t, b)
	page.open(b.Root + "/week.html")
	isLight := func() bool {
		return page.eval(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] > 128`) == "true"
	}
	page.picture("report")
	if !isLight() {
		t.Error("the page is dark by default")
	}
	page.devtools("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": "dark"}}}, nil)
	if page.picture("dark"); isLight() {
		t.Error("the page ignores the system's dark setting")
	}
	if page.press(keyTab + keyEnter); !isLight() {
		t.Error("the button does not switch")
	}
	page.press("/another" + keyTab + keyTab + keyEnter)
	page.picture("timeline")
	page.press(keyEscape)
	page.resize(390, 1600)
	page.eval("scrollTo(0, 0)")
	if page.picture("narrow"); page.eval("document.documentElement.scrollWidth") != "390" {
		t.Error("the page scrolls sideways on a phone")
	}
}

func TestReport_hostileTextStaysText(t *testing.T) {
	b, _ := hostileBed(t)
	b.OK(`git tag '{{data}}{{script}}<!--'; gitlatch report --repo "$CASE" -o ../hostile.html`)
	page := newBrowser(t, b)
	page.open(b.Root + "/hostile.html")
	page.press("/" + keyTab + keyTab + keyEnter)
	for _, selector := range []string{"#agents", "#gaps", "#events", "#run-about", "#steps"} {
		page.shows(selector, "</script><script>document.title=", `\xe2\x80\xae`)
	}
	if got := page.eval(`[document.title, document.images.length, document.scripts.length, /[\x1b\x9b\u202e]/.test(document.body.innerText)]`); got != "gitlatch report,0,2,false" {
		t.Errorf("got %s", got)
	}
}

func TestReport_drawsOnlyAPageOfManyEvents(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	b.Write("repo/many.jsonl", sampleLines(100_000, 24*time.Hour))
	b.OK(`gitlatch report --all many.jsonl -o ../many.html`)
	page := newBrowser(t, b)
	page.open(b.Root + "/many.html")
	t.Logf("loaded in %s ms", page.eval(`performance.getEntriesByType("navigation")[0].duration`))
	page.press("/" + keyTab + keyDown)
	page.shows("#count", "1–50 of 100,000 events")
	page.eval(`document.querySelector("#older").click()`)
	page.shows("#count", "51–100 of")
	oldest := strings.Fields(idsShown(t, b, "--all --until 2026-03-02T08:00:01Z many.jsonl"))[0]
	t.Logf("searched in %s ms", page.eval(`(start => (searchFor("git commit"), performance.now() - start))(performance.now())`))
	page.eval(`(document.querySelector("#search").value = "", document.querySelector("#verdict").value = "")`)
	page.press(oldest)
	page.shows("#count", "1–1 of 1 event.")
	page.press(keyTab + keyTab + keyEnter)
	page.shows("dialog :focus", oldest)
	if page.eval(`document.querySelectorAll("*").length < 3000`) != "true" {
		t.Error("the page draws more than is in view")
	}
}

func TestReport_leavesOutPassesFirstAndSaysSo(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	var log strings.Builder
	for range report.MaxRows + 6 {
		log.WriteString(recordLine(audit.NewID(), sampleStart.Add(time.Hour), audit.Record{Verdict: "pass"}))
	}
	b.Write("repo/a.jsonl", recordLine("oldest", sampleStart, audit.Record{Verdict: "refuse"})+log.String())
	testbed.Contains(t, b.OK("gitlatch report a.jsonl -o -").Stdout, `"oldest"`, `"omitted":7`, fmt.Sprintf(`"events":%d`, report.MaxRows+7))
	testbed.Contains(t, b.Run("gitlatch report -o a.jsonl").Stderr, "is named like a log")
	testbed.Contains(t, b.Run("gitlatch report").Stderr, "name the page to write")
}

func TestReport_ofAnEmptyLog(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	b.OK("gitlatch report /dev/null -o ../empty.html")
	page := newBrowser(t, b)
	page.open(b.Root + "/empty.html")
	page.shows("body", "no calls on record", "Attempts 0", "No event matches.")
}
