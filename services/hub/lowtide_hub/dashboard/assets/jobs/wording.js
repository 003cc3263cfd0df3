// The hub's sentences about a job, in the dashboard's words.

import { Problem } from "../api.js";
import { minutesIn } from "../durations.js";

/** What the form calls each of the API's fields. */
export const LABELS = {
  command: "Command",
  cpu: "CPUs",
  mem_gb: "GiB",
  gpu: "GPUs",
  gpu_type: "GPU type",
  runtime_minutes: "Runtime",
  deadline_minutes: "Deadline",
  priority: "Priority",
  preemptible: "Preemptible",
  pausable: "Pausable",
  after: "After",
  series: "Series",
  image: "Image",
  node_selector: "Node selector",
  tolerations: "Tolerations",
  affinity_clusters: "Runs on",
  home_cluster: "Home cluster",
  data_gb: "Data in GB",
  job_id: "Id",
  project: "Project",
  team: "Team",
};

/** What stands in quotes is the user's own text, and is matched only to be left alone. */
const FIELD_NAME = /(?<!\w)'[^']*'|(?<![\w./-])[a-z]+(?:_[a-z]+)+(?![\w/-])/g;
const BARE_NUMBER = /\b(to|than|above|Give) (\d+(?:\.\d+)?)(?=$|,| or )/g;

export const withLabels = (text) =>
  text.replace(FIELD_NAME, (name) => (Object.hasOwn(LABELS, name) ? `“${LABELS[name]}”` : name));

/** The form's field that a fault is about, if it has one: `after` for `after[2]`. */
export function fieldOf(fault) {
  const [name] = fault.field.split(/[.[/]/);
  return name === "deadline" ? "deadline_minutes" : Object.hasOwn(LABELS, name) ? name : null;
}

export function faultText(fault) {
  const field = fieldOf(fault);
  const worded = (text) => withLabels(field?.endsWith("_minutes") ? text.replace(BARE_NUMBER, "$1 $2m") : text);
  const [message, suggestion] = [worded(fault.message), worded(fault.suggestion)];
  const item = /\[\d+\]/.test(fault.field) && typeof fault.value === "string" ? `“${fault.value}” ` : "";
  const opening = field ? `${LABELS[field]}: ${item}${message}` : message[0].toUpperCase() + message.slice(1);
  return `${opening}. ${suggestion}.`;
}

/** A problem's faults, one to a line, under the form's own labels. */
export const inFormWords = (problem) =>
  problem.errors.length ? new Problem(problem.status, problem.errors.map(faultText).join("\n"), problem.errors) : problem;

/** A refusal that the form makes by itself, in the shape of the hub's. */
export const refusal = (field, message, suggestion) => inFormWords(new Problem(422, "", [{ field, message, suggestion }]));

export function minutesOf(text, field) {
  const minutes = minutesIn(text);
  if (minutes != null) return minutes;
  throw refusal(field, "is not a duration", "Give a number and a unit, such as 90s, 30 min, 1h30m or 2d");
}

const PAST = { "Waits until": "wait until", "Starts now": "start at once", "Starts on": "start on" };

/** The planner writes of a job that waits. Later on, its words tell only what the plan was. */
export const asPast = (text) =>
  text.replace(/(?<=^|\. )(?:Waits until|Starts now|Starts on)/g, (words) => `The plan was to ${PAST[words]}`);
