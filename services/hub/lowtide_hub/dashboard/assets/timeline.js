// The fleet's picture: a lane for each cluster, with its carbon as a landscape and its jobs laid over it.

import { scale, through, ticks } from "./charts.js";
import { h } from "./dom.js";
import { count, grams, moment, plural, saving } from "./format.js";
import { badge, meter, pageOf } from "./parts.js";

const [LANE, ROW, ROWS, LABEL_WIDTH, LETTER] = [144, 21, 5, 200, 6.4];
const STATES = ["running", "planned", "failed", "ended"];
const POWER = { watt_cpu: (value) => `${value} W a CPU`, watt_gpu: (value) => `${value} W a GPU`, pue: (value) => `PUE ${value}` };
const PRICED = { cpu_hour: "a CPU-hour", mem_gb_hour: "a GiB-hour", gpu_hour: "a GPU-hour", egress_gb: "a GB of egress" };
const RAMP = [[26, 178, 166], [126, 196, 120], [236, 196, 84], [226, 138, 72], [190, 82, 66]];

/** From sea green for the cleanest value in view, to rust for the dirtiest. */
function colour(share) {
  const place = Math.min(0.999, share) * (RAMP.length - 1);
  const [low, high] = RAMP.slice(Math.floor(place));
  return `rgb(${low.map((part, index) => Math.round(part + (high[index] - part) * (place % 1))).join(" ")})`;
}

export function timeline(fleet, pageWidth) {
  const width = Math.floor(pageWidth - 42 - (pageWidth > 760 ? LABEL_WIDTH : 0));
  const [start, now, end] = [fleet.start, fleet.now, fleet.end].map(Date.parse);
  const values = fleet.clusters.flatMap((cluster) => cluster.carbon?.values ?? []).filter((value) => value != null);
  const [cleanest, dirtiest] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const view = {
    width, now,
    isCut: fleet.has_more_jobs,
    x: scale(start, end, 0, width),
    y: scale(0, dirtiest || 1, LANE, 14),
    shade: (value) => colour((value - cleanest) / (dirtiest - cleanest || 1)),
    ticks: ticks(start, end, width / 100),
  };
  const hasRoom = (x) => Math.abs(x - view.x(now)) > 52 && x > 56 && x < width - 26;
  const labelled = view.ticks.filter(([at]) => hasRoom(view.x(at)));
  return h("div.timeline",
    h("div.lane", h("div"), h("svg.axis", { viewBox: `0 0 ${width} 22`, "aria-hidden": "true" },
      h("text", { y: 14 }, "UTC"),
      labelled.map(([at, text]) => h("text.middle", { x: view.x(at), y: 14 }, text)),
      h("rect.now-tag", { x: view.x(now) - 19, y: 1, width: 38, height: 18, rx: 9 }),
      h("text.middle.now-text", { x: view.x(now), y: 14 }, "now"))),
    fleet.clusters.map((cluster, number) => h("div.lane", { "data-key": cluster.name }, heading(cluster, now), lane(cluster, number, view))),
    h("ul.legend",
      ["Running", "Planned", "Ended", "Failed"].map((name) => h("li", h(`i.${name.toLowerCase()}`), name)),
      h("li", h("i.waited"), "Waiting since"),
      values.length > 0 && h("li", count(Math.round(cleanest)), h("i.ramp"), `${count(Math.round(dirtiest))} g/kWh; dashed is forecast`)));
}

function heading(cluster, now) {
  const { name, zone, status, message, cordoned, maintenance, intensity, marginal, carbon } = cluster;
  const { site, capacity, used, gpu_types } = cluster;
  const types = Object.entries(gpu_types);
  const guesses = site.assumed.filter((name) => name !== "watt_gpu" || capacity.gpu > types.reduce((sum, [, type]) => sum + type.count, 0));
  const use = (label, key) => capacity[key] > 0 && meter(label, used[key], capacity[key], `${count(used[key])} of ${count(capacity[key])}`);
  return h("div.place",
    h("h3", name, status === "unreachable" && h("span", { title: message }, badge(status))),
    cordoned && h("p", { title: "No job starts there" }, "Cordoned"),
    maintenance.slice(0, 2).map((each) => maintenanceWindow(each, now)),
    maintenance.length > 2 && h("p", `and ${plural(maintenance.length - 2, "later window")}`),
    h("p", h("strong", intensity == null ? "Unknown" : count(Math.round(intensity))), intensity != null && " g/kWh", h("span", { title: carbon?.note }, zone, marginal && ", marginal"),
      guesses.length > 0 && h("span", { title: guesses.map((name) => POWER[name](count(site[name]))).join(", ") }, guesses.join() === "pue" ? "PUE assumed" : "watts assumed"),
      site.has_meters && h("span", { title: "Its jobs' energy is read from its Prometheus" }, "metered"),
      site.prices && priceList(site.prices)),
    use("CPUs", "cpu"), use("GPUs", "gpu"), types.map(gpuType));
}

const maintenanceWindow = ({ start, end, reason }, now) =>
  h("p.maintenance",
    Date.parse(start) <= now ? "In maintenance until " : ["Maintenance from ", h("span", `${moment(start)} to `)],
    h("span", moment(end)),
    reason && h("span", reason));

function priceList(prices) {
  const listed = Object.entries(PRICED).filter(([name]) => prices[name] != null).map(([name, unit]) => `${prices[name]} ${unit}`);
  const all = prices.electricity ? ["pays for electricity", ...listed] : listed;
  return all.length > 0 && h("span", { title: all.join(", ") }, all[0]);
}

