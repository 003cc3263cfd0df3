// The hub's REST API. The browser's tabs share one session. It is sent in a header, so no other site can use it.

import { withSentences } from "./format.js";

/** Hubs under different paths of one host each have their own. */
const SESSION = `lowtide.session${location.pathname.slice(1)}`;
const ANSWER_MS = 20_000;
export const NO_ANSWER = 0;

export class Problem extends Error {
  constructor(status, detail, errors = []) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

/**
 * `{token, team}`: a session's secret, never the token that opened it, and the team that a person has chosen to act for.
 * They are one value, so that another tab never sees one without the other.
 */
export const session = {
  read: () => JSON.parse(localStorage.getItem(SESSION)) ?? {},
  keep: (token, team) => localStorage.setItem(SESSION, JSON.stringify({ token, team })),
  forget: () => localStorage.removeItem(SESSION),
  /** Calls `listener` when another tab signs in or out, or acts for another team. */
  watch: (listener) => addEventListener("storage", ({ key }) => [SESSION, null].includes(key) && listener()),
};

/** `path` is a list of parts, so that no name can reach another route. */
export async function send(method, path, { query = {}, body, answerMs = ANSWER_MS, as = session.read() } = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  const headers = { Authorization: `Bearer ${as.token?.replace(/[^ -~]/g, "?")}` };
  if (as.team) headers["Lowtide-Team"] = as.team;
  let response;
  try {
    response = await fetch(`hub/${path.map(encodeURIComponent).join("/")}?${search}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(answerMs),
    });
  } catch {
    throw new Problem(NO_ANSWER, "The hub does not answer.");
  }
  if (response.ok) return response;
  const problem = await read(response).catch(() => ({}));
  throw new Problem(response.status, problem.detail ?? `The hub answered ${response.status}.`, problem.errors);
}

const read = async (response) => JSON.parse(await response.text(), withSentences);

export const get = async (path, query) => read(await send("GET", path, { query }));
export const post = async (path, body, query) => read(await send("POST", path, { body, query }));
