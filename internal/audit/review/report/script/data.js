// The events, and what a view selects of them. An event is its place in the columns.

const data = JSON.parse($("#data").textContent);
const { times, runs } = data;
const everyEvent = [...times.keys()];

const field = (column, i) => data.texts[data.events[column][i]];
const linesOf = (column, i) => field(column, i).split("\n").filter(Boolean);
const term = (terms, key) => terms.find((candidate) => candidate.key === key);

// Events share a few sets of tags, such as "attempt:refuse" and "rule:skip-flag".
const tagSets = [];
const tagsOf = (i) => (tagSets[data.events.tags[i]] ??= new Set(linesOf("tags", i)));
const hasTags = (i, tags) => tags.every((tag) => tagsOf(i).has(tag));
const valuesOf = (i, kind) => [...tagsOf(i)].filter((tag) => tag.startsWith(kind + ":")).map((tag) => tag.slice(kind.length + 1));

function commitsOf(i) {
  return linesOf("commits", i).map((line) => {
    const [state, id] = line.split(" ");
    return { state, id };
  });
}

// A local day is not always 24 hours long.
function daysAfter(time, days) {
  const date = new Date(time);
  return +new Date(date.getFullYear(), date.getMonth(), date.getDate() + days);
}

// inScope returns the events of the repository, agent and day that the whole page is narrowed to.
function inScope(view) {
  const tags = ["repo", "agent"].filter((kind) => view.has(kind)).map((kind) => `${kind}:${view.get(kind)}`);
  const from = view.has("day") ? +new Date(view.get("day") + "T00:00") : -Infinity;
  const to = view.has("day") ? daysAfter(from, 1) : Infinity;
  return everyEvent.filter((i) => from <= times[i] && times[i] < to && hasTags(i, tags));
}

// census counts events by their tags, reading each set of tags once.
function census(events) {
  const groups = [...Map.groupBy(events, (i) => data.events.tags[i]).values()];
  const count = (...tags) => groups.reduce((sum, group) => sum + (hasTags(group[0], tags) ? group.length : 0), 0);
  const values = (kind) => [...new Set(groups.flatMap((group) => valuesOf(group[0], kind)))].filter(Boolean).sort();
  return { count, values };
}

let lowered;

// searcher looks for each word once in each distinct text, not once in each event.
function searcher(query) {
  const pasted = query.match(/\bevent:? ([0-9a-z]{12})\b/); // as a refusal prints it
  const words = pasted ? [pasted[1]] : query.toLowerCase().split(/\s+/).map((word) => word.replace(/^[("']+|[)"',.]+$/g, ""));
  const { tags, ...searched } = data.events;
  const columns = Object.values(searched);
  const tests = words.filter(Boolean).map((word) => {
    lowered ??= data.texts.map((text) => text.toLowerCase());
    const hits = lowered.map((text) => text.includes(word));
    const isTime = /^\d+[-:][\d:-]*$/.test(word);
    return (i) => columns.some((column) => hits[column[i]]) || (isTime && clock(times[i]).includes(word));
  });
  return (i) => tests.every((test) => test(i));
}

// select returns the rows of the list, newest first: events, or for a commit's state, commits.
function select(events, view) {
  const tags = view.getAll("show");
  const matches = searcher(view.get("q") ?? "");
  const from = Number(view.get("from") ?? -Infinity);
  const to = Number(view.get("to") ?? Infinity);
  const inRun = (i) => !view.has("of") || runs[data.runOf[i]].id === view.get("of");
  const chosen = events.filter((i) => from <= times[i] && times[i] < to && hasTags(i, tags) && inRun(i) && matches(i)).reverse();
  if (!view.has("commit")) return chosen.map((i) => ({ i }));
  return chosen.flatMap((i) => commitsOf(i).filter(({ state }) => state === view.get("commit")).map((commit) => ({ i, commit })));
}
