import { get, post, send } from "../api.js";
import { chart, chartWidth } from "../charts.js";
import { h } from "../dom.js";
import { count, duration, emitted, figure, moment, NOTHING, place, plural } from "../format.js";
import { badge, card, empty, linkTo, meter, table, tiles, time } from "../parts.js";
import { carbonTiles, withoutSaving } from "../totals.js";

function progress({ counts: { waiting, running, succeeded, failed, cancelled } }) {
  const ended = succeeded + failed + cancelled;
  const total = ended + waiting + running;
  return meter("Ended", ended, total, `${count(ended)} of ${count(total)}${failed ? `, ${count(failed)} failed` : ""}`);
}

const nodes = ({ members }) => members.reduce((sum, member) => sum + member.size, 0);

const COLUMNS = [
  ["Ensemble", ({ name, team }) => linkTo("ensembles", name, team), "name"],
  ["Phase", ({ status }) => [badge(status.phase), status.late && badge("Late")]],
  ["Team", ({ team }) => team],
  ["Algorithm", ({ algorithm }) => algorithm.name],
  ["Progress", ({ status }) => progress(status), "progress"],
  ["Nodes", ({ status }) => count(nodes(status)), "number"],
  ["Carbon", ({ receipt }) => emitted(receipt), "number"],
  ["Submitted", ({ status }) => time(status.submitted_at)],
];

export const ensembles = () => ({
  title: "Ensembles",
  load: () => get(["ensembles"], { limit: 50 }),
  render: ({ ensembles }) => ensembles.length
    ? card(null, table(COLUMNS, ensembles, ({ name, team }) => `${team}/${name}`))
    : empty("No ensemble yet", "An ensemble is a queue of like tasks that scales its own nodes.", "lowtide ensemble submit FILE"),
});

export function ensemble({ name, query: address, act, mayChange }) {
  const [path, query] = [["ensembles", name], { team: address.get("team") }];
  const button = (label, action, kind = "") => h(`button${kind}`, { onclick: action }, label);

  async function load() {
    const record = await get(path, query);
    query.team = record.team; // a namesake that comes later must not take its place
    return record;
  }

  function render({ status, receipt, members, algorithm }, width) {
    const isLive = ["Running", "Paused"].includes(status.phase);
    const verb = status.phase === "Paused" ? "Resume" : "Pause";
    return [
      h("div.tools", badge(status.phase), status.late && badge("Late"), h("span", status.message),
        mayChange && isLive && button(verb, () => act(() => post([...path, verb.toLowerCase()], undefined, query))),
        mayChange && isLive && button("Cancel", () => confirm(`Cancel ${name}?`) && act(() => send("DELETE", path, { query })), ".danger"),
        h("a", { href: `#/jobs?${new URLSearchParams({ ensemble: name, ...query })}` }, "Its jobs")),
      tiles(
        ...carbonTiles(receipt),
        ["Node-hours", figure(receipt.node_hours), `${figure(receipt.idle_node_hours)} idle, not in the carbon`],
        ["Nodes", count(nodes(status)), `${plural(status.counts.running, "task")} running`]),
      withoutSaving(receipt),
      card(algorithm.name, progress(status), sizes(status, members, chartWidth(width, 1))),
      h("div.pair",
        card("Members", table([
          ["Member", (each) => place(each.name, each.gpu_type)],
          ["Busy", (each) => `${each.busy} of ${each.size}`, "number"],
          ["Pace", (each) => each.pace],
          ["Why", (each) => each.message || NOTHING, "text"],
        ], status.members)),
        card("Groups", table([
          ["Group", (each) => each.name],
          ["Progress", progress, "progress"],
          ["Runtime", (each) => (each.runtime_seconds == null ? NOTHING : duration(each.runtime_seconds)), "number"],
        ], status.groups))),
      status.history.length > 0 && card("History", table([
        ["When", (each) => moment(each.at)],
        ["Member", (each) => each.member],
        ["Action", (each) => each.action],
        ["Size", (each) => each.size, "number"],
        ["Why", (each) => each.reason, "text"],
      ], status.history.toReversed())),
    ];
  }

  return { title: name, load, render };
}

/** The record holds only the latest changes, so a long history starts where they do. */
function sizes({ history, submitted_at, completion_time }, members, width) {
  const isWhole = history.length < 200;
  const start = Date.parse(isWhole ? submitted_at : history[0].at);
  const series = members.map(({ name, size, min_size }) => ({
    name,
    points: [...(isWhole ? [[start, size ?? min_size]] : []), ...history.filter((each) => each.member === name).map((each) => [Date.parse(each.at), each.size])],
  }));
  const most = Math.max(1, ...series.flatMap(({ points }) => points.map(([, size]) => size)));
  const end = completion_time ? Date.parse(completion_time) : Date.now();
  return chart({ title: "Nodes", series, start, end, high: most + (most % 2), label: count, width });
}
