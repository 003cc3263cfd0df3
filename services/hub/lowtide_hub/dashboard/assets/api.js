// The hub's REST API. The token lives in this tab only, and is sent in a header, so no other site can use it.

import { withSentences } from "./format.js";

const [KEY, TEAM] = ["lowtide.token", "lowtide.team"];
const ANSWER_MS = 20_000;

export class Problem extends Error {
  constructor(status, detail, errors = []) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

export const session = {
  get token() {
    return sessionStorage.getItem(KEY);
  },
  set token(token) {
    token ? sessionStorage.setItem(KEY, token) : sessionStorage.removeItem(KEY);
  },
  /** The team that a signed-in person has chosen to act for. */
  get team() {
    return sessionStorage.getItem(TEAM);
  },
  set team(team) {
    team ? sessionStorage.setItem(TEAM, team) : sessionStorage.removeItem(TEAM);
  },
};

/** `path` is a list of parts, so that no name can reach another route. */
export async function send(method, path, { query = {}, body, answerMs = ANSWER_MS } = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  let response;
  try {
    response = await fetch(`hub/${path.map(encodeURIComponent).join("/")}?${search}`, {
      method,
      headers: { Authorization: `Bearer ${session.token?.replace(/[^ -~]/g, "?")}`, ...(session.team && { "Lowtide-Team": session.team }) },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(answerMs),
    });
  } catch {
    throw new Problem(0, "The hub does not answer.");
  }
  if (response.ok) return response;
  const problem = await read(response).catch(() => ({}));
  throw new Problem(response.status, problem.detail ?? `The hub answered ${response.status}.`, problem.errors);
}

const read = async (response) => JSON.parse(await response.text(), withSentences);

export const get = async (path, query) => read(await send("GET", path, { query }));
export const post = async (path, body, query) => read(await send("POST", path, { body, query }));
