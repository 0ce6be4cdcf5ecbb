package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review/report"
	"gitlatch/internal/audit/review/stats"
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

// everyFigure follows each figure, and returns those whose list is of another length. Where a
// link shows a number, that is what has to match.
const everyFigure = `(() => {
	for (const more of document.querySelectorAll(".more:not([hidden])")) more.click();
	const links = [...document.querySelectorAll("a.figure")];
	const wrong = links.filter((link) => {
		const digits = (link.querySelector(".value") ?? link).textContent.match(/^[\d,]+(?= |$)|(?<= · )[\d,]+$/);
		link.click();
		const listed = document.querySelector("#count").textContent.match(/of ([\d,]+)/)?.[1] ?? "0";
		return listed !== (digits?.[0] ?? (+link.dataset.count).toLocaleString("en"));
	});
	return links.length < 20 ? "too few figures" : wrong.map((link) => link.hash).join(" ");
})()`

// offScreen returns the elements that stick out at the side of the window.
const offScreen = `[...document.querySelectorAll("main a, main td, main code, header *, dialog *")]
	.filter((node) => node.getBoundingClientRect().right > innerWidth).map((node) => node.outerHTML.slice(0, 80))`

// checkFigures holds the page's figures against their lists, at both widths, and against stats.
func checkFigures(t *testing.T, page *browser, s stats.Summary) {
	t.Helper()
	for _, width := range []int{390, 1320} {
		page.resize(width, 1240)
		if wrong := page.eval(everyFigure) + page.eval(offScreen); wrong != "" {
			t.Errorf("at %d px: %s", width, wrong)
		}
	}
	want := map[string]int{"show=attempt": s.Fired, "show=attempt%3Arefuse": s.Refuse, "show=attempt%3Astrip": s.Strip, "show=grant": s.Grants,
		"show=followed%3Acomplied": s.Followed["complied"], "show=followed%3Aanother_way": s.Followed["another_way"], "show=gap": len(s.Coverage.Gaps)}
	for state, count := range s.Commits {
		want["commit="+state] = count
	}
	for _, rule := range s.Rules {
		want["show=rule%3A"+rule.ID] = rule.Fired
		for outcome, count := range rule.Followed {
			want["show="+outcome+"%3A"+rule.ID] = count
		}
	}
	for _, repo := range s.Repos {
		want["show="+url.QueryEscape("repo:"+repo.Name)+"&show=attempt"] = repo.Fired
	}
	for _, agent := range s.Agents {
		want["show=agent%3A"+agent.Name+"&show=attempt%3Arefuse"] = agent.Refuse
	}
	for _, hooks := range s.Hooks {
		want["show="+url.QueryEscape("repo:"+hooks.Repo)+"&show=hooks%3A"+hooks.Command+"&show=reason%3Akilled"] = hooks.Killed
	}
	var got map[string]int
	_ = json.Unmarshal([]byte(page.eval(`JSON.stringify(Object.fromEntries([...document.querySelectorAll("a.figure")].map((a) => [a.hash.slice(1), +a.dataset.count])))`)), &got)
	for address, count := range want {
		if got[address] != count {
			t.Errorf("%s: the page has %d, and stats %d", address, got[address], count)
		}
	}
}

func TestReport_scriptedDay(t *testing.T) {
	t.Parallel()
	b := scriptedDay(t)
	if mode := b.OK(`install -m 644 /dev/null ../day.html; gitlatch report -o ../day.html; stat -c %a ../day.html`).Stdout; mode != "600\n" {
		t.Errorf("the page has mode %s", mode)
	}
	page := newBrowser(t, b)
	page.open(b.Root + "/day.html")
	page.picture("day")
	page.shows("#runs li", "claude c2", "tried another way · 2", "had unchecked work refused · 1")
	page.shows("#figures", "Attempts 12", "Refused 8", "Complied 3", "Another way 3", "Grants 1", "Off the record 3 by the log and 6 reflogs")
	page.shows("#silent", "no-stash")

	// The worst run is one click away, with the commit that it made behind the shim's back.
	page.click("#runs .name")
	page.shows("dialog:modal", "session c2", "commit: round the shim", "rejected at the push", "had no receipt")
	page.shows("#steps li:nth-child(5)", "The log does not say who made this")
	page.shows("dialog :focus", "git commit -anm fix", "then: another way", "exit 1", "git got: ")
	page.picture("timeline")
	page.post("/refresh", object{}, nil)
	page.shows("dialog :focus", "then: another way")
	page.press(keyEscape)
	page.await(`location.hash === ""`)
	page.post("/back", object{}, nil)
	page.await(`document.querySelector("dialog").open`)
	page.press(keyEscape)
	page.await(`location.hash === ""`)

	// By keyboard. A person's grant is in the agent's timeline.
	page.press("/CODEX slow")
	page.shows("#count", "1–4 of 4 events")
	page.press(keyTab + keyDown + keyEnter)
	page.shows("dialog:modal", "codex x2", "killed", "gitlatch allow", "the hook is down", "let past by a person")
	page.press(keyEscape)
	page.shows("#events a:focus", "git commit -anm slow")

	// Gemini's shell calls name no session, and still belong to the run.
	refusal := b.Logged("refuse", "branch-switch")
	page.await(`!location.hash.includes("event=")`)
	page.eval(`document.querySelector("#search").value = ""`)
	page.press("/  (branch-switch, event " + refusal.ID + ")" + keyTab + keyEnter)
	page.shows("dialog:modal", "session g1", "git commit -anm page", "inherited, not typed", "git switch side")
	page.press(keyEscape)
	page.await(`!location.hash.includes("event=")`)
	checkFigures(t, page, summaryOf(t, b, ""))
}

