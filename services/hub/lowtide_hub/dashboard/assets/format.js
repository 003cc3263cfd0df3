// Figures and times, for people. Times are in UTC and say so, as they do in reports and on the command line.

export const NOTHING = "–";

const written = (value, options) => (value + 0).toLocaleString("en", options);
/** Drops what is only an error of floating point, such as a saving of 1e-15 g. */
const cleaned = (value) => Number(value.toFixed(9));
const atLeast = (digits, decimals) =>
  ({ maximumSignificantDigits: digits, maximumFractionDigits: decimals, roundingPriority: "morePrecision" });

export const count = (value) => written(cleaned(value), atLeast(3, 2));
export const figure = (value) => written(value, atLeast(3, 0));
export const percent = (share) => `${Math.round(share * 100) || 0}%`;
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

const MASSES = [[1e6, "t"], [1e3, "kg"], [1, "g"], [1e-3, "mg"]];
const ENERGIES = [[1e3, "MWh"], [1, "kWh"], [1e-3, "Wh"]];

const unitFor = (value, units) => units.find(([size]) => Math.abs(value || 1) >= size) ?? units.at(-1);
const inUnit = (value, [size, unit]) => (value == null ? NOTHING : `${figure(value / size)} ${unit}`);
export const grams = (value) => gramsLike([value])(value);
export const energy = (kwh) => inUnit(kwh, unitFor(kwh, ENERGIES));

/** A `grams` that writes all of `values` in one unit: that of the largest, or down to g for the sake of small ones. */
export function gramsLike(values) {
  const sizes = values.map((value) => Math.abs(cleaned(value ?? 0))).filter(Boolean);
  const unit = unitFor(Math.min(Math.max(0, ...sizes), Math.max(1, 1000 * Math.min(...sizes))), MASSES);
  return (value) => inUnit(value && cleaned(value), unit);
}

/** Gives `cell(row, grams)` for each row, with a `grams` that writes the whole column in one unit. */
export function inOneUnit(rows, cell) {
  const values = [];
  for (const row of rows) cell(row, (value) => values.push(value));
  const inColumn = gramsLike(values);
  return rows.map((row) => cell(row, inColumn));
}

/** In the fleet's currency, which has no name. A small amount keeps three digits, so that it never reads as free. */
export function money(value) {
  if (value == null) return "Not known";
  return value && Math.abs(value) < 1
    ? written(value, { minimumSignificantDigits: 2, maximumSignificantDigits: 3 })
    : written(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

export const againstBaseline = (cost) => (cost == null ? "the baseline's is not known" : `against a baseline of ${money(cost)}`);

/** Of a receipt, a quote or a total. */
export function saving({ saved_g, baseline_co2_g }, mass = grams) {
  if (saved_g == null) return "Not known";
  return baseline_co2_g ? `${mass(saved_g)} (${percent(saved_g / baseline_co2_g)})` : mass(saved_g);
}

/** What a receipt's runs emitted. A job that crossed from one kind of zone to the other has two figures. */
export function emittedBy({ runs }, mass = grams) {
  const sum = (isMarginal) => runs
    .filter((run) => (run.kind.signal === "marginal") === isMarginal)
    .reduce((total, run) => total + run.co2_g, 0);
  return emitted({ co2_g: sum(false), marginal_co2_g: sum(true) }, mass);
}

export function emitted({ co2_g, marginal_co2_g }, mass = grams) {
  if (!marginal_co2_g) return mass(co2_g);
  return `${co2_g > 0 ? `${mass(co2_g)} average, ` : ""}${mass(marginal_co2_g)} marginal`;
}

const partsOf = (seconds) => [
  [Math.floor(seconds / 86400), "d"],
  [Math.floor(seconds / 3600) % 24, "h"],
  [Math.floor(seconds / 60) % 60, "m"],
  [seconds % 60, "s"],
];
const joined = (parts) =>
  parts.filter(([value]) => value).map(([value, unit]) => written(value, atLeast(4, 0)) + unit).join(" ") || "0s";

/** To four digits or to the second, so that a receipt checks by hand: `1.44s`, `2h 5m 13s`. */
export function duration(seconds) {
  const size = Math.abs(seconds);
  return joined(partsOf(size < 1000 ? Number(size.toPrecision(4)) : Math.round(size)));
}

/** The two largest units, as in `2h 5m`. */
export function roughly(seconds) {
  const parts = partsOf(Math.round(Math.abs(seconds)));
  const first = parts.findIndex(([value]) => value);
  return first < 0 ? duration(seconds) : joined(parts.slice(first, first + 2));
}

/** How long a receipt's line lasted. `Date` alone would drop the microseconds of a short one. */
export function lasting({ start, end }) {
  const micros = (stamp) => Date.parse(stamp) * 1000 + Number(stamp.match(/\.\d{3}(\d{3})/)?.[1] ?? 0);
  return duration((micros(end) - micros(start)) / 1e6);
}

export function when(stamp) {
  if (!stamp) return NOTHING;
  const seconds = (Date.parse(stamp) - Date.now()) / 1000;
  return Math.abs(seconds) < 1 ? "now" : seconds > 0 ? `in ${roughly(seconds)}` : `${roughly(seconds)} ago`;
}

/** As in `2030-01-31 12:00:00 UTC`. */
export const moment = (stamp) => `${new Date(stamp).toISOString().slice(0, 19).replace("T", " ")} UTC`;

const STAMP = /\b(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)(?:\.\d+)?Z/g;
const SENTENCES = new Set(["detail", "message", "note", "notes", "reason", "suggestion", "summary", "warnings"]);

/** A sentence of the hub's, with its times written as `moment` writes them. */
export const sentence = (text) => text.replace(STAMP, "$1 $2 UTC");

/** For `JSON.parse`: applies `sentence` to each field in which the hub writes sentences. */
export function withSentences(key, value) {
  const reworded = (each) => (typeof each === "string" ? sentence(each) : each);
  if (!SENTENCES.has(key)) return value;
  return Array.isArray(value) ? value.map(reworded) : reworded(value);
}

export const place = (cluster, gpuType) => (cluster && gpuType ? `${cluster} (${gpuType})` : cluster);

export const size = ({ cpu, mem_gb, gpu }) =>
  [plural(cpu, "CPU"), `${count(mem_gb)} GiB`, gpu && plural(gpu, "GPU")].filter(Boolean).join(" · ");
