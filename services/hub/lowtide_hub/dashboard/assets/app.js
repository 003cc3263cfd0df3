// Signing in, choosing the page, and keeping it live.
//
// A page is a function of `{name, query, refresh, act, seesAll, mayChange}` that returns `{title, tools, form, load, render}`.
// `tools` and `form` are built once, so typing is never disturbed. `render` draws what `load` gives, again and again.

import { get, post, send, session } from "./api.js";
import { h, update } from "./dom.js";
import { audit } from "./pages/audit.js";
import { ensemble, ensembles } from "./pages/ensembles.js";
import { fleet } from "./pages/fleet.js";
import { hosts } from "./pages/hosts.js";
import { job } from "./pages/job.js";
import { jobs } from "./pages/jobs.js";
import { reports } from "./pages/reports.js";
import { submit } from "./pages/submit.js";
import { teams } from "./pages/teams.js";
import { traffic } from "./pages/traffic.js";
import { choice, empty, field } from "./parts.js";
import { finishSignOn, isBackFromProvider, leaveForProvider } from "./sign-on.js";

const PAGES = {
  "": { label: "Fleet", list: fleet },
  jobs: { label: "Jobs", list: jobs, one: job },
  traffic: { label: "Traffic", list: traffic, forAdmin: true },
  ensembles: { label: "Ensembles", list: ensembles, one: ensemble },
  hosts: { label: "Hosts", list: hosts, forAdmin: true },
  reports: { label: "Reports", list: reports },
  teams: { label: "Teams", list: teams },
  audit: { label: "Audit", list: audit },
  submit: { label: "Submit", list: submit, changes: true },
};
const [REFRESH_MS, NARROWEST, THEME] = [1500, 240, "lowtide.theme"];
const [main, nav, account] = ["main", "nav", "account"].map((id) => document.getElementById(id));

let caller = null;
let routing = 0;
let leave = () => {};

const seesAll = () => caller.is_admin || caller.is_auditor;
const isOffered = (page) => (seesAll() || !page.forAdmin) && !(caller.is_auditor && page.changes);

async function route() {
  leave();
  const mine = ++routing;
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) history.replaceState(null, "", "#/");
  try {
    if (linked || (session.token && !caller)) await signIn(linked ?? session.token);
  } catch (problem) {
    if (mine !== routing) return;
    if (problem.status === 403) return signOut(problem.message);
    return problem.status === 401 ? showSignIn("That token or link is not valid, or has expired. A link works only once.") : unreachable(problem);
  }
  if (mine !== routing) return;
  if (!caller) return showSignIn();
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, name] = path.split("/");
  drawHeader(section);
  const page = Object.hasOwn(PAGES, section) && PAGES[section][name ? "one" : "list"];
  if (page && caller.is_auditor && !isOffered(PAGES[section])) return main.replaceChildren(empty("Not for auditors", "An auditor reads everything, and changes nothing."));
  if (!page || !isDecodable(name)) return main.replaceChildren(empty("No such page", "Choose one from the top."));
  show(page, { name: name && decodeURIComponent(name), query: new URLSearchParams(search), seesAll: seesAll(), mayChange: !caller.is_auditor });
}

function isDecodable(text) {
  try {
    return Boolean(decodeURIComponent(text));
  } catch {
    return false;
  }
}

async function signIn(token) {
  session.token = token;
  caller = null;
  if (!/^(session|login)\./.test(token)) session.token = (await post(["sessions"])).token;
  caller = await get(["whoami"]);
}

async function signOut(why) {
  leave();
  const problem = await send("DELETE", ["sessions"]).then(() => null, (problem) => problem);
  const isEnded = !problem || problem.status === 401;
  showSignIn(isEnded ? why : `${problem.message} This tab is signed out, but the session lasts until it expires.`);
}

