import { post, Problem } from "../api.js";
import { h } from "../dom.js";
import { againstBaseline, duration, grams, money, NOTHING, place, saving, when } from "../format.js";
import { card, choice, field, pageOf, table, tiles, time } from "../parts.js";
import { alternatives } from "./job.js";

const MINUTES = { s: 1 / 60, m: 1, h: 60, d: 1440 };
const DURATION = /(\d*\.?\d+)\s*([smhd])/g;
const LATER = [2, 4, 8];
const TYPING_MS = 300;

export function submit({ refresh, act }) {
  const input = (name, more) => h("input", { name, autocomplete: "off", ...more });
  const amount = (name, value, step = "any") => input(name, { type: "number", min: 0, step, value, required: true });
  let typing;
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_MS);
  };
  // Every try goes under one id, so a Submit after a lost reply is a repeat and not a second job.
  let ownId = freshId();
  async function send() {
    const body = { job_id: ownId, ...bodyOf(form) };
    const record = await post(["appwrappers"], body).catch((problem) => {
      if (problem.status !== 409 || body.job_id !== ownId) throw problem;
      ownId = freshId();
      throw new Problem(409, `Your earlier Submit did arrive, as ${body.job_id}. Submit again to run this changed job as well.`);
    });
    location.hash = pageOf("jobs", record.job_id, record.metadata.team);
  }
  const onsubmit = (event) => {
    event.preventDefault();
    event.submitter.disabled = true;
    act(send).finally(() => (event.submitter.disabled = false));
  };
  const form = h("form.card", { oninput, onsubmit },
    field("Command", h("textarea", { name: "command", rows: 3, placeholder: "echo\nhello" }), "The program, then one argument to a line. No shell reads them."),
    h("div.row", field("CPUs", amount("cpu", 1)), field("GiB", amount("mem_gb", 1)), field("GPUs", amount("gpu", 0, 1))),
    field("GPU type", input("gpu_type", { placeholder: "any" }), "One or several, as in a100, h100."),
    h("div.row", field("Runtime", input("runtime", { value: "30m", placeholder: "learned" })), field("Deadline", input("deadline", { value: "8h" }))),
    h("div.row",
      field("Priority", input("priority", { type: "number", value: 0, required: true })),
      field("Preemptible", choice("preemptible", [["", "No"], ["yes", "Yes"]], ""), "It may be stopped for more urgent work, and then runs again."),
      field("Pausable", choice("pausable", [["", "No"], ["yes", "Yes"]], ""), "It checkpoints on SIGTERM, so it may sit out dirty hours.")),
    field("After", input("after", { placeholder: "extract, clean" }), "The ids of jobs that must have completed first."),
    field("Series", input("series", { placeholder: "its image and command" }), "Runs that are alike, from which its runtime is learned."),
    field("Image", input("image", { placeholder: "busybox:latest" })),
    h("div.row", field("Node selector", input("node_selector", { placeholder: "disk=ssd, ..." })), field("Tolerations", input("tolerations", { placeholder: "pool=batch, ..." }))),
    h("div.row", field("Home cluster", input("home_cluster")), field("Data in GB", amount("data_gb", 0)), field("Id", input("job_id", { placeholder: "a fresh one" }))),
    h("button.primary", "Submit"));
  return { title: "Submit a job", form, load: () => quotes(form), render, refreshMs: 10_000 };
}

