import { get, post, send } from "../api.js";
import { chart, chartWidth } from "../charts.js";
import { h } from "../dom.js";
import { count, duration, emitted, figure, moment, money, NOTHING, place, plural, when } from "../format.js";
import { labelled, listing } from "../listing.js";
import { teamChoice } from "../names.js";
import { badge, card, empty, facts, linkTo, meter, note, table, tiles, time, toolbar } from "../parts.js";
import { carbonTiles, withoutSaving } from "../totals.js";

const [PAGE, LARGEST_PAGE, HISTORY_SHOWN] = [50, 100, 200];

/** The bar holds the tasks that ran to their own end, out of all that were asked for. */
function progress(counts, phase) {
  const { running, succeeded, failed, cancelled, skipped } = counts;
  const [finished, all] = [succeeded + failed, Object.values(counts).reduce((sum, each) => sum + each)];
  const going = phase === "Cancelled" ? "stopping" : "running";
  const details = Object.entries({ failed, [going]: running, cancelled, "never started": skipped })
    .filter(([, tasks]) => tasks)
    .map(([what, tasks]) => `${count(tasks)} ${what}`);
  return h("div",
    meter("Finished", finished, all, `${count(finished)} of ${count(all)}`),
    details.length > 0 && h("small", details.join(", ")));
}

const nodes = ({ members }) => members.reduce((sum, member) => sum + member.size, 0);
const badges = (status) => [badge(status.phase), status.late && badge("Late")];
const keyOf = ({ name, team }) => `${team}/${name}`;

const COLUMNS = [
  ["Ensemble", ({ name, team }) => linkTo("ensembles", name, team), "name"],
  ["Phase", ({ status }) => badges(status)],
  ["Team", ({ team }) => team, "word"],
  ["Algorithm", ({ algorithm }) => algorithm.name],
  ["Progress", ({ status }) => progress(status.counts, status.phase), "progress"],
  ["Nodes", ({ status }) => count(nodes(status)), "number"],
  ["Carbon", ({ receipt }, grams) => emitted(receipt, grams), "number"],
  ["Submitted", ({ status }) => time(status.submitted_at)],
];

async function everyUnfinished(team, cursor) {
  const { ensembles, next } = await get(["ensembles"], { team, cursor, ended: false, limit: LARGEST_PAGE });
  return next ? [...ensembles, ...(await everyUnfinished(team, next))] : ensembles;
}

/** All that are unfinished come first, however old they are. */
export function ensembles({ refresh, seesAll }) {
  const list = listing(refresh, seesAll && labelled("Team", teamChoice("team")));

  async function load() {
    const query = list.query();
    const unfinished = list.isFirstPage() ? await everyUnfinished(query.team) : [];
    const { ensembles: ended, next } = await get(["ensembles"], { ...query, ended: true, limit: PAGE });
    const byKey = new Map([...unfinished, ...ended].map((each) => [keyOf(each), each])); // one may have just ended
    return { rows: [...byKey.values()], next };
  }

  function render({ rows, next }) {
    if (rows.length || !list.isFirstPage()) return card(null, table(COLUMNS, rows, keyOf), list.pager(next));
    if (list.isFiltered()) return empty("No ensemble matches", "Clear the filter to see more.");
    const advice = "An ensemble is a queue of like tasks that scales its own nodes.";
    return empty("No ensemble yet", advice, "lowtide ensemble submit FILE");
  }

  return { title: "Ensembles", tools: list.tools, load, render };
}

export function ensemble({ name, query: address, act, mayChange }) {
  const [path, query] = [["ensembles", name], { team: address.get("team") }];
  const change = (verb) => () => act(() => post([...path, verb.toLowerCase()], undefined, query));
  const cancel = () => confirm(`Cancel ${name}?`) && act(() => send("DELETE", path, { query }));

  async function load() {
    const record = await get(path, query);
    query.team = record.team; // a namesake that comes later must not take its place
    return record;
  }

  function render(record, width) {
    const { status, receipt, members } = record;
    const mayAct = mayChange && ["Running", "Paused"].includes(status.phase);
    const verb = status.phase === "Paused" ? "Resume" : "Pause";
    const itsJobs = h("a", { href: `#/jobs?${new URLSearchParams({ ensemble: name, ...query })}` }, "Its jobs");
    return [
      toolbar([badges(status), itsJobs],
        mayAct && h("button", { onclick: change(verb) }, verb),
        mayAct && h("button.danger", { onclick: cancel }, "Cancel")),
      status.message && h("p", status.message),
      tiles(
        ...carbonTiles(receipt),
        ["Cost", ...cost(record)],
        ["Node-hours", figure(receipt.node_hours), `${figure(receipt.idle_node_hours)} idle, not in the carbon`],
        ["Nodes", count(nodes(status)), `${plural(status.counts.running, "task")} running`]),
      withoutSaving(receipt),
      h("div.pair",
        card("Progress", progress(status.counts, status.phase), sizes(status, members, chartWidth(width, 3 / 5))),
        card("The ensemble", details(record))),
      card("Members", memberTable(record)),
      card("Groups", groupTable(status)),
      status.history.length > 0 && historyOf(status.history),
    ];
  }

  return { title: name, load, render };
}

