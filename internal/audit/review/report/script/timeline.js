// A run's timeline, around one of its events.

const GAP_REACH = 10 * MINUTE;

// The gaps in a run's work trees are shown with it, though anyone may have made them.
// The gaps themselves are shown among all the calls of their work tree.
function timelineOf(place) {
  const own = everyEvent.filter((i) => data.runOf[i] === place);
  const trees = new Set(own.map((i) => field("tree", i)));
  if (runs[place].outside) return everyEvent.filter((i) => trees.has(field("tree", i)));
  const meanwhile = (i) => times[own[0]] - 1000 <= times[i] && times[i] <= times[own.at(-1)] + GAP_REACH;
  const isNearGap = (i) => field("verdict", i) === "gap" && meanwhile(i) && trees.has(field("tree", i));
  return everyEvent.filter((i) => data.runOf[i] === place || isNearGap(i));
}

function drawStep(i) {
  const verdict = field("verdict", i);
  const run = runs[data.runOf[i]];
  const about = ["event " + field("id", i), !run.outside && runName(run), field("where", i), field("tree", i)].filter(Boolean).join(" · ");
  const item = el("li", hue(verdict),
    el("p", "badges", el("time", "", clock(times[i])), badge(verdict), el("b", "", field("rules", i)), field("outcome", i),
      ...commitsOf(i).slice(0, 3).map(commitWords), followedWord(i)),
    el("code", "", field("command", i)),
    ...linesOf("notes", i).map((note) => el("p", "", note)),
    verdict === "gap" && el("p", "", "The log does not say who made this."),
    ...[...linesOf("details", i), about].map((line) => el("p", "quiet", line)));
  item.tabIndex = -1;
  return item;
}

function showTimeline(id) {
  const chosen = id === null ? -1 : everyEvent.findIndex((i) => field("id", i) === id);
  if (chosen < 0) {
    $("#timeline").close();
    return;
  }
  const run = runs[data.runOf[chosen]];
  const steps = timelineOf(data.runOf[chosen]);
  let from = steps.indexOf(chosen);
  let to = from + 1;
  // grow adds steps at one end, and moves there: its button may be about to go.
  const grow = (before, after) => {
    const earlier = steps.slice(Math.max(0, from - before), from).map(drawStep);
    const later = steps.slice(to, to + after).map(drawStep);
    $("#steps").prepend(...earlier);
    $("#steps").append(...later);
    from -= earlier.length;
    to += later.length;
    $("#earlier").hidden = from === 0;
    $("#later").hidden = to === steps.length;
    (earlier.at(-1) ?? later[0])?.focus();
  };
  const current = drawStep(chosen);
  current.ariaCurrent = "step";
  $("#steps").replaceChildren(current);
  $("#run-title").textContent = runName(run);
  $("#run-about").textContent = [run.session && "session " + run.session, run.who, plural(steps.length, "event")].filter(Boolean).join(" · ");
  $("#earlier").onclick = () => grow(PAGE, 0);
  $("#later").onclick = () => grow(0, PAGE);
  grow(PAGE, PAGE);
  if (!$("#timeline").open) $("#timeline").showModal();
  current.focus();
  current.scrollIntoView({ block: "center" });
}
