// Draws what the address says, and turns input into addresses.

const drawn = { scope: null, choice: null, events: [] };

// Only what has changed is drawn again, so that the focus stays where it was.
function draw() {
  const view = currentView();
  const [scope, choice] = [partOf(view, SCOPE), partOf(view, CHOICE)];
  if (scope !== drawn.scope) {
    drawn.events = inScope(view);
    const counts = census(drawn.events);
    for (const key of SCOPE) $("#" + key).value = view.get(key) ?? "";
    showAttention(drawn.events);
    showTiles(drawn.events, counts);
    showChart(drawn.events);
    showRules(counts);
    showHooks(drawn.events);
    showGroups("agent", agentName, counts);
    showGroups("repo", String, counts);
  }
  if (scope !== drawn.scope || choice !== drawn.choice) {
    $("#search").value = view.get("q") ?? "";
    showEvents(drawn.events, view);
  }
  Object.assign(drawn, { scope, choice });
  showTimeline(view.get("event"));
}

function go(address) {
  if (address !== (location.hash || "#")) history.pushState(null, "", address);
  draw();
}

function moveToList() {
  $("#events-title").focus({ preventScroll: true });
  $("#list").scrollIntoView();
}

onhashchange = draw;
document.onclick = (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
  if (!link.ariaHasPopup) moveToList();
};
for (const key of SCOPE) {
  $("#" + key).onchange = () => go(addressWith({ [key]: $("#" + key).value, page: "" }));
}
// A search looks through every event, whatever the list showed. One search is one step of history.
$("#search").oninput = () => {
  const address = listAddress({ q: $("#search").value });
  if (currentView().has("q")) history.replaceState(null, "", address);
  go(address);
};
$("#timeline").onclose = () => {
  if (!$("#timeline").open && currentView().has("event")) go(addressWith({ event: "" }));
};
$("#timeline").onclick = (event) => {
  if (event.target === $("#timeline")) $("#timeline").close();
};
$("#theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};
$("#events").onkeydown = (event) => {
  const sibling = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  const link = sibling && event.target.closest("li")[sibling]?.querySelector("a");
  if (!link) return;
  event.preventDefault();
  link.focus();
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target === $("#search")) return;
  event.preventDefault();
  $("#search").focus();
};

showHeading();
showScopeChoices();
showTerms();
draw();
if (drawn.choice && !$("#timeline").open) moveToList();
