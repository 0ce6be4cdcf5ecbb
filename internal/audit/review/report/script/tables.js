// The tables of rules, hooks, agents and repositories.

function cell(count, ...tags) {
  return el("td", "number", count ? figure(count, { show: tags }, "", number(count)) : el("span", "quiet", "0"));
}

const nameCell = (name, count, ...tags) => el("td", "name", figure(count, { show: tags }, "", name));

function showRules({ count }) {
  const rules = data.rules.map((id) => ({ id, fired: count("rule:" + id), answered: count("refuse:" + id) + count("strip:" + id) }));
  const fired = rules.filter((rule) => rule.fired).sort((a, b) => b.fired - a.fired);
  const most = Math.max(...rules.map((rule) => rule.answered));
  showSome($("#rules tbody"), fired, ({ id, fired }) => {
    const verdicts = ["refuse", "strip"].map((verdict) => cell(count(`${verdict}:${id}`), `${verdict}:${id}`));
    return el("tr", "", nameCell(id, fired, "rule:" + id), cell(fired, "rule:" + id), ...verdicts, followedCell(id, count, most));
  }, 12);
  const silent = rules.filter((rule) => !rule.fired).map((rule) => rule.id);
  $("#silent").textContent = silent.length ? "Never fired: " + silent.join(", ") : "";
}

// All the rules' bars have one scale. Their numbers stand below them, where they cannot widen a part.
function followedCell(id, count, most) {
  const others = [{ key: "snapshot", label: "snapshotted" }, { key: "observe", label: "observed" }];
  const bar = el("div", "split");
  const key = el("p", "key");
  for (const outcome of [...data.outcomes, ...others]) {
    const tag = `${outcome.key}:${id}`;
    const total = count(tag);
    if (!total) continue;
    key.append(figure(total, { show: tag }, hue(outcome.key), `${number(total)} ${outcome.label}`));
    if (others.includes(outcome)) continue;
    const part = figure(total, { show: tag }, hue(outcome.key));
    part.style.width = (100 * total) / most + "%";
    part.tabIndex = -1; // the key has the same link
    bar.append(part);
  }
  bar.ariaHidden = true;
  return el("td", "fill", bar.hasChildNodes() && bar, key);
}

function showHooks(events) {
  const timed = events.filter((i) => field("tags", i).includes("\nhooks:"));
  const groups = Map.groupBy(timed, (i) => `repo:${field("repo", i)}\nhooks:${valuesOf(i, "hooks")}`);
  const rows = [...groups].map(([tags, calls]) => {
    const durations = calls.map((i) => data.durations[i]).filter((time) => time >= 0).sort((a, b) => a - b);
    const killed = calls.filter((i) => hasTags(i, ["reason:killed"])).length;
    return { tags: tags.split("\n"), calls, killed, median: durations[durations.length >> 1], slowest: durations.at(-1) };
  });
  rows.sort((a, b) => b.killed - a.killed || b.median - a.median);
  const time = (milliseconds) => el("td", "number", milliseconds === undefined ? "–" : duration(milliseconds));
  showSome($("#hooks tbody"), rows, ({ tags, calls, killed, median, slowest }) =>
    el("tr", "", nameCell(`${field("repo", calls[0])} · ${valuesOf(calls[0], "hooks")}`, calls.length, ...tags),
      cell(calls.length, ...tags), cell(killed, ...tags, "reason:killed"), time(median), time(slowest)), 6);
}

function showGroups(kind, label, { count, values }) {
  const groups = values(kind).map((name) => ({ name, tag: `${kind}:${name}`, attempts: count(`${kind}:${name}`, "attempt") }));
  groups.sort((a, b) => b.attempts - a.attempts);
  showSome($(`#${kind}s tbody`), groups, ({ name, tag, attempts }) =>
    el("tr", "", nameCell(label(name), count(tag), tag), cell(count(tag), tag), cell(attempts, tag, "attempt"),
      cell(count(tag, "attempt:refuse"), tag, "attempt:refuse")), 6);
}
