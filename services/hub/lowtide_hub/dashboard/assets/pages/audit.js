import { get } from "../api.js";
import { h } from "../dom.js";
import { moment, sentence } from "../format.js";
import { labelled, listing, textFilter } from "../listing.js";
import { teamChoice } from "../names.js";
import { badge, card, choice, empty, note } from "../parts.js";

const KINDS = ["cluster", "group", "folder", "team", "token", "job", "ensemble", "release", "restore", "month", "host"];
const TEAMS_KINDS = ["team", "token", "job", "ensemble"];
/** Teams may share these names. */
const WORK = /^(job|ensemble)\./;
const [PAGE, REFRESH_MS] = [50, 5000];

export function audit({ refresh, seesAll }) {
  const kinds = (seesAll ? KINDS : TEAMS_KINDS).map((name) => [name, name]);
  const list = listing(refresh,
    labelled("Kind", choice("action", [["", "Any kind"], ...kinds])),
    textFilter("subject", "Subject"),
    textFilter("actor", "Actor"),
    seesAll && labelled("Team", teamChoice("team")));

  function render({ entries, next }) {
    if (entries.length || !list.isFirstPage()) return card(null, h("ol.changes", entries.map(draw)), list.pager(next));
    return list.isFiltered()
      ? empty("No change matches", "Clear a filter to see more. Names must be whole.")
      : empty("No change yet", "Each change by the admin or a team will be listed here.");
  }

  const load = () => get(["audit"], { ...list.query(), limit: PAGE });
  return { title: "Audit log", tools: list.tools, load, render, refreshMs: REFRESH_MS };
}

const draw = ({ at, actor, action, subject, team, before, after }) =>
  h("li",
    h("h3", subject, WORK.test(action) && team && ` of the team ${team}`, badge(action)),
    note(h("time", { datetime: at }, moment(at)), ` by ${actor}`),
    h("ul", lines(before, after).map((line) => h("li", sentence(line)))));

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const written = (value) => (value === null || value === "" ? "none" : typeof value === "string" ? value : JSON.stringify(value));

/** Each object in the one list that the other lacks. */
function items(done, list, others) {
  const [own, rest] = [list, others].map((each) => (Array.isArray(each) ? each : []));
  const kept = new Set(rest.map(written));
  return own.filter((each) => isObject(each) && !kept.has(written(each))).map((each) => `${done} (${lines({}, each).join(", ")})`);
}

/** As in `quota.cpu: 4 → 8`. Of what was added or removed, only the fields that are set are given. */
function lines(before, after, within = "") {
  const [was, is] = [before, after].map((side) => new Map(isObject(side) ? Object.entries(side) : []));
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((name) => {
    const [old, fresh] = [was.get(name), is.get(name)];
    if (isObject(old) || isObject(fresh)) return lines(old, fresh, `${within}${name}.`);
    const changed = [...items("removed", old, fresh), ...items("added", fresh, old)];
    if (changed.length) return changed.map((each) => `${within}${name}: ${each}`);
    if (was.has(name) && is.has(name)) return `${within}${name}: ${written(old)} → ${written(fresh)}`;
    const only = is.has(name) ? fresh : old;
    return only === null || only.length === 0 ? [] : `${within}${name}: ${is.has(name) ? "" : "was "}${written(only)}`;
  });
}
