import { get } from "../api.js";
import { chart, chartWidth } from "../charts.js";
import { h } from "../dom.js";
import { count, figure, moment, NOTHING, percent, plural } from "../format.js";
import { labelled } from "../listing.js";
import { badge, card, choice, empty, note } from "../parts.js";

const SPANS = [["1440", "Past day"], ["10", "Past 10 minutes"], ["60", "Past hour"], ["10080", "Past week"]];
const ADVICE = ["Label a Service, and add a TrafficSchedule beside it.", "kubectl label service NAME carbonrouter/enabled=true"];

export function traffic({ refresh }) {
  const span = labelled("Time shown", choice("span", SPANS));
  span.oninput = refresh;
  return {
    title: "Traffic",
    tools: h("div.tools", span),
    load: () => get(["traffic"], { minutes: span.value }),
    render: ({ services }, width) => services.length
      ? services.map((service) => draw(service, chartWidth(width, 1 / 2)))
      : empty("No routed service yet", ...ADVICE),
  };
}

function draw(service, width) {
  const { name, policy, warnings, history } = service;
  const last = history.at(-1);
  return card([name, badge(policy, "running")],
    note(served(service)),
    warnings.map((warning) => h("p.alert.mild", warning)),
    last?.until && h("p.alert.mild", `No schedule has been made since ${moment(last.at)}.`),
    last ? h("div.charts", charts(service, width)) : note("It has no schedule in this period."),
    history.some((point) => point.until) && note("The charts are bare where the decision engine made no schedule."));
}

function served({ requests, mean_precision, counted_since }) {
  if (!requests) return "No request was served in this period.";
  const since = counted_since ? `since ${moment(counted_since)}` : "in this period";
  return `${plural(requests, "request")} served ${since}, at a mean precision of ${figure(mean_precision)}.`;
}

function charts({ target_precision, credit_min, credit_max, history }, width) {
  const last = history.at(-1);
  const over = (pick) => history.flatMap((point) =>
    [[Date.parse(point.at), pick(point)], ...(point.until ? [[Date.parse(point.until), null]] : [])]);
  const now = (text) => (last.until ? NOTHING : text);
  const frame = { start: Date.parse(history[0].at), end: Math.max(Date.now(), Date.parse(last.at)), width };
  const shares = { ...frame, label: percent, high: 1 };
  const flavours = [...new Set(history.flatMap((point) => Object.keys(point.weights)))].sort((a, b) => b - a);
  const weight = (point, flavour) => point.weights[flavour] ?? 0;
  const balances = history.map((point) => point.balance);
  return [
    chart({
      ...shares,
      title: "Weights",
      value: now(flavours.map((each) => weight(last, each)).join(" / ")),
      series: flavours.map((each) => ({ name: `precision-${each}`, points: over((point) => weight(point, each) / 100) })),
      stacked: true,
    }),
    chart({
      ...frame,
      title: "Grid",
      value: now(last.intensity == null ? "Unknown" : `${count(Math.round(last.intensity))} g/kWh`),
      series: [{ points: over((point) => point.intensity) }],
      label: count,
      high: Math.ceil(Math.max(1, ...history.map((point) => point.intensity)) / 100) * 100,
    }),
    chart({
      ...shares,
      title: "Expected precision",
      value: now(percent(last.precision)),
      series: [{ points: over((point) => point.precision) }],
      marks: [[target_precision, "promised mean"]],
    }),
    chart({
      ...frame,
      title: "Ledger",
      value: now(count(last.balance)),
      series: [{ points: over((point) => point.balance) }],
      marks: [[credit_min, "floor"]],
      label: (level) => count(Number(level.toFixed(2))),
      low: Math.min(credit_min, ...balances),
      high: Math.max(credit_max, ...balances),
    }),
    chart({
      ...shares,
      title: "Replicas allowed by the throttle",
      value: now(percent(last.throttle)),
      series: [{ points: over((point) => point.throttle) }],
    }),
  ];
}
