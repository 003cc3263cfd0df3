// The pieces that pages are made of.

import { h } from "./dom.js";
import { inOneUnit, moment, NOTHING, when } from "./format.js";

export const card = (title, ...children) => h("section.card", title && h("h2", title), children);
export const badge = (text, kind = text) => h("span.badge", { "data-kind": kind.toLowerCase() }, text);
/** A paused job's phase is Pending, like that of one that has never run. */
export const jobBadges = ({ phase, paused_until, late }) => [badge(phase), paused_until && badge("Paused"), late && badge("Late")];
export const note = (...children) => h("p.note", children);
/** The page of a job or an ensemble. Teams may share a name, and with no team it means the admin's own. */
export const pageOf = (section, name, team) =>
  `#/${section}/${encodeURIComponent(name)}${team === "admin" ? "" : `?${new URLSearchParams({ team })}`}`;
export const linkTo = (section, name, team) => h("a", { href: pageOf(section, name, team) }, name);
export const time = (stamp) => (stamp ? h("time", { datetime: stamp, title: moment(stamp) }, when(stamp)) : NOTHING);

/** A time that is only planned. It has not happened, so it is never in the past. */
export const whenDue = (stamp) => (Date.parse(stamp) <= Date.now() ? "now" : when(stamp));
export const planned = (stamp) => (stamp ? h("time", { datetime: stamp, title: moment(stamp) }, whenDue(stamp)) : NOTHING);

/**
 * What state a thing is in, and the buttons that act on it. Each of `buttons` has a place of its own, which stays empty
 * while it is false. So no button moves under the pointer when the state changes.
 */
export const toolbar = (state, ...buttons) =>
  h("div.toolbar",
    h("div.tools", state),
    buttons.some(Boolean) && h("div.actions", buttons.map((button, index) => h("div", { "data-key": index }, button))));

export const empty = (title, advice, command) =>
  h("div.empty", h("h2", title), h("p", advice), command && h("code", command));

export const tiles = (...entries) =>
  h("dl.tiles", entries.filter(Boolean).map(([label, value, detail]) => h("div", h("dt", label), h("dd.value", value), h("dd.detail", detail))));

export const facts = (...entries) =>
  h("dl.facts", entries.filter((entry) => entry?.[1]).map(([label, value]) => [h("dt", label), h("dd", value)]));

export const meter = (label, used, limit, text) =>
  h("div.meter", h("span", label), h("span.amount", text), h("progress", { value: Math.min(used, limit), max: limit || 1, "aria-label": label, "data-full": used >= limit * 0.9 && used > 0 }));

/** A column is `[heading, (row, grams) => cell, class]`. That `grams` writes the whole column in one unit. */
export function table(columns, rows, keyOf) {
  const cells = columns.map(([heading, cell, kind]) =>
    inOneUnit(rows, cell).map((each) => h("td", { class: kind, "data-heading": heading }, [each])));
  return h("div.scroll", { tabindex: 0, role: "region", "aria-label": columns.map(([heading]) => heading).join(", ") },
    h("table",
      h("thead", h("tr", columns.map(([heading, , kind]) => h("th", { scope: "col", class: kind }, heading)))),
      h("tbody", rows.map((row, at) => h("tr", { "data-key": keyOf?.(row) }, cells.map((column) => column[at]))))));
}

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export const choice = (name, options, chosen) =>
  h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
