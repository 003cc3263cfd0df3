// What the hub says of a job before it is submitted, and what later deadlines would save.

import { post } from "../api.js";
import { h } from "../dom.js";
import { againstBaseline, duration, grams, money, NOTHING, place, saving } from "../format.js";
import { card, note, planned, table, tiles, whenDue } from "../parts.js";
import { alternatives } from "./details.js";
import { withLabels } from "./wording.js";

const LATER = [2, 4, 8];
/** A further saving under this share of the job's carbon counts as none. */
const LEAST_GAIN = 0.005;
const DEMO_DAY_MINUTES = 2;

/** A later deadline that the hub would refuse says nothing against the job as it stands, and is left out. */
export async function laterQuotes(body, quote) {
  const own = body.deadline_minutes ?? body.runtime_minutes ?? quote.expected_runtime_minutes;
  const ask = async (deadline_minutes) => ({ deadline_minutes, ...(await post(["quote"], { ...body, deadline_minutes })) });
  const outcomes = await Promise.allSettled(LATER.map((times) => ask(times * own)));
  return outcomes.flatMap(({ value }) => value ?? []);
}

/** `fitToDemo` fills in a runtime and a deadline that are shorter than the demo's day. */
export function drawQuote({ body, quote, later }, fitToDemo) {
  const said = (...texts) => texts.map((text) => h("p", withLabels(text)));
  if (!quote.cluster) return card("It would wait for room", said(quote.reason, quote.home_rule));
  const savesNothing = later.every((each) => gain(each, quote) === 0);
  const outlastsDemo = savesNothing && quote.synthetic && body.deadline_minutes >= DEMO_DAY_MINUTES;
  return [
    figures(quote),
    quote.notes.map((text) => h("p.alert.mild", `${withLabels(text)}.`)),
    card("Why",
      said(quote.reason, quote.home_rule, quote.runtime_basis),
      quote.alternatives.length > 0 && alternatives(quote.alternatives, planned)),
    later.length > 0 && card("What a later deadline would save",
      savesNothing
        ? h("p", `Even a deadline of ${deadlineOf(later.at(-1))} would find it no cleaner start.`)
        : laterDeadlines(later, quote),
      outlastsDemo && [
        note("The demo's day lasts two minutes, so this deadline already spans its cleanest time."),
        h("div.tools", h("button", { onclick: fitToDemo }, "Try a job that fits the demo's day")),
      ]),
  ];
}

function figures(quote) {
  const baseline = `${quote.baseline_assumed ? "an assumed" : "a"} baseline of ${grams(quote.baseline_co2_g)}`;
  const against = quote.saved_g == null ? "nothing to compare it with" : `of ${baseline} on ${quote.baseline_cluster}`;
  const where = place(quote.cluster, quote.gpu_type);
  return tiles(
    ["It would avoid", saving(quote), against],
    ["It would start", whenDue(quote.start), `on ${where}, for ${grams(quote.estimated_co2_g)}`],
    quote.estimated_cost != null && ["It would cost", money(quote.estimated_cost), againstBaseline(quote.baseline_cost)],
    quote.move_g > 0 && ["Its move would cost", grams(quote.move_g), "taken off any saving"]);
}

/** Two savings can be compared only if both are known, and against the same cluster. Otherwise it is null. */
function gain(later, quote) {
  if (later.saved_g == null || quote.saved_g == null || later.baseline_cluster !== quote.baseline_cluster) return null;
  const further = later.saved_g - quote.saved_g;
  return further > quote.estimated_co2_g * LEAST_GAIN ? further : 0;
}

const deadlineOf = (later) => duration(later.deadline_minutes * 60);

function laterDeadlines(later, quote) {
  const ifPlaced = (cell) => (each, grams) => (each.cluster ? cell(each, grams) : NOTHING);
  const further = (each, grams) => (gain(each, quote) == null ? "Not known" : grams(gain(each, quote)));
  const isPriced = later.some((each) => each.estimated_cost != null);
  return table([
    ["Deadline", deadlineOf],
    ["Cluster", ifPlaced((each) => place(each.cluster, each.gpu_type)), "word"],
    ["Start", (each) => planned(each.start)],
    ["Carbon", (each, grams) => grams(each.estimated_co2_g), "number"],
    ...(isPriced ? [["Cost", ifPlaced((each) => money(each.estimated_cost)), "number"]] : []),
    ["Further saving", ifPlaced(further), "number"],
  ], later);
}
