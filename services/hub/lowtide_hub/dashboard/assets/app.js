// Signing in, and choosing the page.

import { get, NO_ANSWER, send, session } from "./api.js";
import { atWork } from "./buttons.js";
import { h, update } from "./dom.js";
import { REFRESH_MS, show } from "./live.js";
import { addressQuery, forgetForms, rememberFor } from "./memory.js";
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
const THEME = "lowtide.theme";
const NOT_VALID = "That token or link is not valid, or has expired. A link works only once.";
const ENDED = "Your session has ended.";
const [main, nav, account] = ["main", "nav", "account"].map((id) => document.getElementById(id));

let caller = null;
let opening = null;
let routing = 0;
let leave = () => {};

const seesAll = () => caller.is_admin || caller.is_auditor;
const isOffered = (page) => (seesAll() || !page.forAdmin) && !(caller.is_auditor && page.changes);

/** `given` is a token that was typed. A link's pass is taken from the address. Neither is stored. */
async function route(given) {
  leave();
  const mine = ++routing;
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) history.replaceState(null, "", "#/");
  given = linked || given;
  if (given) opening = openSession(given).finally(() => (opening = null));
  try {
    await opening;
    given = null;
    const known = session.read().token ? (caller ?? (await get(["whoami"]))) : null;
    if (mine !== routing) return;
    caller = known;
  } catch (problem) {
    if (mine !== routing) return;
    if (problem.status === 403) return signOut(problem.message);
    if (problem.status !== 401) return unreachable(problem, given);
    if (!given) return endSession(ENDED);
    // A link that is followed a second time must not sign the other tabs out.
    return session.read().token ? route() : showSignIn(NOT_VALID);
  }
  caller ? showPage() : showSignIn();
}

function routeAfresh() {
  caller = null;
  route();
}

function showPage() {
  const [section, name] = location.hash.replace(/^#\/?/, "").split("?")[0].split("/");
  drawHeader(section);
  const page = Object.hasOwn(PAGES, section) && PAGES[section][name ? "one" : "list"];
  if (page && caller.is_auditor && !isOffered(PAGES[section])) {
    return main.replaceChildren(empty("Not for auditors", "An auditor reads everything, and changes nothing."));
  }
  if (!page || !isDecodable(name)) return main.replaceChildren(empty("No such page", "Choose one from the top."));
  rememberFor(caller.user ?? caller.team);
  const rights = { seesAll: seesAll(), mayChange: !caller.is_auditor, mayStartNow: caller.may_start_now };
  const given = { name: name && decodeURIComponent(name), query: addressQuery(), ...rights };
  leave = show(main, page, given, () => endSession(ENDED));
}

function isDecodable(text) {
  try {
    return Boolean(decodeURIComponent(text));
  } catch {
    return false;
  }
}

async function openSession(token) {
  const isSession = /^(session|login)\./.test(token);
  const reply = await send(isSession ? "GET" : "POST", [isSession ? "whoami" : "sessions"], { as: { token } });
  session.keep(isSession ? token : (await reply.json()).token);
  caller = null;
}

async function signOut(why) {
  leave();
  const problem = await send("DELETE", ["sessions"]).then(() => null, (problem) => problem);
  if (!problem || problem.status === 401) return endSession(why);
  const cause = problem.status === NO_ANSWER ? "The hub did not answer." : problem.message;
  endSession(`${cause} This browser is signed out, but the session lasts until it expires.`);
}

function endSession(why) {
  session.forget();
  showSignIn(why);
}

function showSignIn(why) {
  leave();
  caller = null;
  drawHeader();
  document.title = "Sign in · Lowtide";
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (event) => {
    event.preventDefault();
    atWork(event.submitter, () => route(input.value.trim()));
  };
  const provider = h("div");
  const onclick = ({ target }) => atWork(target, leaveForProvider).catch((problem) => showSignIn(problem.message));
  const signOn = h("button.primary", { type: "button", onclick }, "Use single sign-on");
  get(["sign-on"]).then(({ enabled }) => enabled && update(provider, signOn), () => {});
  main.replaceChildren(h("form.card.sign-in", { onsubmit },
    h("h1", "Sign in"),
    why && h("p.alert", { role: "alert" }, why),
    provider,
    field("Token", input, ["Your team's, or the admin's from ", h("code", "lowtide token"), "."]),
    h("button.primary", "Sign in")));
  input.focus();
  forgetForms(); // last, since a field that loses the focus reports a change
}

function unreachable(problem, given) {
  main.replaceChildren(h("p.alert", { role: "alert" }, `${problem.message} Trying again.`));
  const timer = setTimeout(route, REFRESH_MS, given);
  leave = () => clearTimeout(timer);
}

function drawHeader(section) {
  const pages = Object.entries(PAGES).filter(([, page]) => caller && isOffered(page));
  const link = ([path, { label }]) => h("a", { href: `#/${path}`, "aria-current": path === section && "page" }, label);
  update(nav, pages.map(link));
  update(account,
    h("button", { onclick: switchTheme }, "Light or dark"),
    caller && roleChoice(),
    caller && h("button", { onclick: ({ target }) => atWork(target, signOut) }, `Sign out ${caller.user ?? caller.team}`));
}

/** For a person who is in several teams, or who is an auditor and in a team. */
function roleChoice() {
  const roles = [...(caller.may_audit ? [["", "Auditor"]] : []), ...caller.teams.map((name) => [name, name])];
  if (caller.is_admin || roles.length < 2) return null;
  const select = choice("role", roles, caller.is_auditor ? "" : caller.team);
  select.ariaLabel = "Act as";
  select.oninput = ({ target }) => {
    session.keep(session.read().token, target.value);
    routeAfresh();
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
window.onhashchange = () => route();
window.onpageshow = ({ persisted }) => persisted && routeAfresh(); // it heard nothing from other tabs while it was away
session.watch(routeAfresh);
isBackFromProvider() ? finishSignOn().then(routeAfresh, (problem) => showSignIn(problem.message)) : route();
