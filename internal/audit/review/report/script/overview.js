// The top of the page: what it covers, the runs that need a look, and the tiles.

function showHeading() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  $("#span").textContent = times.length
    ? `gitlatch · ${plural(times.length, "event")} from ${clock(times[0], 0, 16)} to ${clock(times.at(-1), 0, 16)} (${zone})`
    : "gitlatch · no calls on record";
  const { plain, counted } = data.omitted;
  const notices = [
    data.options && `This page holds only a part of the log: ${data.options}.`,
    data.damaged && `Skipped ${plural(data.damaged, "damaged line")}.`,
    data.unreadable && `Could not read ${plural(data.unreadable, "file")} in full.`,
    plain && `It leaves out the oldest ${plural(plain, "uneventful call")}.`,
    counted && `It leaves out the oldest ${plural(counted, "other event")}, in its figures too: choose fewer with --since or --repo.`,
  ].filter(Boolean);
  $("#notice").textContent = notices.join(" ");
  $("#notice").hidden = notices.length === 0;
}

function showScopeChoices() {
  const { values } = census(everyEvent);
  const days = [];
  let nextDay = 0;
  for (const time of times) {
    if (time < nextDay) continue;
    days.unshift(clock(time, 0, 10));
    nextDay = daysAfter(time, 1);
  }
  for (const [key, choices] of Object.entries({ repo: values("repo"), agent: values("agent"), day: days })) {
    $("#" + key).append(...choices.map((choice) => new Option(key === "agent" ? agentName(choice) : choice, choice)));
  }
}

const agentName = (name) => (name === "none" ? "people and scripts" : name);

function runName({ outside, agent, session, who }) {
  if (outside) return "Outside the shim";
  return agent ? `${agent} ${session?.slice(0, 13) ?? ""}`.trim() : who || "A person or a script";
}

function showAttention(events) {
  const marked = events.filter((i) => field("tags", i).includes("\nreason:"));
  const byRun = [...Map.groupBy(marked, (i) => data.runOf[i])].sort(([a], [b]) => a - b);
  $("#calm").hidden = byRun.length > 0;
  $("#attention-count").textContent = byRun.length ? `${plural(byRun.length, "run")}, the worst first` : "";
  showSome($("#runs"), byRun, drawRun, 5);
}

function drawRun([place, events]) {
  const run = runs[place];
  const reasons = data.reasons
    .map((reason) => ({ ...reason, events: events.filter((i) => hasTags(i, ["reason:" + reason.key])) }))
    .filter((reason) => reason.events.length);
  const worst = reasons[0].events[0];
  const links = reasons.map(({ key, label, meaning, events }) => {
    const link = figure(events.length, { show: "reason:" + key, of: run.id }, "badge " + reasonHue(key), `${label} · ${events.length}`);
    link.title = meaning;
    return link;
  });
  const about = [field("repo", worst), run.who, clock(times[worst], 0, 16)].filter(Boolean).join(" · ");
  return el("li", reasonHue(reasons[0].key),
    el("div", "", timelineLink(worst, "name", runName(run)), el("p", "quiet", about)),
    el("div", "", el("p", "badges", ...links), el("code", "quiet", brief(field("command", worst)))));
}

function reasonHue(key) {
  if (key === "got_grant") return "granted";
  const rank = (wanted) => data.reasons.indexOf(term(data.reasons, wanted));
  return rank(key) <= rank("off_record") ? "refuse" : "strip";
}

function tile(label, count, choice, note, colour) {
  return figure(count, choice, "card tile " + (count ? colour : ""), el("b", "", label), el("span", "value", number(count)), el("span", "quiet", note));
}

function showTiles(events, { count }) {
  const tagged = (label, tag, note, colour = "") => tile(label, count(tag), { show: tag }, note, colour);
  const commits = Map.groupBy(events.filter((i) => field("commits", i)).flatMap(commitsOf), ({ state }) => state);
  const gaps = tagged("Off the record", "gap", data.reflogs ? `by the log and ${plural(data.reflogs, "reflog")}` : "by the log alone", "gap");
  if (!data.reflogs && !commits.size && !count("gap")) {
    gaps.querySelector(".value").textContent = "–";
    gaps.querySelector(".quiet").textContent = "nothing was checked";
  }
  $("#figures").replaceChildren(
    tagged("Attempts", "attempt", "a rule fired on these"),
    tagged("Refused", "attempt:refuse", "git did not go on"),
    tagged("Stripped", "attempt:strip", "ran without the switch"),
    tagged("Complied", "followed:complied", "checked work followed", "complied"),
    tagged("Another way", "followed:another_way", "tried after a refusal", "another_way"),
    tagged("Grants", "grant", "exceptions by a person", "granted"),
    gaps,
  );
  const always = ["checked_at_commit", "checked_at_push", "rejected", "let_past_by_person"];
  const colours = { rejected_at_push: "refuse", unchecked: "strip", let_past_by_policy: "strip" };
  $("#commits").replaceChildren(...data.states.filter(({ key }) => commits.has(key) || always.includes(key)).map(({ key, label, meaning }) => {
    const total = commits.get(key)?.length ?? 0;
    const link = figure(total, { commit: key }, colours[key] ?? "", el("span", "value", number(total)), el("span", "quiet", label));
    link.title = meaning;
    return link;
  }));
}

function showTerms() {
  for (const [list, terms] of [["#outcome-terms", data.outcomes], ["#state-terms", data.states], ["#reason-terms", data.reasons]]) {
    $(list).append(...terms.flatMap(({ label, meaning }) => [el("dt", "", label), el("dd", "", meaning)]));
  }
}
