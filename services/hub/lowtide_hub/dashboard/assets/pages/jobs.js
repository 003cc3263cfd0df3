import { get } from "../api.js";
import { h } from "../dom.js";
import { emittedBy, money, NOTHING, saving, size } from "../format.js";
import { badge, card, choice, empty, linkTo, table, time } from "../parts.js";

const PHASES = ["Pending", "Running", "Completed", "Failed", "Cancelled"];
const PAGE = 50;

const COLUMNS = [
  ["Job", (job) => linkTo("jobs", job.job_id, job.metadata.team), "name"],
  ["Phase", ({ status }) => [badge(status.phase), status.late && badge("Late")]],
  ["Team", (job) => job.metadata.team],
  ["Cluster", (job) => job.status.cluster ?? job.spec.target_cluster ?? NOTHING],
  ["Size", (job) => size(job.spec.total)],
  ["Start", (job) => time(job.status.start_time ?? (job.status.completion_time ? null : job.metadata.planned_start))],
  ["Carbon", ({ receipt, metadata, status }, grams) => receipt ? emittedBy(receipt, grams)
    : status.completion_time || metadata.estimated_co2_g == null ? NOTHING : `≈ ${grams(metadata.estimated_co2_g)}`, "number"],
  ["Avoided", ({ receipt }, grams) => receipt ? h("span", { title: receipt.notes.join(" ") }, saving(receipt, grams)) : NOTHING, "number"],
];
const COST = ["Cost", ({ receipt }) => (receipt ? money(receipt.cost) : NOTHING), "number"];

export function jobs({ query, refresh, seesAll, mayChange }) {
  let cursors = [];
  const text = (name, label, type = "text") => h("input", { name, type, placeholder: label, "aria-label": label, value: query.get(name) });
  const phase = choice("phase", [["", "Any phase"], ...PHASES.map((name) => [name, name])], query.get("phase"));
  phase.ariaLabel = "Phase";
  const filters = () => Object.fromEntries([...new FormData(tools)].filter(([, value]) => value));
  const turnTo = (stack) => () => {
    cursors = stack;
    history.replaceState(null, "", `#/jobs?${new URLSearchParams(filters())}`);
    refresh();
  };
  const tools = h("form.tools", { role: "search", oninput: turnTo([]), onsubmit: (event) => event.preventDefault() },
    text("search", "Search by id", "search"), phase, text("cluster", "Cluster"), seesAll && text("team", "Team"),
    query.has("ensemble") && text("ensemble", "Ensemble"));

  function render({ appwrappers, next }) {
    if (!appwrappers.length && !cursors.length) {
      return Object.keys(filters()).length
        ? empty("No job matches", "Clear a filter to see more.")
        : !mayChange ? empty("No job yet", "Nobody has submitted one.")
        : empty("No job yet", ["Use the ", h("a", { href: "#/submit" }, "form"), ", or the command."], "lowtide run --deadline 8h -- echo hello");
    }
    const columns = appwrappers.some(({ receipt }) => receipt?.cost != null) ? [...COLUMNS, COST] : COLUMNS;
    return card(null, table(columns, appwrappers, (job) => `${job.metadata.team}/${job.job_id}`),
      h("div.tools.pager",
        h("button", { disabled: !cursors.length, onclick: turnTo(cursors.slice(0, -1)) }, "Newer"),
        h("button", { disabled: !next, onclick: turnTo([...cursors, next]) }, "Older")));
  }

  const load = () => get(["appwrappers"], { ...filters(), order: "newest", limit: PAGE, cursor: cursors.at(-1) });
  return { title: "Jobs", tools, load, render };
}
