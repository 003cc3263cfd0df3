import { get, post, send } from "../api.js";
import { h } from "../dom.js";
import { againstBaseline, count, emittedBy, energy, grams, lasting, moment, money, NOTHING, place, roughly, saving, size } from "../format.js";
import { badge, card, facts, linkTo, note, table, tiles, time } from "../parts.js";
import { pipeline } from "../pipeline.js";

const NO_SOURCES = ["none", "unknown"];
const LOG_TAIL = 100_000;

export function job({ name, query: address, act, mayChange }) {
  const [path, query] = [["appwrappers", name], { team: address.get("team") }];
  const logs = () => send("GET", [...path, "logs"], { query }).then((reply) => reply.text(), (problem) => `The output cannot be read: ${problem.message}`);
  const cancel = () => confirm(`Cancel ${name}?`) && act(() => send("DELETE", path, { query }));

  async function load() {
    const [record, { events }, graph, output] = await Promise.all([get(path, query), get([...path, "events"], query), get([...path, "pipeline"], query), logs()]);
    query.team = record.metadata.team; // a namesake that comes later must not take its place
    return { record, events, graph, output };
  }

  function render({ record, events, graph, output }) {
    const { status, spec, metadata, receipt } = record;
    const [gate] = spec.dispatching_gates;
    const isWaiting = !status.completion_time && gate.status === "closed";
    const mayRetry = ["Failed", "Cancelled"].includes(status.phase) && !spec.task && !spec.in_place;
    return [
      h("div.tools",
        badge(status.phase), status.late && badge("Late"), status.overrun && badge("Overran", "late"),
        mayChange && isWaiting && h("button.primary", { onclick: () => act(() => post([...path, "start-now"], undefined, query)) }, "Start now"),
        mayChange && mayRetry && h("button.primary", { onclick: () => act(() => post([...path, "retry"], undefined, query)) }, "Retry"),
        mayChange && !status.completion_time && h("button.danger", { onclick: cancel }, "Cancel")),
      receipt && receiptOf(receipt),
      graph.steps.length > 1 && pipeline(graph, record.job_id, metadata.team),
      h("div.pair",
        card(isWaiting ? "Why it waits" : "Why there and then",
          h("p", gate.reason || NOTHING),
          status.message && status.message !== gate.reason && h("p.alert.mild", status.message),
          metadata.share && note(metadata.share.summary),
          spec.manifest?.notes.map((text) => note(`${text}.`)),
          metadata.alternatives.length > 0 && [h("h3", "What lost"), alternatives(metadata.alternatives)]),
        card("The job", details(record))),
      card("Output", output ? h("pre", { tabindex: 0 }, output.slice(-LOG_TAIL)) : note(status.start_time ? "There is none." : "It has not started.")),
      card("History", table([["When", (event) => moment(event.at)], ["Event", (event) => event.type], ["Detail", (event) => event.message, "text"]], events)),
    ];
  }

  return { title: name, load, render };
}

export const alternatives = (lost) =>
  table([
    ["Cluster", (each) => each.cluster],
    ["Start", (each) => time(each.start)],
    ["Carbon", (each, grams) => grams(each.co2_g), "number"],
    ["Why not", (each) => each.reason, "text"],
  ], lost);

const preempted = (times) => (times ? `yes, and preempted ${times === 1 ? "once" : `${times} times`}` : "yes");

