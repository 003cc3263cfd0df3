// Figures and times, for people.

export const NOTHING = "–";

export const count = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
export const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
export const percent = (share) => `${Math.round(share * 100) || 0}%`;
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

const scaled = (value, units) => {
  if (value == null) return NOTHING;
  const [size, unit] = units.find(([size]) => Math.abs(value) >= size) ?? units.at(value ? -1 : -2);
  return `${figure(value / size)} ${unit}`;
};
export const grams = (value) => scaled(value, [[1e6, "t"], [1e3, "kg"], [1, "g"], [1e-3, "mg"]]);
export const energy = (kwh) => scaled(kwh, [[1e3, "MWh"], [1, "kWh"], [1e-3, "Wh"]]);

/** In the fleet's currency, which has no name. A small amount keeps three digits, so that it never reads as free. */
export const money = (value) =>
  value == null ? "Not known" : value.toLocaleString("en", value && Math.abs(value) < 1 ? { minimumSignificantDigits: 2, maximumSignificantDigits: 3 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const againstBaseline = (cost) => (cost == null ? "the baseline's is not known" : `against a baseline of ${money(cost)}`);

/** Of a receipt, a quote or a total. */
export const saving = ({ saved_g, baseline_co2_g }) =>
  saved_g == null ? "Not known" : baseline_co2_g ? `${grams(saved_g)} (${percent(saved_g / baseline_co2_g)})` : grams(saved_g);

/** What a receipt's runs emitted. A job that crossed from one kind of zone to the other has two figures. */
export function emittedBy({ runs }) {
  const sum = (isMarginal) => runs.filter((run) => (run.kind.signal === "marginal") === isMarginal).reduce((total, run) => total + run.co2_g, 0);
  return emitted({ co2_g: sum(false), marginal_co2_g: sum(true) });
}

export const emitted = ({ co2_g, marginal_co2_g }) =>
  marginal_co2_g ? [co2_g > 0 && `${grams(co2_g)} average`, `${grams(marginal_co2_g)} marginal`].filter(Boolean).join(", ") : grams(co2_g);

export function duration(seconds) {
  const whole = Math.round(Math.abs(seconds));
  const parts = [[whole / 86400, "d"], [(whole / 3600) % 24, "h"], [(whole / 60) % 60, "m"], [whole % 60, "s"]];
  const first = parts.findIndex(([value]) => value >= 1);
  const shown = first < 0 ? [] : parts.slice(first, first + 2).filter(([value]) => value >= 1);
  return shown.map(([value, unit]) => Math.floor(value) + unit).join(" ") || "0s";
}

export function when(stamp) {
  if (!stamp) return NOTHING;
  const seconds = (Date.parse(stamp) - Date.now()) / 1000;
  return Math.abs(seconds) < 1 ? "now" : seconds > 0 ? `in ${duration(seconds)}` : `${duration(seconds)} ago`;
}

export const moment = (stamp) => new Date(stamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const place = (cluster, gpuType) => (cluster && gpuType ? `${cluster} (${gpuType})` : cluster);

export const size = ({ cpu, mem_gb, gpu }) =>
  [plural(cpu, "CPU"), `${count(mem_gb)} GiB`, gpu && plural(gpu, "GPU")].filter(Boolean).join(" · ");