function showSignIn(why) {
  leave();
  session.token = session.team = caller = null;
  drawHeader();
  document.title = "Sign in · Lowtide";
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    session.token = input.value.trim();
    route();
  };
  const provider = h("div");
  const onclick = () => leaveForProvider().catch((problem) => showSignIn(problem.message));
  get(["sign-on"]).then(({ enabled }) => enabled && update(provider, h("button.primary", { type: "button", onclick }, "Use single sign-on")), () => {});
  main.replaceChildren(h("form.card.sign-in", { onsubmit },
    h("h1", "Sign in"),
    why && h("p.alert", { role: "alert" }, why),
    provider,
    field("Token", input, ["Your team's, or the admin's from ", h("code", "lowtide token"), "."]),
    h("button.primary", "Sign in")));
  input.focus();
}

function unreachable(problem) {
  main.replaceChildren(h("p.alert", { role: "alert" }, `${problem.message} Trying again.`));
  const timer = setTimeout(route, REFRESH_MS);
  leave = () => clearTimeout(timer);
}

function show(makePage, given) {
  const [trouble, refused, body] = [h("div", { role: "alert" }), h("div", { role: "alert" }), h("div.body", h("p.note", "Loading…"))];
  let [turn, timer, data, hasLeft] = [0, null, null, false];
  const draw = () => data && update(body, page.render(data, Math.max(NARROWEST, body.clientWidth)));

  /** A slow hub is asked less often, and a hidden tab not at all. A failure leaves the last picture up, marked as old. */
  async function refresh() {
    if (hasLeft) return;
    clearTimeout(timer);
    const [mine, began] = [++turn, performance.now()];
    const outcome = document.hidden && data ? { data } : await page.load().then((data) => ({ data }), (problem) => ({ problem }));
    if (mine !== turn) return;
    if (outcome.problem?.status === 401) return showSignIn("Your session has ended.");
    data = outcome.data ?? data;
    const more = data ? " What you see may be out of date." : "";
    update(trouble, outcome.problem && h("p.alert", outcome.problem.message + more));
    timer = setTimeout(refresh, Math.max(page.refreshMs ?? REFRESH_MS, 5 * (performance.now() - began)));
    data ? draw() : update(body);
  }

  async function act(action) {
    update(refused);
    await action().catch((problem) => update(refused, h("p.alert", problem.message)));
    refresh();
  }

  const page = makePage({ ...given, refresh, act });
  document.title = `${page.title} · Lowtide`;
  main.replaceChildren(h("div.heading", h("h1", page.title), page.tools), trouble, refused, page.form ? h("div.beside", page.form, body) : body);
  main.focus({ preventScroll: true });
  window.onresize = draw;
  leave = () => {
    clearTimeout(timer);
    [turn, hasLeft, window.onresize] = [turn + 1, true, null];
  };
  refresh();
}

function drawHeader(section) {
  const pages = Object.entries(PAGES).filter(([, page]) => caller && isOffered(page));
  update(nav, pages.map(([path, { label }]) => h("a", { href: `#/${path}`, "aria-current": path === section && "page" }, label)));
  update(account,
    h("button", { onclick: switchTheme }, "Light or dark"),
    caller && roleChoice(),
    caller && h("button", { onclick: () => signOut() }, `Sign out ${caller.user ?? caller.team}`));
}

/** For a person who is in several teams, or who is an auditor and in a team. */
function roleChoice() {
  const roles = [...(caller.may_audit ? [["", "Auditor"]] : []), ...caller.teams.map((name) => [name, name])];
  if (caller.is_admin || roles.length < 2) return null;
  const select = choice("role", roles, caller.is_auditor ? "" : caller.team);
  select.ariaLabel = "Act as";
  select.oninput = ({ target }) => {
    [session.team, caller] = [target.value, null];
    route();
  };
  return select;
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (dataset.theme = isDark ? "light" : "dark"));
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
document.getElementById("skip").onclick = () => main.focus();
window.onhashchange = route;
isBackFromProvider() ? finishSignOn().then(route, (problem) => showSignIn(problem.message)) : route();
