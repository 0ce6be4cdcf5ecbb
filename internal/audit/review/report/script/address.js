// Every view has an address, after the #:
//   repo, agent, day                     narrow the whole page
//   show, commit, of, from, to, q, page  choose the rows of the list
//   event                                opens a timeline

const SCOPE = ["repo", "agent", "day"];
const CHOICE = ["show", "commit", "of", "from", "to", "q", "page"];

const currentView = () => new URLSearchParams(location.hash.slice(1));
const partOf = (view, keys) => String(new URLSearchParams([...view].filter(([key]) => keys.includes(key))));

// addressWith returns the present address with some keys set, or if they are empty, removed.
function addressWith(changes, view = currentView()) {
  for (const [key, values] of Object.entries(changes)) {
    view.delete(key);
    for (const value of [values].flat()) {
      if (value) view.append(key, value);
    }
  }
  return "#" + view;
}

const listAddress = (choice) => addressWith(choice, new URLSearchParams(partOf(currentView(), SCOPE)));

// figure returns a link to the rows that it counts.
function figure(count, choice, className, ...children) {
  const link = el("a", "figure " + className, ...children);
  link.href = listAddress(choice);
  link.dataset.count = count;
  return link;
}

// timelineLink keeps the list as it is when it is followed, not as it was when it was drawn.
function timelineLink(i, className, ...children) {
  const link = el("a", className, ...children);
  link.href = addressWith({ event: field("id", i) });
  link.onclick = () => { link.href = addressWith({ event: field("id", i) }); };
  link.ariaHasPopup = "dialog";
  return link;
}