function gpuType([name, { count: all, available, watts, watts_assumed, price_hour }]) {
  const title = [`${count(watts)} W each${watts_assumed ? ", assumed" : ""}`, price_hour != null && `${count(price_hour)} an hour`].filter(Boolean).join("; ");
  return h("div", { title }, meter(name, all - available, all, `${count(all - available)} of ${count(all)}`));
}

function lane(cluster, number, view) {
  const { width, x, now } = view;
  const { placed, left } = inRows(cluster.jobs, view);
  const hidden = left + cluster.jobs_not_shown;
  return h("svg.land", { viewBox: `0 0 ${width} ${LANE}`, role: "group", "aria-label": `Carbon and jobs of ${cluster.name}` },
    view.ticks.map(([at]) => h("line.grid", { x1: x(at), x2: x(at), y2: LANE })),
    landscape(cluster.carbon ?? { values: [] }, `shade-${number}`, view),
    h("line.now", { x1: x(now), x2: x(now), y2: LANE }),
    placed.map(({ job, from, y }) => job.state === "planned" &&
      h("line.waited", { x1: Math.max(0, x(Date.parse(job.submitted_at))), x2: from, y1: y + 8.5, y2: y + 8.5 })),
    placed.map(bar),
    hidden > 0 && h("text.end.more", { x: width - 8, y: 14 }, `and ${view.isCut ? "at least " : ""}${plural(hidden, "more job")}`));
}

/** Time of which nothing is known stays bare, and says so. */
function landscape({ start, step_seconds, values }, id, view) {
  const { x, y, shade, width } = view;
  const at = (step) => x(Date.parse(start) + step * step_seconds * 1000);
  const stretches = [];
  values.forEach((value, step) => {
    if (value == null) return;
    if (values[step - 1] == null) stretches.push([[at(step), y(value)]]);
    stretches.at(-1).push([at(step + 0.5), y(value)]);
    if (values[step + 1] == null) stretches.at(-1).push([at(step + 1), y(value)]);
  });
  const edges = [0, ...stretches.flatMap((line) => [line[0][0], line.at(-1)[0]]), width].map((edge) => Math.min(width, Math.max(0, edge)));
  const gaps = edges.flatMap((from, index) => (index % 2 ? [] : [[from, edges[index + 1]]]));
  return [
    h("defs", h("linearGradient", { id, gradientUnits: "userSpaceOnUse", x1: 0, x2: width },
      values.map((value, step) => value != null && h("stop", { offset: (at(step + 0.5) / width).toFixed(4), "stop-color": shade(value) })))),
    stretches.flatMap((line) => aroundNow(line, x(view.now))).map(([kind, line]) => [
      h(`path.ground.${kind}`, { d: `${through(line)}V${LANE}H${line[0][0]}Z`, fill: `url(#${id})` }),
      h(`path.ridge.${kind}`, { d: through(line), stroke: `url(#${id})` }),
    ]),
    gaps.map(([from, to]) => to - from > 100 && h("text.middle.unknown", { x: (from + to) / 2, y: 30 }, "carbon unknown")),
  ];
}

function aroundNow(line, now) {
  const split = line.findIndex(([at]) => at > now);
  if (split <= 0) return [[split ? "past" : "forecast", line]];
  const [[x1, y1], [x2, y2]] = line.slice(split - 1, split + 1);
  const present = [now, scale(x1, x2, y1, y2)(now)];
  return [["past", [...line.slice(0, split), present]], ["forecast", [present, ...line.slice(split)]]];
}

/**
 * Each job takes the lowest row that is free, and those that run choose first. Names go inside or after their bars,
 * while there are few enough.
 */
function inRows(jobs, { x, width }) {
  const inTurn = jobs.toSorted((one, other) => STATES.indexOf(one.state) - STATES.indexOf(other.state));
  const attempt = (isNamed) => {
    const rows = Array.from({ length: ROWS }, () => []);
    const placed = [];
    for (const job of inTurn) {
      const from = Math.max(0, x(Date.parse(job.start)));
      const to = Math.max(from + 6, x(Date.parse(job.end)));
      const length = job.job_id.length * LETTER + 12;
      const name = length < Math.min(to, width) - from ? "inside" : isNamed(job) && to + length < width ? "after" : null;
      const until = to + (name === "after" ? length : 0) + 2;
      const row = rows.findIndex((taken) => taken.every(([start, end]) => end <= from || until <= start));
      if (row < 0) continue;
      rows[row].push([from, until]);
      placed.push({ job, from, to, name, y: LANE - (row + 1) * ROW - 2 });
    }
    return { placed, left: jobs.length - placed.length };
  };
  const tries = [() => true, (job) => ["planned", "running"].includes(job.state), () => false].map(attempt);
  return tries.find(({ left }) => !left) ?? tries.at(-1);
}

function bar({ job, from, to, name, y }) {
  const saved = job.saved_g == null ? "" : `, saved ${saving(job)}`;
  const carbon = ["ended", "failed"].includes(job.state) ? `${grams(job.co2_g)}${saved}` : `about ${grams(job.co2_g)}`;
  const said = [`${job.job_id}: ${job.state}, ${plural(job.cpu, "CPU")} from ${moment(job.start)}; ${carbon}.`, ...job.notes].join(" ");
  return h(`svg:a.job.${job.state}`, { href: pageOf("jobs", job.job_id, job.team), "aria-label": said, "data-key": `${job.team}/${job.job_id}` },
    h("title", said),
    h("rect", { x: from, y, width: to - from, height: 17, rx: 4 }),
    name && h(`text.${name}`, { x: (name === "inside" ? from : to) + 6, y: y + 12.5 }, job.job_id));
}
