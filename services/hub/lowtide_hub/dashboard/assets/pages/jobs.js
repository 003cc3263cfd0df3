import { get } from "../api.js";
import { h } from "../dom.js";
import { emittedBy, money, NOTHING, saving, size } from "../format.js";
import { labelled, listing, textFilter } from "../listing.js";
import { clusterChoice, teamChoice } from "../names.js";
import { card, choice, empty, jobBadges, linkTo, planned, table, time } from "../parts.js";

const PHASES = ["Pending", "Running", "Completed", "Failed", "Cancelled"];
const PAGE = 50;

/** A job that has ended has no plan any more, whatever its record last held. */
const cluster = ({ status, spec }) => status.cluster ?? (status.completion_time ? null : spec.target_cluster) ?? NOTHING;
const start = ({ status, metadata }) =>
  status.start_time || status.completion_time ? time(status.start_time) : planned(metadata.planned_start);

function carbon({ receipt, metadata, status }, grams) {
  if (receipt) return emittedBy(receipt, grams);
  return status.completion_time || metadata.estimated_co2_g == null ? NOTHING : `≈ ${grams(metadata.estimated_co2_g)}`;
}

const avoided = ({ receipt }, grams) =>
  receipt ? h("span", { title: receipt.notes.join(" ") }, saving(receipt, grams)) : NOTHING;

const COLUMNS = [
  ["Job", (job) => linkTo("jobs", job.job_id, job.metadata.team), "name"],
  ["Phase", ({ status }) => jobBadges(status)],
  ["Team", (job) => job.metadata.team, "word"],
  ["Cluster", cluster, "word"],
  ["Size", (job) => size(job.spec.total)],
  ["Start", start],
  ["Carbon", carbon, "number"],
  ["Avoided", avoided, "number"],
];
const COST = ["Cost", ({ receipt }) => (receipt ? money(receipt.cost) : NOTHING), "number"];

export function jobs({ query, refresh, seesAll, mayChange }) {
  const list = listing(refresh,
    textFilter("search", "Search by id", "search"),
    labelled("Phase", choice("phase", [["", "Any phase"], ...PHASES.map((name) => [name, name])])),
    labelled("Cluster", clusterChoice("cluster")),
    seesAll && labelled("Team", teamChoice("team")),
    query.has("ensemble") && textFilter("ensemble", "Ensemble"));

  function noJobs() {
    if (list.isFiltered()) return empty("No job matches", "Clear a filter to see more.");
    if (!mayChange) return empty("No job yet", "Nobody has submitted one.");
    const advice = ["Use the ", h("a", { href: "#/submit" }, "form"), ", or the command."];
    return empty("No job yet", advice, "lowtide run --deadline 8h -- echo hello");
  }

  function render({ appwrappers, next }) {
    if (!appwrappers.length && list.isFirstPage()) return noJobs();
    const columns = appwrappers.some(({ receipt }) => receipt?.cost != null) ? [...COLUMNS, COST] : COLUMNS;
    return card(null, table(columns, appwrappers, (job) => `${job.metadata.team}/${job.job_id}`), list.pager(next));
  }

  const load = () => get(["appwrappers"], { ...list.query(), order: "newest", limit: PAGE });
  return { title: "Jobs", tools: list.tools, load, render };
}
