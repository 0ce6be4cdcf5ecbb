"use strict";

const $ = (selector) => document.querySelector(selector);
const { summary, chart, omitted, texts, times, events } = JSON.parse($("#data").textContent);

const VERDICTS = ["refuse", "strip", "snapshot", "observe"];
const OUTCOMES = ["complied", "another_way", "repeated", "granted", "stopped"];
const PAGE = 50;

// Every text goes in through append, and so stays text.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function link(label, act) {
  const button = el("button", "link", label);
  if (act) button.onclick = act;
  return button;
}

const field = (column, i) => texts[events[column][i]];
const number = (n) => n.toLocaleString("en");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const share = (part, whole) => (whole ? Math.floor((100 * part) / whole) + "%" : "–");
const words = (key) => key.replace("_", " ");
const lastPart = (path) => path.slice(path.lastIndexOf("/") + 1);
const cell = (n) => el("td", "number", number(n));

// Only known words become class names.
const HUES = new Set([...VERDICTS, ...OUTCOMES.map(words), "pass"]);
const hue = (word) => (HUES.has(word) ? word.replace(" ", "-") : "");
const tag = (word) => el("span", "tag " + hue(word), word);
const outcome = (i) => el("span", "word " + hue(field("outcome", i)), field("outcome", i));

// clock returns a local time as "2006-01-02 15:04:05", or a part of that.
function clock(time, from = 0, to = 19) {
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().replace("T", " ").slice(from, to);
}

function showHeadline() {
  const { followed, refuse, coverage } = summary;
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  $("#span").textContent = summary.events
    ? `gitlatch · ${count(summary.events, "event")} from ${clock(summary.first, 0, 16)} to ${clock(summary.last, 0, 16)} (${zone})`
    : "gitlatch · no calls on record";
  const figure = (label, value, note, colour = "") =>
    el("div", "card", el("dt", "", label), el("dd", "value " + colour, value), el("dd", "quiet", note));
  const gaps = coverage?.gaps.length;
  $("#figures").append(
    figure("Attempts", number(summary.fired), "calls that a rule fired on"),
    figure("Refused", number(refuse), `and ${number(summary.strip)} stripped`),
    figure("Complied", share(followed.complied, refuse), `after ${number(followed.complied)} of the refusals`, refuse ? "complied" : ""),
    figure("Tried another way", number(followed.another_way), `and ${number(followed.repeated)} tried again`, followed.another_way ? "another-way" : ""),
    figure("Granted", number(summary.grants), "exceptions by a person"),
    coverage
      ? figure("Off the record", number(gaps), `of ${number(coverage.checked)} in the reflog`, gaps ? "another-way" : "")
      : figure("Off the record", "–", "not checked"),
  );
  const warnings = [
    summary.damaged_lines && `Skipped ${count(summary.damaged_lines, "damaged line")}.`,
    summary.unreadable && `Could not read ${count(summary.unreadable.length, "file")} in full.`,
    omitted && `The table leaves out ${count(omitted, "event")}, the oldest passes first. The figures count them.`,
  ].filter(Boolean);
  $("#warning").textContent = warnings.join(" ");
  $("#warning").hidden = warnings.length === 0;
}

function showKey(selector, keys) {
  $(selector).append(...keys.map((key) => el("span", hue(words(key)), words(key))));
}