const freshId = () => `job-${[...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;

function bodyOf(form) {
  const { after, command, cpu, mem_gb, gpu, gpu_type, data_gb, runtime, deadline, priority, preemptible, pausable, node_selector, tolerations, ...names } = Object.fromEntries(new FormData(form));
  return {
    ...Object.fromEntries(Object.entries(names).filter(([, value]) => value.trim())),
    command: command.split(/\r?\n/).filter(Boolean),
    cpu: +cpu, mem_gb: +mem_gb, gpu: +gpu, data_gb: +data_gb,
    gpu_type: gpu_type.split(/[\s,]+/).filter(Boolean),
    priority: +priority, preemptible: Boolean(preemptible), pausable: Boolean(pausable),
    after: items(after),
    node_selector: Object.fromEntries(items(node_selector).map(label)),
    tolerations: items(tolerations).map(toleration),
    runtime_minutes: runtime.trim() ? minutes(runtime, "Runtime") : undefined,
    deadline_minutes: deadline.trim() ? minutes(deadline, "Deadline") : null,
  };
}

const items = (text) => text.split(/[\s,]+/).filter(Boolean);

function label(text) {
  const [, key, value] = text.match(/^([^=]+)=(.*)$/) ?? [];
  if (key) return [key, value];
  throw new Problem(422, "Node selector: write each label as KEY=VALUE.");
}

function toleration(text) {
  const [, key, value, effect] = text.match(/^([^=:]+)(?:=([^:]*))?(?::(.*))?$/) ?? [];
  if (key) return { key, operator: value === undefined ? "Exists" : "Equal", value, effect };
  throw new Problem(422, "Tolerations: write each as KEY, KEY=VALUE or KEY=VALUE:EFFECT.");
}

function minutes(text, label) {
  const parts = [...text.matchAll(DURATION)];
  if (parts.length && !text.replace(DURATION, "").trim()) return parts.reduce((sum, [, value, unit]) => sum + value * MINUTES[unit], 0);
  throw new Problem(422, `${label}: write a duration, such as 30m or 1h30m.`);
}

async function quotes(form) {
  try {
    const body = bodyOf(form);
    const quote = await post(["quote"], body);
    const deadlines = LATER.map((times) => times * (body.deadline_minutes ?? body.runtime_minutes ?? quote.expected_runtime_minutes));
    const later = await Promise.allSettled(deadlines.map(async (deadline_minutes) => ({ deadline_minutes, ...(await post(["quote"], { ...body, deadline_minutes })) })));
    // A later deadline that the hub would refuse says nothing against the job as it stands.
    return { quote, later: later.flatMap(({ value }) => value ?? []) };
  } catch (problem) {
    if (problem.status !== 422) throw problem;
    return { faults: problem.message.split("\n") };
  }
}

/** Two savings can be compared only if both are known, and against the same cluster. */
function gain(later, quote, grams) {
  if (later.saved_g == null || quote.saved_g == null || later.baseline_cluster !== quote.baseline_cluster) return "Not known";
  const further = later.saved_g - quote.saved_g;
  return further > quote.estimated_co2_g * 0.005 ? grams(further) : "Nothing";
}

function render({ quote, later, faults }) {
  if (faults) return card("It would be refused", faults.map((fault) => h("p.alert.mild", fault)));
  if (!quote.cluster) return card("It would wait for room", h("p", quote.reason), h("p", quote.home_rule));
  const baseline = `of ${quote.baseline_assumed ? "an assumed" : "a"} baseline of ${grams(quote.baseline_co2_g)} on ${quote.baseline_cluster}`;
  return [
    tiles(
      ["It would avoid", saving(quote), quote.saved_g == null ? "nothing to compare it with" : baseline],
      ["It would start", when(quote.start), `on ${place(quote.cluster, quote.gpu_type)}, for ${grams(quote.estimated_co2_g)}`],
      quote.estimated_cost != null && ["It would cost", money(quote.estimated_cost), againstBaseline(quote.baseline_cost)],
      quote.move_g > 0 && ["Its move would cost", grams(quote.move_g), "taken off any saving"]),
    quote.notes.map((text) => h("p.alert.mild", `${text}.`)),
    card("Why", h("p", quote.reason), h("p", quote.home_rule), h("p", quote.runtime_basis), quote.alternatives.length > 0 && alternatives(quote.alternatives)),
    later.length > 0 && card("What a later deadline would save",
      table([
        ["Deadline", (each) => duration(each.deadline_minutes * 60)],
        ["Cluster", (each) => place(each.cluster, each.gpu_type) ?? NOTHING],
        ["Start", (each) => time(each.start)],
        ["Carbon", (each, grams) => grams(each.estimated_co2_g), "number"],
        ...(later.some((each) => each.estimated_cost != null) ? [["Cost", (each) => (each.cluster ? money(each.estimated_cost) : NOTHING), "number"]] : []),
        ["Further saving", (each, grams) => (each.cluster ? gain(each, quote, grams) : NOTHING), "number"],
      ], later)),
  ];
}
