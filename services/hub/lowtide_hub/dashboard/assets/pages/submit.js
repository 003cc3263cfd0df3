import { post, Problem, send } from "../api.js";
import { h } from "../dom.js";
import { bodyOf, jobFields, markFaults, runsSomething } from "../jobs/form.js";
import { drawQuote, laterQuotes } from "../jobs/quote.js";
import { inFormWords, refusal } from "../jobs/wording.js";
import { fillIn, recall, remember } from "../memory.js";
import { note, pageOf } from "../parts.js";

const [TYPING_MS, REFRESH_MS] = [300, 10_000];
const FOR_THE_DEMO = { runtime_minutes: "4s", deadline_minutes: "10s" };

export function submit({ refresh, clear, act, seesAll }) {
  let typing;
  // Every try goes under one id, so a Submit after a lost reply is a repeat and not a second job.
  let ownId = recall().ownId ?? freshId();
  const useId = (id) => remember({ ownId: (ownId = id) });

  function oninput() {
    clear(note("Working out the quote…"));
    markFaults(form, []);
    clearTimeout(typing);
    typing = setTimeout(refresh, TYPING_MS);
  }

  async function submitJob() {
    const body = bodyOf(form);
    if (!runsSomething(body)) {
      form.elements.command.focus();
      throw refusal("command", "is empty, so nothing would run", "Give a command, or an image that has its own");
    }
    useId(ownId);
    const reply = await send("POST", ["appwrappers"], { body: { job_id: ownId, ...body } }).catch((problem) => {
      if (problem.status !== 409) throw inFormWords(problem);
      throw body.job_id ? idTaken(body) : arrivedEarlier(body);
    });
    if (reply.status !== 201 && body.job_id) throw idTaken(body);
    const { job_id, metadata } = await reply.json();
    useId(freshId());
    if (form.isConnected) location.hash = pageOf("jobs", job_id, metadata.team);
  }

  function arrivedEarlier(body) {
    const message = `Your earlier Submit did arrive, as ${ownId}. Submit again to run this changed job as well.`;
    const problem = withLink(new Problem(409, message), { ...body, job_id: ownId });
    useId(freshId());
    return problem;
  }

  function fitToDemo() {
    fillIn(form, FOR_THE_DEMO);
    form.dispatchEvent(new Event("input"));
  }

  function render({ refused, ...quoted }) {
    markFaults(form, refused?.errors ?? []);
    if (refused) return drawRefusal(refused);
    return [
      !runsSomething(quoted.body) && note("This is the quote for a job of this size. Give it a command to submit it."),
      drawQuote(quoted, fitToDemo),
    ];
  }

  function onsubmit(event) {
    event.preventDefault();
    act(submitJob);
  }

  const fields = jobFields({ isAdmin: seesAll });
  const form = h("form.card", { oninput, onsubmit, novalidate: true }, fields, h("button.primary", "Submit"));
  return { title: "Submit a job", form, load: () => quoteFor(form), render, refreshMs: REFRESH_MS };
}

function freshId() {
  const bytes = [...crypto.getRandomValues(new Uint8Array(6))];
  return `job-${bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
}

const withLink = (problem, { job_id, team = "admin" }) =>
  Object.assign(problem, { link: h("a", { href: pageOf("jobs", job_id, team) }, "Open that job") });

function idTaken(body) {
  const message = `'${body.job_id}' is taken, and a used id runs nothing new`;
  return withLink(refusal("job_id", message, "Choose another, or leave it empty"), body);
}

async function quoteFor(form) {
  try {
    const body = bodyOf(form);
    const quote = await post(["quote"], body);
    return quote.id_taken ? { refused: idTaken(body) } : { body, quote, later: await laterQuotes(body, quote) };
  } catch (problem) {
    if (problem.status !== 422) throw problem;
    return { refused: inFormWords(problem) };
  }
}

const drawRefusal = ({ message, link }) =>
  h("section.card.refusal", { role: "status" },
    h("h2", "It would be refused"),
    message.split("\n").map((line) => h("p.alert.mild", line, link && [" ", link.cloneNode(true)])));