const details = ({ spec, status, metadata, receipt }) =>
  facts(
    ["Cluster", place(status.cluster, status.gpu_type) ?? place(spec.target_cluster, metadata.planned_gpu_type)],
    ["Submitted", time(metadata.submitted_at)],
    status.start_time ? ["Started", time(status.start_time)] : !status.completion_time && ["Planned start", time(metadata.planned_start)],
    ["Deadline", spec.deadline && time(spec.deadline)],
    ["Later steps need it by", !status.completion_time && metadata.needed_by && time(metadata.needed_by)],
    ["After", spec.after.join(", ")],
    ["Runtime", `about ${roughly(metadata.usual_runtime_minutes * 60)}. ${metadata.runtime_basis}`],
    ["Series", spec.series],
    ["Estimate", !receipt && metadata.estimated_co2_g != null && grams(metadata.estimated_co2_g)],
    ["Size", size(spec.total)],
    ["GPU type", spec.gpu_type.join(" or ")],
    ["Team", metadata.team],
    ["User", spec.user && `${spec.user} (${spec.user_verified ? "verified" : "self-declared"})`],
    ["Priority", spec.priority !== 0 && spec.priority.toString()],
    ["Preemptible", spec.preemptible && preempted(status.attempts.filter((each) => each.preemption).length)],
    ["Pausable", spec.pausable && (status.paused_until ? ["yes, and paused until ", time(status.paused_until)] : "yes")],
    ["Planned parts", metadata.planned_parts.length > 0 && metadata.planned_parts.map(({ start, end }) => h("div", time(start), " to ", time(end)))],
    ["Home", receipt?.home_cluster ?? spec.home_cluster],
    ["Ensemble", spec.task && linkTo("ensembles", spec.task.ensemble, metadata.team)],
    ["Node selector", Object.entries(spec.node_selector).map((pair) => pair.join("=")).join(", ")],
    ["Tolerations", spec.tolerations.map(({ key, value }) => (value ? `${key}=${value}` : key || "all")).join(", ")],
    ["Image", spec.image],
    ["Command", spec.command.length > 0 && h("code", spec.command.join(" "))],
    ["Exit code", status.exit_code?.toString()]);

const intensityOf = ({ intensity, source, filled }) =>
  NO_SOURCES.includes(source) ? `unknown, taken as ${count(intensity)}` : `${count(intensity)}${filled ? ", filled in" : ""}`;

function baselineOf({ saved_g, baseline, baseline_assumed }) {
  if (saved_g == null) return "nothing to compare it with";
  if (baseline.length > 1) return "assumed: the mean of its clusters";
  const { cluster } = baseline[0].site;
  return baseline_assumed ? `assumed: on ${cluster}, the cleanest that could have started it` : `run at once, at home on ${cluster}`;
}

function receiptOf(receipt) {
  const lines = [...receipt.runs.map((line) => ["Run", line]), ...receipt.baseline.map((line) => [receipt.saved_g == null ? "Baseline, not counted" : "Baseline", line])];
  const isGuessed = lines.some(([, line]) => line.filled || NO_SOURCES.includes(line.source));
  const isPriced = lines.some(([, line]) => line.site.prices);
  return [
    isGuessed && receipt.saved_g != null && h("p.alert.mild", "Some of this carbon is unknown, and a high value stands in for it."),
    receipt.notes.map((text) => h("p.alert.mild", text)),
    tiles(
      ["Avoided", saving(receipt), `on ${receipt.synthetic ? "synthetic" : receipt.basis} values`],
      ["Emitted", emittedBy(receipt), `${energy(receipt.energy_kwh)} of ${receipt.energy_basis} energy${receipt.watts_assumed ? ", with assumed watts" : ""}`],
      receipt.moves.length > 0 && ["Moves", grams(receipt.move_g), "taken off any saving"],
      ["Baseline", grams(receipt.baseline_co2_g), baselineOf(receipt)],
      isPriced && ["Cost", money(receipt.cost), `${againstBaseline(receipt.baseline_cost)}${receipt.cost_basis === "forecast" ? ", on forecast prices" : ""}`]),
    card("Receipt",
      table([
        ["Line", ([kind]) => kind],
        ["Cluster", ([, line]) => place(line.site.cluster, line.site.gpu_type)],
        ["From", ([, line]) => moment(line.start)],
        ["For", ([, line]) => lasting(line), "number"],
        ["Watts", ([, line]) => count(line.watts), "number"],
        ["g/kWh", ([, line]) => intensityOf(line), "number"],
        ["Carbon", ([, line], grams) => grams(line.co2_g), "number"],
        ...(isPriced ? [["Cost", ([kind, line]) => money(kind === "Run" ? line.cost : receipt.baseline_cost), "number"]] : []),
        ["Source", ([, { source, kind }]) => [source, kind.signal, kind.scope].filter(Boolean).join(", ")],
      ], lines),
      receipt.moves.length > 0 && table([
        ["Move", (move) => `${move.origin} to ${move.target}`],
        ["Data", (move) => `${count(move.data_gb)} GB`, "number"],
        ["Carbon", (move, grams) => (move.co2_g == null ? "not priced yet" : grams(move.co2_g)), "number"],
        ...(isPriced ? [["Egress", (move) => money(move.cost), "number"]] : []),
      ], receipt.moves),
      note(receipt.energy_model)),
  ];
}
