// What a job asked for, and why it runs where and when it does.

import { h } from "../dom.js";
import { count, duration, grams, NOTHING, place, roughly, size } from "../format.js";
import { card, facts, linkTo, note, planned, table, time } from "../parts.js";
import { asPast } from "./wording.js";

export const isWaiting = ({ status, spec }) => !status.completion_time && spec.dispatching_gates[0].status === "closed";

export function why(record) {
  const { status, spec, metadata } = record;
  const [{ reason }] = spec.dispatching_gates;
  if (status.completion_time && !status.attempts.length) return card("Why it did not run", h("p", status.message || reason));
  const waits = isWaiting(record);
  return card(waits ? "Why it waits" : "Why there and then",
    h("p", (waits ? reason : asPast(reason)) || NOTHING),
    status.message && status.message !== reason && h("p.alert.mild", status.message),
    metadata.share && note(metadata.share.summary),
    metadata.alternatives.length > 0 && [h("h3", "What lost"), alternatives(metadata.alternatives, waits ? planned : time)]);
}

export const alternatives = (lost, start) =>
  table([
    ["Cluster", (each) => each.cluster, "word"],
    ["Start", (each) => start(each.start)],
    ["Carbon", (each, grams) => grams(each.co2_g), "number"],
    ["Why not", (each) => each.reason, "text"],
  ], lost);

export const details = (record) =>
  card("The job",
    facts(...progress(record), ...(record.status.completion_time ? [] : plan(record)), ...request(record)),
    record.spec.manifest?.notes.map((text) => note(`${text}.`)));

const progress = ({ spec, status, metadata }) => [
  ["Cluster", place(status.cluster, status.gpu_type)
    ?? (!status.completion_time && place(spec.target_cluster, metadata.planned_gpu_type))],
  ["Submitted", time(metadata.submitted_at)],
  ["Started", status.start_time && time(status.start_time)],
  ["Ended", status.completion_time && time(status.completion_time)],
  ["Exit code", status.exit_code?.toString()],
  ["Deadline", spec.deadline && time(spec.deadline)],
];

const plan = ({ status, metadata }) => [
  ["Planned start", !status.start_time && planned(metadata.planned_start)],
  ["Later steps need it by", metadata.needed_by && time(metadata.needed_by)],
  ["Paused until", status.paused_until && planned(status.paused_until)],
  ["Planned parts", metadata.planned_parts.length > 0
    && metadata.planned_parts.map(({ start, end }) => h("div", planned(start), " to ", planned(end)))],
  ["Estimate", metadata.estimated_co2_g != null && grams(metadata.estimated_co2_g)],
];

function preemptible({ attempts }) {
  const times = attempts.filter((each) => each.preemption).length;
  return times ? `yes, and preempted ${times === 1 ? "once" : `${times} times`}` : "yes";
}

const request = ({ spec, status, metadata, receipt }) => [
  ["After", spec.after.length > 0 && spec.after.map((name, at) => [at > 0 && ", ", linkTo("jobs", name, metadata.team)])],
  ["Runtime", `about ${roughly(metadata.usual_runtime_minutes * 60)}. ${metadata.runtime_basis}`],
  ["Plan allows for", roughly(metadata.expected_runtime_minutes * 60)],
  ["Stopped after", spec.max_runtime_minutes && duration(spec.max_runtime_minutes * 60)],
  ["Series", spec.series],
  ["Size", size(spec.total)],
  ["GPU type", spec.gpu_type.join(" or ")],
  ["Team", metadata.team],
  ["User", spec.user && `${spec.user} (${spec.user_verified ? "verified" : "self-declared"})`],
  ["Project", spec.project],
  ["Priority", spec.priority && spec.priority.toString()],
  ["Retries", spec.retries && spec.retries.toString()],
  ["Preemptible", (spec.preemptible || spec.pausable) && preemptible(status)],
  ["Pausable", spec.pausable && "yes"],
  ["Runs on", spec.affinity_clusters.join(" or ")],
  ["Home", receipt?.home_cluster ?? spec.home_cluster],
  ["Data", spec.data_gb && `${count(spec.data_gb)} GB`],
  ["Ensemble", spec.task && linkTo("ensembles", spec.task.ensemble, metadata.team)],
  ["Node selector", Object.entries(spec.node_selector).map((pair) => pair.join("=")).join(", ")],
  ["Tolerations", spec.tolerations.map(({ key, value }) => (value ? `${key}=${value}` : key || "all")).join(", ")],
  ["Image", spec.image],
  ["Command", spec.command.length > 0
    && h("code.command", spec.command.map((word, at) => [at > 0 && " ", h("span", word)]))],
];
