// Sums of receipts, as tiles. Average and marginal carbon each have their own, and are never added.

import { energy, grams, money, percent, plural } from "./format.js";
import { note } from "./parts.js";

export function carbonTiles(totals) {
  const marginal = { co2_g: totals.marginal_co2_g, baseline_co2_g: totals.marginal_baseline_co2_g, saved_g: totals.marginal_saved_g };
  const hasAny = (sums) => sums.co2_g > 0 || sums.baseline_co2_g > 0;
  const kinds = !hasAny(marginal) ? [["", totals]] : [[", average", totals], [", marginal", marginal]].filter(([, sums]) => hasAny(sums));
  const drawn = kinds.length > 1 ? "on modelled or metered energy" : `${energy(totals.energy_kwh)} of energy`;
  return kinds.flatMap(([kind, sums]) => [
    [`Carbon avoided${kind}`, ...avoided(sums, totals.jobs_without_saving)],
    [`Carbon emitted${kind}`, grams(sums.co2_g), drawn],
  ]);
}

function avoided({ saved_g, baseline_co2_g }, withoutSaving) {
  if (baseline_co2_g) return [grams(saved_g), `${percent(Math.abs(saved_g) / baseline_co2_g)} ${saved_g < 0 ? "more" : "less"} than the baseline`];
  if (saved_g) return [grams(saved_g), "against a baseline of nothing"];
  return withoutSaving ? ["Not known", "No receipt has a saving"] : [grams(0), "Nothing to count yet"];
}

export function moneyTile({ cost, saved_cost: saved, jobs_without_cost: without }) {
  const details = [
    saved != null && `${money(Math.abs(saved))} ${saved < 0 ? "more" : "less"} than the baseline`,
    without > 0 && `${plural(without, "job")} of unknown cost left out`,
  ];
  return ["Cost", money(cost), details.filter(Boolean).join("; ") || (cost == null && "Nothing to count yet")];
}

export const withoutSaving = ({ jobs_without_saving: jobs }) =>
  jobs > 0 && note(`No saving is known for ${plural(jobs, "job")}, whose carbon counts as emitted but is in no baseline. Each receipt says why.`);
