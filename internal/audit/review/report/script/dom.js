// Elements, numbers and times.

const $ = (selector) => document.querySelector(selector);

// Every text goes in through append, and so stays text. Empty children are left out.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const number = (n) => n.toLocaleString("en");
const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

// Only known words become class names.
const HUES = new Set(["refuse", "strip", "snapshot", "observe", "granted", "gap", "complied", "another_way", "repeated"]);
const hue = (word) => (HUES.has(word) ? word : "plain");
const badge = (word, label = word) => el("span", "badge " + hue(word), label);

// clock returns a local time as "2006-01-02 15:04:05", or a part of that.
function clock(time, from = 0, to = 19) {
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().replace("T", " ").slice(from, to);
}

function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${milliseconds} ms`;
  if (milliseconds < 10000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

// showSome draws the first items of a list, and a button that says how many more there are.
function showSome(list, items, draw, most) {
  const button = list.closest("section").querySelector(".more");
  list.replaceChildren(...items.slice(0, most).map(draw));
  button.hidden = items.length <= most;
  button.textContent = `Show more (${number(items.length - most)} left)`;
  button.onclick = () => {
    showSome(list, items, draw, most + 50);
    list.children[most].querySelector("a")?.focus();
  };
}
