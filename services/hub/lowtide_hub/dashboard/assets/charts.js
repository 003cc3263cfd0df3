// Scales, axes and small charts over time. Pictures are drawn at the size that they are shown at, so text stays sharp.

import { h } from "./dom.js";

const TICK_SECONDS = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800];
const DAY_MS = 86_400_000;
const [HEIGHT, LEFT, TOP, BOTTOM] = [150, 42, 8, 20];

export const scale = (from, to, low, high) => (value) => +(low + ((value - from) / (to - from || 1)) * (high - low)).toFixed(1);
export const through = (points) => points.map(([x, y], index) => `${index ? "L" : "M"}${x} ${y}`).join("");

/** Round times in UTC, at most `most` of them, with their labels. */
export function ticks(start, end, most) {
  const least = (end - start) / most;
  const step = 1000 * TICK_SECONDS.find((seconds) => 1000 * seconds >= least) || Math.ceil(least / DAY_MS) * DAY_MS;
  const found = [];
  for (let at = Math.ceil(start / step) * step; at <= end; at += step) {
    const date = new Date(at);
    const label = at % DAY_MS
      ? date.toISOString().slice(11, step < 60_000 ? 19 : 16)
      : date.toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
    found.push([at, label]);
  }
  return found;
}

/** The corners of each run of steps that no null breaks. */
function stretches(points, end) {
  const found = [];
  points.forEach(([at, level], index) => {
    if (level == null) return;
    if (points[index - 1]?.[1] == null) found.push([]);
    found.at(-1).push([at, level], [points[index + 1]?.[0] ?? end, level]);
  });
  return found;
}

/** Each series is raised by those after it. They have the same times, and the same gaps. */
const piled = (series) => series.map(({ points }, number) => points.map(([at, level], index) =>
  [at, level == null ? null : series.slice(number).reduce((sum, each) => sum + each.points[index][1], 0)]));

/**
 * Each of `series` is `{name, points: [[ms, value]]}`, drawn as steps, with a gap at a null. With `stacked` they are
 * filled, one on another. `marks` are `[value, label]` lines across it.
 */
export function chart({ title, value, series, start, end, low = 0, high, label, marks = [], stacked = false, width }) {
  const x = scale(start, end, LEFT, width - 4);
  const y = scale(low, high, HEIGHT - BOTTOM, TOP);
  const across = (level, kind) => h(`line.${kind}`, { x1: LEFT, x2: width, y1: y(level), y2: y(level) });

  function path(points, number) {
    const lines = stretches(points, end).map((corners) => corners.map(([at, level]) => [x(at), y(level)]));
    const d = lines.map((line) => through(line) + (stacked ? `V${y(low)}H${line[0][0]}Z` : "")).join("");
    return d && h(`path.${stacked ? "layer" : "curve"}.series-${number % 5}`, { d });
  }

  const levels = [low, (low + high) / 2, high];
  const times = ticks(start, end, width / 110).filter(([at]) => x(at) > LEFT + 24 && x(at) < width - 26);
  return h("figure.chart",
    h("figcaption", h("span", title), h("strong", value)),
    h("svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": `${title} over time` },
      levels.map((level) => [across(level, "grid"), h("text.end", { x: LEFT - 6, y: y(level) + 4 }, label(level))]),
      h("text.end", { x: LEFT - 6, y: HEIGHT - 2 }, "UTC"),
      times.map(([at, text]) => h("text.middle", { x: x(at), y: HEIGHT - 2 }, text)),
      (stacked ? piled(series) : series.map(({ points }) => points)).map(path),
      marks.map(([level, text]) => [across(level, "mark"), h("text.mark", { x: LEFT + 4, y: y(level) - 4 }, text)])),
    series.length > 1 && h("ul.legend", series.map(({ name }, number) => h("li", h(`i.series-${number % 5}`), name))));
}

/** The width of a chart that has this share of a wide page, and the whole of a narrow one. */
export const chartWidth = (pageWidth, share) => Math.floor((pageWidth > 760 ? (pageWidth + 16) * share - 8 : pageWidth) - 42);
