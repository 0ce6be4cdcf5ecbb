// The list of events.

const PAGE = 50;

// brief keeps both ends of a long command. The notes name what a rule found, and the timeline has all of it.
function brief(command) {
  const letters = [...command];
  return letters.length <= 200 ? command : `${letters.slice(0, 120).join("")} … ${letters.slice(-70).join("")}`;
}

function followedWord(i) {
  const outcome = term(data.outcomes, valuesOf(i, "followed")[0]);
  return outcome && el("span", "word " + hue(outcome.key), "then: " + outcome.label);
}

function commitWords({ state, id }) {
  const words = `${id.slice(0, 12)} ${term(data.states, state).label}`.trim();
  return el("span", "word " + (state === "unchecked" || state === "rejected_at_push" ? "refuse" : "plain"), words);
}

function drawRow({ i, commit }) {
  const commits = commit ? [commit] : commitsOf(i);
  const result = commits.length === 1 ? commitWords(commits[0]) : el("span", "quiet", field("outcome", i));
  return el("li", "", timelineLink(i, "row",
    el("time", "", clock(times[i])),
    el("span", "verdict", badge(field("verdict", i)), el("span", "", field("rules", i))),
    el("span", "where", el("span", "", field("agent", i)), el("span", "quiet", field("repo", i) || field("tree", i))),
    el("span", "call", el("code", "", brief(field("command", i))), el("span", "quiet", brief(linesOf("notes", i).join("; ")))),
    el("span", "result", result, followedWord(i))));
}

function describeTag(tag) {
  const [kind, ...rest] = tag.split(":");
  const value = rest.join(":");
  const label = (terms, key) => term(terms, key)?.label;
  if (label(data.outcomes, kind)) return `${value}, then ${label(data.outcomes, kind)}`;
  const words = {
    attempt: value ? `verdict ${value}` : "attempts",
    gap: "off the record",
    grant: "grants",
    agent: agentName(value),
    hooks: `${value} with hooks`,
    followed: `then ${label(data.outcomes, value)}`,
    reason: label(data.reasons, value),
  };
  return Object.hasOwn(words, kind) ? words[kind] : `${kind} ${value}`;
}

function describeChoice(view) {
  const run = runs.find(({ id }) => id === view.get("of"));
  const [from, to] = ["from", "to"].map((key) => new Date(Number(view.get(key) ?? NaN)));
  return [
    ...view.getAll("show").map(describeTag),
    view.has("commit") && `commits ${term(data.states, view.get("commit"))?.label}`,
    run && runName(run),
    from < to && `${clock(from, 0, 16)} to ${clock(to, 0, 16)}`,
  ].filter(Boolean);
}

function showEvents(events, view) {
  const rows = select(events, view);
  const pages = Math.max(1, Math.ceil(rows.length / PAGE));
  const page = Math.min(Math.max(1, parseInt(view.get("page")) || 1), pages);
  const first = (page - 1) * PAGE;
  const shown = rows.slice(first, first + PAGE);
  $("#events").replaceChildren(...shown.map(drawRow));
  const noun = view.has("commit") ? "commit" : "event";
  $("#count").textContent = shown.length ? `${number(first + 1)}–${number(first + shown.length)} of ${plural(rows.length, noun)}` : `No ${noun} matches.`;
  const choice = describeChoice(view);
  $("#choice").replaceChildren(...choice.map((words) => badge("granted", words)));
  $("#everything").hidden = choice.length === 0;
  $("#everything").href = listAddress({ q: view.get("q") });
  for (const [link, target] of [[$("#newer"), page - 1], [$("#older"), page + 1]]) {
    link.hidden = target < 1 || target > pages;
    link.href = addressWith({ page: target, event: "" });
  }
}
