import { get, post, send } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { details, isWaiting, why } from "../jobs/details.js";
import { jobOutput } from "../jobs/output.js";
import { drawReceipt } from "../jobs/receipt.js";
import { asPast, inFormWords, minutesOf } from "../jobs/wording.js";
import { badge, card, field, jobBadges, note, table, toolbar } from "../parts.js";
import { pipeline } from "../pipeline.js";

const UNDONE = ["Failed", "Cancelled"];
const HISTORY = [
  ["When", (event) => moment(event.at)],
  ["Event", (event) => event.type],
  ["Detail", (event) => asPast(event.message), "text"],
];

export function job({ name, query: address, act, mayChange, mayStartNow }) {
  const [path, query] = [["appwrappers", name], { team: address.get("team") }];
  const output = jobOutput(path, query, act);

  async function load() {
    const record = await get(path, query);
    query.team = record.metadata.team; // a namesake that comes later must not take its place
    const part = (name) => get([...path, name], query);
    const [{ events }, graph, logs] = await Promise.all([part("events"), part("pipeline"), output.load(record)]);
    return { record, events, graph, logs };
  }

  function buttons(record, graph) {
    const { status, spec } = record;
    const button = (label, verb) =>
      h("button.primary", { "data-key": verb, onclick: () => act(() => post([...path, verb], undefined, query)) }, label);
    const cancel = () => confirm(`Cancel ${name}?`) && act(() => send("DELETE", path, { query }));
    const mayStart = mayStartNow && (isWaiting(record) || status.paused_until) && !status.held;
    const isCutOff = graph.steps.some((step) => status.waits_for.includes(step.job_id) && UNDONE.includes(step.phase));
    const mayRetry = UNDONE.includes(status.phase) && !isCutOff && !spec.task && !spec.in_place;
    return [
      mayStart ? button("Start now", "start-now") : mayRetry && button("Retry", "retry"),
      !status.completion_time && h("button.danger", { onclick: cancel }, "Cancel"),
    ];
  }

  async function changeDeadline(form) {
    const minutes = minutesOf(form.elements.deadline.value, "deadline");
    const body = { deadline: new Date(Date.now() + minutes * 60_000).toISOString() };
    await send("PATCH", path, { query, body }).catch((problem) => {
      // A job's runtime cannot be changed, so that part of the hub's advice is left out.
      for (const fault of problem.errors) fault.suggestion = fault.suggestion.replace(", or lower runtime_minutes", "");
      throw inFormWords(problem);
    });
    form.reset();
  }

  function deadlineForm({ spec }) {
    function onsubmit(event) {
      event.preventDefault();
      act(() => changeDeadline(event.target));
    }
    const input = h("input", { name: "deadline", placeholder: "as in 2h", autocomplete: "off" });
    const current = spec.deadline ? `It must end by ${moment(spec.deadline)}.` : "It has no deadline.";
    return h("form.card", { onsubmit },
      h("div.row.ends", field("New deadline, from now", input), h("button", "Change deadline")),
      note(`${current} An earlier one may start it sooner, and a later one may save more.`));
  }

  function render({ record, events, graph, logs }) {
    const { status, metadata, receipt } = record;
    const state = [jobBadges(status), status.overrun && badge("Overran", "late")];
    return [
      toolbar(state, ...(mayChange ? buttons(record, graph) : [])),
      receipt && drawReceipt(receipt),
      graph.steps.length > 1 && keyed("pipeline", pipeline(graph, record.job_id, metadata.team)),
      h("div.pair", h("div.stack", why(record), mayChange && isWaiting(record) && deadlineForm(record)), details(record)),
      keyed("output", output.draw(logs, record)),
      keyed("history", card("History", table(HISTORY, events))),
    ];
  }

  return { title: name, load, render };
}

/** A card that comes above it must not take over its element, or it would lose its scrolling. */
function keyed(key, element) {
  element.dataset.key = key;
  return element;
}