function showChart() {
  const { start, step, bars } = chart;
  const highest = Math.max(...bars.map((bar) => bar.fired));
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(highest / 4)));
  const top = Math.max(2, Math.ceil(highest / unit) * unit);
  const hours = (step * bars.length) / 3600000;
  const every = Math.ceil(bars.length / 8);
  showKey("#chart-key", VERDICTS);
  $("#scale").append(...[top, top / 2, 0].map((n) => el("span", "", number(n))));
  $("#chart").ariaLabel = `Bar chart of ${count(summary.fired, "attempt")}, at most ${highest} in ${step / 60000} minutes`;
  bars.forEach((bar, i) => {
    const time = start + i * step;
    const present = VERDICTS.filter((verdict) => bar[verdict]);
    const stack = el("div", "", ...present.map((verdict) => {
      const part = el("span", verdict);
      part.style.height = (100 * bar[verdict]) / top + "%";
      return part;
    }));
    stack.title = [clock(time, 0, 16), ...present.map((verdict) => `${verdict}: ${number(bar[verdict])}`)].join("\n");
    $("#bars").append(stack);
    const labelled = summary.events && i % every === 0 && i + every / 2 <= bars.length;
    const label = hours <= 24 ? clock(time, 11, 16) : step < 86400000 ? clock(time, 5, 16) : clock(time, 0, 10);
    $("#ticks").append(el("span", i % (4 * every) ? "spare" : "", labelled ? label : ""));
  });
}

function showRules() {
  showKey("#rules-key", OUTCOMES);
  for (const rule of summary.rules.filter((rule) => rule.fired).slice(0, 25)) {
    const present = OUTCOMES.filter((key) => rule.followed[key]);
    const split = el("div", "split", ...present.map((key) => {
      const part = el("span", hue(words(key)), number(rule.followed[key]));
      part.style.flexGrow = rule.followed[key];
      return part;
    }));
    split.role = "img";
    split.title = split.ariaLabel = present.map((key) => `${words(key)}: ${rule.followed[key]}`).join(", ");
    const instead = VERDICTS.filter((verdict) => rule[verdict]).map((verdict) => `${verdict}: ${number(rule[verdict])}`);
    $("#rules tbody").append(el("tr", "", el("td", "", link(rule.id, () => searchFor(rule.id))), cell(rule.fired), cell(rule.refuse),
      rule.refuse ? el("td", "", split) : el("td", "quiet", instead.join(", "))));
  }
  const silent = summary.rules.filter((rule) => !rule.fired).map((rule) => rule.id);
  if (silent.length) $("#silent").textContent = "Never fired: " + silent.join(", ");
}

function showAgents() {
  for (const agent of summary.agents.slice(0, 12)) {
    const name = agent.name === "none" ? el("span", "quiet", "people and scripts") : link(agent.name, () => searchFor(agent.name));
    $("#agents tbody").append(el("tr", "", el("td", "", name), cell(agent.events), cell(agent.fired), cell(agent.refuse)));
  }
}

function showGaps() {
  const gaps = summary.coverage?.gaps ?? [];
  const newest = gaps.slice(-200).reverse();
  $("#gaps").hidden = gaps.length === 0;
  $("#coverage").textContent = !summary.coverage ? "No repository was at hand. Name one with --repo."
    : gaps.length > newest.length ? `The newest ${newest.length} reflog entries that no logged call accounts for.`
    : gaps.length ? "In the reflog, but no logged call accounts for it."
    : "A logged call accounts for every commit and branch switch.";
  $("#gaps").append(...newest.map((gap) => el("li", "", el("code", "", gap.subject),
    el("p", "quiet", `${clock(gap.time)} · ${lastPart(gap.repo)} · ${gap.commit.slice(0, 12)}`))));
}

const isAttempt = (i) => field("verdict", i) !== "pass" && field("outcome", i) !== "seen twice";

let matches = []; // newest first
let firstShown = 0;
let lowered;

// Each word is looked for once in each distinct text, not once in each event.
function search() {
  const verdict = $("#verdict").value;
  const columns = Object.values(events);
  const hits = $("#search").value.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    lowered ??= texts.map((text) => text.toLowerCase());
    return lowered.map((text) => text.includes(word));
  });
  matches = [];
  for (let i = times.length - 1; i >= 0; i--) {
    const wanted = verdict === "fired" ? isAttempt(i) : !verdict || field("verdict", i) === verdict;
    if (wanted && hits.every((hit) => columns.some((column) => hit[column[i]]))) matches.push(i);
  }
  showEvents(0);
}

function searchFor(text) {
  $("#search").value = text;
  $("#verdict").value = "fired";
  $("#search").focus();
  search();
}

