// The fields of a job, and the request that they make. Each control is named as the API names its field.

import { h } from "../dom.js";
import { valuesIn } from "../memory.js";
import { clusterChoice, teamChoice } from "../names.js";
import { choice, field } from "../parts.js";
import { fieldOf, LABELS, minutesOf, refusal } from "./wording.js";

const AS_TYPED = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

const labelled = (control, hint) => field(LABELS[control.name], control, hint);
const input = (name, more) => h("input", { name, ...AS_TYPED, ...more });
const text = (name, placeholder, hint) => labelled(input(name, { placeholder }), hint);
const number = (name, value, more) => labelled(input(name, { type: "number", min: 0, step: "any", value, ...more }));
const yesOrNo = (name, hint) => labelled(choice(name, [["", "No"], ["yes", "Yes"]], ""), hint);
const row = (...fields) => h("div.row", fields);

export const jobFields = ({ isAdmin }) => [
  labelled(h("textarea", { name: "command", rows: 3, placeholder: "such as\necho\nhello", ...AS_TYPED }),
    "The program, then one argument to a line. No shell reads them."),
  row(number("cpu", 1), number("mem_gb", 1), number("gpu", 0, { step: 1 })),
  text("gpu_type", "any", "One or several, as in a100, h100."),
  row(
    labelled(input("runtime_minutes", { value: "30m", placeholder: "learned" })),
    labelled(input("deadline_minutes", { value: "8h", placeholder: "none" })),
    number("priority", 0, { min: null, step: 1 })),
  row(
    yesOrNo("preemptible", "It may be stopped for more urgent work, and then runs again."),
    yesOrNo("pausable", "It checkpoints on SIGTERM, so it may sit out dirty hours.")),
  text("after", "none", "The ids of jobs that must have completed first."),
  text("series", "its image and command", "Runs that are alike, from which its runtime is learned."),
  text("image", "busybox:latest"),
  row(text("node_selector", "disk=ssd, ..."), text("tolerations", "pool=batch, ...")),
  row(labelled(clusterChoice("affinity_clusters")), labelled(clusterChoice("home_cluster", "None"))),
  row(number("data_gb", 0), text("project", "none")),
  row(text("job_id", "a fresh one"), isAdmin && labelled(teamChoice("team", "admin", []))),
];

export function markFaults(form, faults) {
  const faulty = faults.map(fieldOf);
  for (const control of form.elements) control.ariaInvalid = faulty.includes(control.name) ? "true" : null;
}

const items = (text) => text.split(/[\s,]+/).filter(Boolean);

/** How each field is read that is not plain text. */
const READERS = {
  command: (text) => text.split(/\r?\n/).filter(Boolean),
  cpu: Number,
  mem_gb: Number,
  gpu: Number,
  data_gb: Number,
  priority: Number,
  gpu_type: items,
  after: items,
  affinity_clusters: items,
  preemptible: Boolean,
  pausable: Boolean,
  runtime_minutes: minutesOf,
  deadline_minutes: minutesOf,
  node_selector: (text) => Object.fromEntries(items(text).map(nodeLabel)),
  tolerations: (text) => items(text).map(toleration),
};

/** A field that is blank is left out. */
export function bodyOf(form) {
  const unread = [...form.elements].find((control) => control.validity.badInput);
  if (unread) throw refusal(unread.name, "is not a number", "Write a plain number, such as 2");
  const given = Object.entries(valuesIn(form)).filter(([, value]) => value.trim());
  const body = Object.fromEntries(given.map(([name, value]) => [name, READERS[name]?.(value, name) ?? value.trim()]));
  return { cpu: 0, mem_gb: 0, ...body };
}

/** An image has a command of its own. */
export const runsSomething = ({ command, image }) => Boolean(command || image);

function nodeLabel(text) {
  const [, key, value] = text.match(/^([^=]+)=(.*)$/) ?? [];
  if (key) return [key, value];
  throw refusal("node_selector", `'${text}' is not a label`, "Write each label as KEY=VALUE");
}

function toleration(text) {
  const [, key, value, effect] = text.match(/^([^=:]+)(?:=([^:]*))?(?::(.*))?$/) ?? [];
  if (key) return { key, operator: value === undefined ? "Exists" : "Equal", value, effect };
  throw refusal("tolerations", `'${text}' has no key`, "Write each as KEY, KEY=VALUE or KEY=VALUE:EFFECT");
}
