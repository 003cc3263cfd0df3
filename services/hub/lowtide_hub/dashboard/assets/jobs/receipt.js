// A job's receipt, with the lines from which it can be checked by hand.

import { h } from "../dom.js";
import { againstBaseline, count, emittedBy, energy, grams, lasting, moment, money, place, saving } from "../format.js";
import { card, note, table, tiles } from "../parts.js";

const NO_SOURCES = ["none", "unknown"];

export function drawReceipt(receipt) {
  const baseline = receipt.saved_g == null ? "Baseline, not counted" : "Baseline";
  const lines = [...receipt.runs.map((line) => ["Run", line]), ...receipt.baseline.map((line) => [baseline, line])];
  const isGuessed = receipt.saved_g != null && lines.some(([, line]) => line.filled || NO_SOURCES.includes(line.source));
  const isPriced = lines.some(([, line]) => line.site.prices);
  return [
    isGuessed && h("p.alert.mild", "Some of this carbon is unknown, and a high value stands in for it."),
    receipt.notes.map((text) => h("p.alert.mild", text)),
    figures(receipt, isPriced),
    card("Receipt",
      linesTable(lines, receipt, isPriced),
      receipt.moves.length > 0 && movesTable(receipt.moves, isPriced),
      note(receipt.energy_model)),
  ];
}

function figures(receipt, isPriced) {
  const watts = receipt.watts_assumed ? ", with assumed watts" : "";
  const prices = receipt.cost_basis === "forecast" ? ", on forecast prices" : "";
  return tiles(
    ["Avoided", saving(receipt), `on ${receipt.synthetic ? "synthetic" : receipt.basis} values`],
    ["Emitted", emittedBy(receipt), `${energy(receipt.energy_kwh)} of ${receipt.energy_basis} energy${watts}`],
    receipt.moves.length > 0 && ["Moves", grams(receipt.move_g), "taken off any saving"],
    ["Baseline", grams(receipt.baseline_co2_g), baselineOf(receipt)],
    isPriced && ["Cost", money(receipt.cost), againstBaseline(receipt.baseline_cost) + prices]);
}

function baselineOf({ saved_g, baseline, baseline_assumed }) {
  if (saved_g == null) return "nothing to compare it with";
  if (baseline.length > 1) return "assumed: the mean of its clusters";
  const { cluster } = baseline[0].site;
  if (baseline_assumed) return `assumed: on ${cluster}, the cleanest that could have started it`;
  return `run at once, at home on ${cluster}`;
}

function intensityOf({ intensity, source, filled }) {
  if (NO_SOURCES.includes(source)) return `unknown, taken as ${count(intensity)}`;
  return `${count(intensity)}${filled ? ", filled in" : ""}`;
}

const linesTable = (lines, { baseline_cost }, isPriced) =>
  table([
    ["Line", ([kind]) => kind],
    ["Cluster", ([, line]) => place(line.site.cluster, line.site.gpu_type), "word"],
    ["From", ([, line]) => moment(line.start)],
    ["For", ([, line]) => lasting(line), "number"],
    ["Watts", ([, line]) => count(line.watts), "number"],
    ["g/kWh", ([, line]) => intensityOf(line), "number"],
    ["Carbon", ([, line], grams) => grams(line.co2_g), "number"],
    ...(isPriced ? [["Cost", ([kind, line]) => money(kind === "Run" ? line.cost : baseline_cost), "number"]] : []),
    ["Source", ([, { source, kind }]) => [source, kind.signal, kind.scope].filter(Boolean).join(", ")],
  ], lines);

const movesTable = (moves, isPriced) =>
  table([
    ["Move", (move) => `${move.origin} to ${move.target}`, "text"],
    ["Data", (move) => `${count(move.data_gb)} GB`, "number"],
    ["Carbon", (move, grams) => (move.co2_g == null ? "not priced yet" : grams(move.co2_g)), "number"],
    ...(isPriced ? [["Egress", (move) => money(move.cost), "number"]] : []),
  ], moves);