/** Members may have prices of their own. The tasks' receipts are at the clusters' prices. The two are never added. */
function cost({ members, receipt: { cost, task_costs: tasks } }) {
  const unpriced = members.filter((member) => !member.price_per_node_hour).length;
  const leftOut = (number, noun) => (number ? `, without ${plural(number, noun)} of no known price` : "");
  const ofTasks = `for its tasks, at the clusters' prices${leftOut(tasks.jobs_without_cost, "task")}`;
  if (unpriced < members.length) {
    const ofNodes = `for its node-hours${leftOut(unpriced, "member")}`;
    return [money(cost), tasks.cost == null ? ofNodes : `${ofNodes}; ${money(tasks.cost)} ${ofTasks}`];
  }
  return [money(tasks.cost), tasks.cost == null ? "No member or receipt has a price" : ofTasks];
}

function details({ team, user, project, members, algorithm, home_cluster, status }) {
  const at = (stamp) => stamp && `${moment(stamp)} (${when(stamp)})`;
  return facts(
    ["Team", team],
    ["User", user],
    ["Project", project],
    ["Clusters", [...new Set(members.map((member) => member.cluster))].join(", ")],
    ["Home", home_cluster],
    ["Algorithm", algorithm.name],
    ["Submitted", at(status.submitted_at)],
    ["Deadline", at(status.deadline) ?? "None"],
    ["Ended", at(status.completion_time)]);
}

function memberTable({ members, status }) {
  const clusters = new Map(members.map(({ name, cluster }) => [name, cluster]));
  return table([
    ["Member", (each) => each.name, "word"],
    ["Cluster", (each) => place(clusters.get(each.name), each.gpu_type), "word"],
    ["Busy", (each) => `${each.busy} of ${each.size}`, "number"],
    ["Pace", (each) => each.pace],
    ["Why", (each) => each.message || NOTHING, "text"],
  ], status.members);
}

const groupTable = ({ groups, phase }) =>
  table([
    ["Group", (each) => each.name, "name"],
    ["Progress", (each) => progress(each.counts, phase), "progress"],
    ["Runtime", (each) => (each.runtime_seconds == null ? NOTHING : duration(each.runtime_seconds)), "number"],
  ], groups);

const historyOf = (history) =>
  card("History",
    table([
      ["When", (each) => moment(each.at)],
      ["Member", (each) => each.member, "word"],
      ["Action", (each) => each.action],
      ["Size", (each) => each.size, "number"],
      ["Why", (each) => each.reason, "text"],
    ], history.toReversed()),
    history.length >= HISTORY_SHOWN && note(`These are the latest ${HISTORY_SHOWN} changes of size.`));

/** The record holds only the latest changes, so a long history starts where they do. */
function sizes({ history, submitted_at, completion_time }, members, width) {
  const isWhole = history.length < HISTORY_SHOWN;
  const start = Date.parse(isWhole ? submitted_at : history[0].at);
  const changes = (name) => history.filter((each) => each.member === name).map((each) => [Date.parse(each.at), each.size]);
  const series = members.map(({ name, size, min_size }) => ({
    name,
    points: [...(isWhole ? [[start, size ?? min_size]] : []), ...changes(name)],
  }));
  const most = Math.max(1, ...series.flatMap(({ points }) => points.map(([, size]) => size)));
  const end = completion_time ? Date.parse(completion_time) : Date.now();
  return chart({ title: "Nodes", series, start, end, high: most + (most % 2), label: count, width });
}
