import { get } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { badge, card, choice, empty, note } from "../parts.js";

const KINDS = ["cluster", "group", "folder", "team", "token", "job", "ensemble", "release", "restore", "month", "host"];
const TEAMS_KINDS = ["team", "token", "job", "ensemble"];
const [PAGE, REFRESH_MS] = [50, 5000];

export function audit({ query, refresh, seesAll }) {
  let cursors = [];
  const text = (name, label) => h("input", { name, type: "text", placeholder: label, "aria-label": label, value: query.get(name) });
  const action = choice("action", [["", "Any kind"], ...(seesAll ? KINDS : TEAMS_KINDS).map((name) => [name, name])], query.get("action"));
  action.ariaLabel = "Kind";
  const filters = () => Object.fromEntries([...new FormData(tools)].filter(([, value]) => value));
  const turnTo = (stack) => () => {
    cursors = stack;
    history.replaceState(null, "", `#/audit?${new URLSearchParams(filters())}`);
    refresh();
  };
  const tools = h("form.tools", { role: "search", oninput: turnTo([]), onsubmit: (event) => event.preventDefault() },
    action, text("subject", "Subject"), text("actor", "Actor"), seesAll && text("team", "Team"));

  function render({ entries, next }) {
    if (!entries.length && !cursors.length) {
      return Object.keys(filters()).length
        ? empty("No change matches", "Clear a filter to see more. Names must be whole.")
        : empty("No change yet", "Each change by the admin or a team will be listed here.");
    }
    return card(null, h("ol.changes", entries.map(draw)),
      h("div.tools.pager",
        h("button", { disabled: !cursors.length, onclick: turnTo(cursors.slice(0, -1)) }, "Newer"),
        h("button", { disabled: !next, onclick: turnTo([...cursors, next]) }, "Older")));
  }

  const load = () => get(["audit"], { ...filters(), limit: PAGE, cursor: cursors.at(-1) });
  return { title: "Audit log", tools, load, render, refreshMs: REFRESH_MS };
}

const draw = ({ at, actor, action, subject, before, after }) =>
  h("li",
    h("h3", subject, badge(action)),
    note(h("time", { datetime: at }, moment(at)), ` by ${actor}`),
    h("ul", lines(before, after).map((line) => h("li", line))));

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const written = (value) => (value === null || value === "" ? "none" : typeof value === "string" ? value : JSON.stringify(value));

/** As in `quota.cpu: 4 → 8`. Of what was added or removed, only the fields that are set are given. */
function lines(before, after, within = "") {
  const [was, is] = [before, after].map((side) => new Map(isObject(side) ? Object.entries(side) : []));
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((name) => {
    const [old, fresh] = [was.get(name), is.get(name)];
    if (isObject(old) || isObject(fresh)) return lines(old, fresh, `${within}${name}.`);
    if (was.has(name) && is.has(name)) return `${within}${name}: ${written(old)} → ${written(fresh)}`;
    const only = is.has(name) ? fresh : old;
    return only === null || only.length === 0 ? [] : `${within}${name}: ${is.has(name) ? "" : "was "}${written(only)}`;
  });
}
