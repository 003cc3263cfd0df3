// Shows a page, and keeps it live.
//
// A page is a function of `{name, query, refresh, clear, act, seesAll, mayChange, mayStartNow}` that returns
// `{title, tools, form, load, render}`. `render` draws what `load` gives, again and again. `tools` and `form` are built
// once, so typing is never disturbed, and Back brings back the values of their named controls.

import { NO_ANSWER } from "./api.js";
import { atWork, pressedButton } from "./buttons.js";
import { following, h, update } from "./dom.js";
import { keepInAddress, keepInHistory, recall, remember } from "./memory.js";
import { note } from "./parts.js";

export const REFRESH_MS = 1500;
const NARROWEST = 240;

/** Returns the function that leaves the page. */
export function show(main, makePage, given, onSessionEnded) {
  const [trouble, refused] = [h("div", { role: "alert" }), h("div", { role: "alert" })];
  const [body, leaving] = [h("div.body", note("Loading…")), new AbortController()];
  let [turn, timer, data, scrolledTo] = [0, null, null, recall().scrollY];

  function draw() {
    if (!data) return;
    following(body, () => update(body, page.render(data, Math.max(NARROWEST, body.clientWidth))));
    if (scrolledTo) scrollTo(0, scrolledTo);
    scrolledTo = null;
  }

  function stopAsking() {
    clearTimeout(timer);
    return ++turn;
  }

  /** A slow hub is asked less often, and a hidden tab not at all. A failure leaves the last picture, marked as old. */
  async function poll() {
    if (leaving.signal.aborted) return;
    const [mine, began] = [stopAsking(), performance.now()];
    if (document.hidden && data) return;
    const { fresh, problem } = await page.load().then((fresh) => ({ fresh }), (problem) => ({ problem }));
    if (mine !== turn) return;
    if (problem?.status === 401) return onSessionEnded();
    data = fresh ?? data;
    update(trouble, problem && h("p.alert", problem.message, data && " What you see may be out of date."));
    const spared = problem?.status === NO_ANSWER ? 0 : 5 * (performance.now() - began);
    timer = setTimeout(poll, Math.max((!problem && page.refreshMs) || REFRESH_MS, spared));
    body.removeAttribute("aria-busy");
    data ? draw() : update(body);
  }

  /** For when the question has changed. The old answer is dimmed, and goes even if no new one comes. */
  function refresh() {
    data = null;
    body.setAttribute("aria-busy", "true");
    return poll();
  }

  /** Takes the answer away at once, and asks nothing until `refresh`. */
  function clear(...meanwhile) {
    stopAsking();
    data = null;
    update(body, meanwhile);
  }

  /** Does what a button is for. The button is at work until the page shows the outcome. */
  function act(action) {
    const button = pressedButton();
    const label = button ? `“${button.textContent}”` : "That";
    update(refused);
    return atWork(button, async () => {
      const problem = await action().then(() => null, (problem) => problem);
      if (!problem) return poll();
      update(refused, refusal(label, problem, () => update(refused)));
      poll(); // not waited for, so that whoever reads the refusal can press again at once
    });
  }

  const page = makePage({ ...given, refresh, clear, act });
  if (page.tools) keepInAddress(page.tools);
  if (page.form) keepInHistory(page.form);
  document.title = `${page.title} · Lowtide`;
  main.replaceChildren(
    h("div.heading", h("h1", page.title), page.tools),
    page.form ? h("div.beside", page.form, body) : body,
    h("div.notices", trouble, refused));
  main.focus({ preventScroll: true });

  const on = (target, type, listener) => target.addEventListener(type, listener, { signal: leaving.signal });
  on(window, "resize", draw);
  on(document, "visibilitychange", () => document.hidden || poll());
  on(document, "click", ({ target }) => target.closest?.("a") && remember({ scrollY }));
  on(main, "input", () => update(refused));
  poll();
  return () => {
    stopAsking();
    leaving.abort();
  };
}

/** It stays until the person moves on, so it tells what happened, and not how the hub is now. */
function refusal(label, { status, message, link }, dismiss) {
  const text = status === NO_ANSWER ? `${label} got no reply, so it may not have been done.`
    : status >= 500 ? `${label} failed: ${message}` : message;
  return h("div.alert", h("p", text, link && [" ", link]), h("button", { onclick: dismiss, "aria-label": "Dismiss" }, "×"));
}
