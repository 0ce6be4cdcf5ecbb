// Attempts over time, in the reader's time zone.

const VERDICTS = ["refuse", "strip", "snapshot", "observe"];
const MINUTE = 60000;
const DAY = 24 * 60 * MINUTE;
const MOST_BARS = 32;

// edges returns where each bar begins, and where the last one ends.
function edges(first, last) {
  const minutes = [1, 5, 15, 60, 120].find((step) => last - first < step * MINUTE * MOST_BARS);
  const days = Math.max(1, Math.ceil((last - first) / DAY / MOST_BARS));
  const midnight = daysAfter(first, 0);
  const all = [minutes ? first - ((first - midnight) % (minutes * MINUTE)) : midnight];
  while (all.at(-1) <= last) all.push(minutes ? all.at(-1) + minutes * MINUTE : daysAfter(all.at(-1), days));
  return { all, daily: !minutes };
}

function showChart(events) {
  const attempts = events.filter((i) => hasTags(i, ["attempt"]));
  $("#chart").closest("section").hidden = attempts.length === 0;
  const { all, daily } = attempts.length ? edges(times[events[0]], times[events.at(-1)]) : { all: [] };
  const bars = all.slice(1).map((to, at) => ({ from: all[at], to, ...census(attempts.filter((i) => all[at] <= times[i] && times[i] < to)) }));
  const highest = Math.max(1, ...bars.map((bar) => bar.count()));
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(highest / 4)));
  const top = Math.ceil(highest / unit) * unit;
  $("#scale").replaceChildren(...[top, top / 2, 0].map((n) => el("span", "", number(n))));
  $("#bars").replaceChildren(...bars.map(({ from, to, count }) => {
    const present = VERDICTS.filter((verdict) => count("attempt:" + verdict));
    const parts = present.map((verdict) => {
      const part = el("span", verdict);
      part.style.height = (100 * count("attempt:" + verdict)) / top + "%";
      return part;
    });
    const bar = count() ? figure(count(), { show: "attempt", from, to }, "", ...parts) : el("span");
    bar.title = `${clock(from, 0, daily ? 10 : 16)}: ${plural(count(), "attempt")}`;
    return bar;
  }));
  const every = Math.ceil(bars.length / 8);
  const oneDay = all.at(-1) - all[0] <= DAY;
  $("#ticks").replaceChildren(...bars.map(({ from }, at) => {
    const label = daily ? clock(from, 5, 10) : clock(from, oneDay ? 11 : 5, 16);
    const fits = at % every === 0 && at + every / 2 <= bars.length;
    return el("span", at % (2 * every) ? "spare" : "", fits && label);
  }));
}