function showEvents(first) {
  if (first < 0 || (first > 0 && first >= matches.length)) return;
  firstShown = first;
  const shown = matches.slice(first, first + PAGE);
  $("#events tbody").replaceChildren(...shown.map((i) => {
    const open = link(clock(times[i]));
    open.ariaHasPopup = "dialog";
    const row = el("tr", "", ...[open, tag(field("verdict", i)), field("rules", i), field("agent", i), lastPart(field("repo", i)),
      el("code", "", field("command", i)), outcome(i)].map((content) => el("td", "", content)));
    row.onclick = () => { open.focus(); showTimeline(i); };
    return row;
  }));
  $("#count").textContent = shown.length
    ? `${number(first + 1)}–${number(first + shown.length)} of ${count(matches.length, "event")}. Open one for its agent's timeline.`
    : $("#verdict").value && times.length ? "No event matches. Choose \"all events\" to search the rest." : "No event matches.";
  $("#newer").ariaDisabled = first === 0;
  $("#older").ariaDisabled = first + PAGE >= matches.length;
}

// An event without a session goes by its repository.
function sameRun(a, b) {
  const same = (column) => events[column][a] === events[column][b];
  return same("agent") && same("who") && (events.session[a] && events.session[b] ? same("session") : same("repo"));
}

function step(i) {
  const where = [field("id", i), field("source", i), field("repo", i), field("branch", i)].filter(Boolean).join(" · ");
  const item = el("li", hue(field("verdict", i)),
    el("p", "", el("time", "", clock(times[i])), tag(field("verdict", i)), el("b", "", field("rules", i)), outcome(i)),
    el("code", "", field("command", i)), el("p", "", field("notes", i)), el("p", "quiet", where));
  item.tabIndex = -1;
  return item;
}

function showTimeline(chosen) {
  const run = [...times.keys()].filter((i) => sameRun(chosen, i));
  let from = run.indexOf(chosen);
  let to = from + 1;
  const current = step(chosen);
  // grow adds steps at one end, and moves there: its button may be about to go.
  const grow = (before, after) => {
    const earlier = run.slice(Math.max(0, from - before), from).map(step);
    const later = run.slice(to, to + after).map(step);
    $("#steps").prepend(...earlier);
    $("#steps").append(...later);
    from -= earlier.length;
    to += later.length;
    $("#earlier").hidden = from === 0;
    $("#later").hidden = to === run.length;
    (earlier.at(-1) ?? later[0])?.focus();
  };
  current.ariaCurrent = "step";
  $("#steps").replaceChildren(current);
  $("#run-title").textContent = `Timeline of ${field("agent", chosen) || "people and scripts"}`;
  $("#run-about").textContent = [field("session", chosen) && "session " + field("session", chosen), field("who", chosen), count(run.length, "event")]
    .filter(Boolean).join(" · ");
  $("#earlier").onclick = () => grow(PAGE, 0);
  $("#later").onclick = () => grow(0, PAGE);
  grow(PAGE, PAGE);
  $("#timeline").showModal();
  current.focus();
  current.scrollIntoView({ block: "center" });
}

$("#search").oninput = $("#verdict").onchange = search;
$("#newer").onclick = () => showEvents(firstShown - PAGE);
$("#older").onclick = () => showEvents(firstShown + PAGE);
$("#timeline").onclick = (event) => event.target === $("#timeline") && $("#timeline").close();
$("#theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};
$("#events").onkeydown = (event) => {
  const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  const button = sibling && event.target.closest("tr")[sibling]?.querySelector("button");
  if (button) { event.preventDefault(); button.focus(); }
};
document.onkeydown = (event) => {
  if (event.key === "/" && event.target !== $("#search")) { event.preventDefault(); $("#search").focus(); }
};

if (summary.fired + summary.grants === 0) $("#verdict").value = "";
showHeadline();
showChart();
showRules();
showAgents();
showGaps();
search();