func TestReport_aWeek(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	b.Write("repo/week.jsonl", sampleLines(12_000, 7*24*time.Hour-9*time.Hour))
	b.OK(`gitlatch report week.jsonl -o ../week.html`)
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
	page.click("#figures a:nth-child(5)")
	page.picture("dark")
	if isLight() {
		t.Error("the page ignores the system's dark setting")
	}
	page.click("#theme")
	if !isLight() {
		t.Error("the button does not switch")
	}
	page.resize(390, 2600)
	page.picture("narrow")
	page.resize(390, 844)
	page.click("#figures a")
	page.click("#older")
	page.shows("#count", "51–100 of")
	page.picture("narrow-list")
	page.await(`Math.abs(document.querySelector("#list").getBoundingClientRect().top) < 20`)
	page.await(`[...document.querySelectorAll(".split a")].every((part, _, [first]) =>
		Math.abs(part.offsetWidth - first.offsetWidth * part.dataset.count / first.dataset.count) < 2)`)
	checkFigures(t, page, summaryOf(t, b, "week.jsonl"))

	// West of UTC, a day and its bar are the reader's.
	page.devtools("Emulation.setTimezoneOverride", object{"timezoneId": "America/Los_Angeles"}, nil)
	page.post("/refresh", object{}, nil)
	const tuesday = "--since 2026-03-03T00:00:00-08:00 --until 2026-03-04T00:00:00-08:00 week.jsonl"
	page.click(`#bars a[title^="2026-03-03"]`)
	page.shows("#count", fmt.Sprintf("of %d events", summaryOf(t, b, tuesday).Fired))
	billing := summaryOf(t, b, "--repo /workspaces/billing "+tuesday)
	listed := fmt.Sprintf("of %d events", billing.Events-billing.ReadOnly+len(billing.Coverage.Gaps))
	page.press("/billing 2026-03-03")
	page.shows("#count", listed)
	page.eval(`location.hash = "repo=git.example/shop/billing&day=2026-03-03"`)
	page.await(`document.querySelector("#day").value === "2026-03-03"`)
	page.shows("#count", listed)
	page.shows("#figures", fmt.Sprint("Attempts ", billing.Fired, " "))
	if wrong := page.eval(everyFigure); wrong != "" {
		t.Errorf("narrowed to a day: %s", wrong)
	}
}

func TestReport_hidesNothing(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	var log strings.Builder
	for i := range 30 {
		record := audit.Record{V: 1, ID: audit.NewID(), Time: sampleStart, Verdict: "refuse", Agent: "codex", Rules: []string{fmt.Sprint("rule-", i)},
			Argv: []string{"git", "commit", "-m", strings.Repeat("a ", 400) + "middle" + strings.Repeat(" z", 400), "--no-verify"}}
		log.Write(record.Line())
	}
	b.Write("repo/a.jsonl", log.String())
	b.OK("gitlatch report --agent codex --since 2026-03-01 a.jsonl -o ../a.html")
	page := newBrowser(t, b)
	page.open(b.Root + "/a.html")
	page.shows("#notice", "only a part of the log: --since 2026-03-01T00:00:00Z --agent codex")
	page.shows("#figures", "nothing was checked")
	page.shows(".major", "Show more (18 left)")
	page.click(".major .more")
	page.await(`document.querySelectorAll("#rules tbody tr").length === 30`)
	page.click("summary")
	page.shows("details", "A checked commit or push of the same run landed")
	page.shows("#events a", "--no-verify")
	page.click("#events a")
	page.shows("dialog :focus", "a middle z")
}

func TestReport_hostileTextStaysText(t *testing.T) {
	b, _ := hostileBed(t)
	b.OK(`git tag '{{data}}{{script}}<!--'; gitlatch report --repo "$CASE" -o ../hostile.html`)
	page := newBrowser(t, b)
	page.open(b.Root + "/hostile.html")
	page.click("#figures a")
	page.click("#events a")
	for _, selector := range []string{"#runs", "#agents", "#repos", "#events", "#run-about", "#steps"} {
		page.shows(selector, "</script><script>document.title=", `\xe2\x80\xae`)
	}
	if got := page.eval(`[document.title, document.images.length, document.scripts.length, /[\x1b\x9b\u202e]/.test(document.body.innerText)]`); got != "gitlatch report,0,2,false" {
		t.Errorf("got %s", got)
	}
	page.eval(`location.hash = "show=constructor&show=<img>&commit=x&of=x&from=1e99&to=x&page=-3&day=x&repo=<b>&event=x"`)
	page.await(`document.querySelector("#count").textContent === "No commit matches."`)
}

func TestReport_drawsOnlyAPageOfManyEvents(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	b.Write("repo/many.jsonl", sampleLines(100_000, 24*time.Hour))
	b.OK(`gitlatch report --all many.jsonl -o ../many.html`)
	page := newBrowser(t, b)
	page.open(b.Root + "/many.html")
	t.Logf("loaded in %s ms", page.eval(`performance.getEntriesByType("navigation")[0].duration`))
	all := summaryOf(t, b, "many.jsonl")
	if got := page.eval(`document.querySelector("#count").textContent.replace(",", "")`); got != fmt.Sprintf("1–50 of %d events", all.Events+len(all.Coverage.Gaps)) {
		t.Errorf("the list has %s", got)
	}
	oldest := strings.Fields(idsShown(t, b, "--all --until 2026-03-02T08:00:01Z many.jsonl"))[0]
	page.press("/" + oldest)
	page.shows("#count", "1–1 of 1 event")
	page.press(keyTab + keyEnter)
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
	testbed.Contains(t, b.OK("gitlatch report a.jsonl -o -").Stdout, `"oldest"`, `"omitted":{"plain":7,"counted":0}`)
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
