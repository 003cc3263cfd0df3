// A job's output. It follows the end, says what it leaves out, and offers all that the hub has.

import { send } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { download } from "../pages/reports.js";
import { card, note } from "../parts.js";
import { drawPieces, piecesOf } from "./terminal.js";

const SHOWN = 100_000;
/** The cut moves in steps, so that the text does not slide under a reader with each new line. */
const STEP = 20_000;
const KEPT_BYTES = 2 ** 20;

export function jobOutput(path, query, act) {
  /** `chosen` is an earlier attempt's number. Without one, the latest is shown. */
  let [kept, showsAll, chosen] = [{}, false, null];

  /** The output of an attempt that has ended is read only once. */
  async function load({ status, spec }) {
    const number = chosen ?? status.attempts.length;
    const attempt = status.attempts[number - 1];
    if (!attempt) return {};
    const isKept = kept.text && kept.number === number && kept.showsAll === showsAll;
    if (isKept && attempt.ended_at && kept.endedAt === attempt.ended_at) return kept;
    try {
      const text = await (await send("GET", [...path, "logs"], { query: { ...query, attempt: number } })).text();
      return (kept = { ...prepared(text, spec.cluster_size, showsAll), number, endedAt: attempt.ended_at, showsAll });
    } catch (problem) {
      return { number, failure: `The output cannot be read: ${problem.message}` };
    }
  }

  /** A job that was retried, moved or paused has an output for each attempt. */
  function whichAttempt(number, { attempts, completion_time }) {
    const waitsAgain = !completion_time && Boolean(attempts.at(-1)?.ended_at);
    if (attempts.length < 2 && !waitsAgain) return null;
    const turn = (label, to) => {
      const onclick = () => act(async () => (chosen = to < attempts.length ? to : null));
      return h("button", { onclick, disabled: !attempts[to - 1], "data-key": label }, label);
    };
    return [
      note(`This is attempt ${number} of ${attempts.length}, on ${attempts[number - 1].site.cluster}.`,
        waitsAgain && number === attempts.length && " The next has not started."),
      attempts.length > 1 && h("div.tools", { "data-key": "attempts" }, turn("Earlier attempt", number - 1), turn("Later attempt", number + 1)),
    ];
  }

  function draw({ number, text, pieces, hidden, isCutByHub, failure }, { job_id, status }) {
    const attempt = status.attempts[number - 1];
    const none = attempt?.started_at || attempt?.ended_at || status.completion_time ? "There is none." : "It has not started.";
    const which = whichAttempt(number, status);
    if (!text) return card("Output", which, note(failure ?? none));
    const showAll = () => act(async () => (showsAll = true));
    const save = () => act(() => download([...path, "logs"], { ...query, attempt: number }, `${job_id}.log`));
    return card("Output",
      which,
      isCutByHub && note("The hub keeps only the last 1 MiB of a job's output, so its start may be gone."),
      hidden > 0 && note(`The first ${count(hidden)} of ${count(text.length)} characters are not shown.`),
      h("pre", { tabindex: 0, "data-follow": true }, drawPieces(pieces)),
      h("div.tools",
        h("button", { onclick: save, "data-key": "save" }, "Download"),
        hidden > 0 && h("button", { onclick: showAll, "data-key": "all" }, "Show all")));
  }

  return { load, draw };
}

/** Each of a job's containers has an equal share of what the hub keeps, and loses up to a line where that is cut. */
function prepared(text, containers, showsAll) {
  const hidden = showsAll ? 0 : cutIn(text);
  const isCutByHub = new Blob([text]).size > (0.99 * KEPT_BYTES) / containers;
  return { text, hidden, isCutByHub, pieces: piecesOf(text.slice(hidden)) };
}

/** At the start of a line, if one is near. */
function cutIn(text) {
  const at = Math.max(0, Math.floor((text.length - SHOWN) / STEP) * STEP);
  return at && at + text.slice(at, at + STEP).indexOf("\n") + 1;
}
