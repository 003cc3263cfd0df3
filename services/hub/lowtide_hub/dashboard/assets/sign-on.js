// Single sign-on, by the code flow. The provider sends the browser back to this page, and never anywhere else.

import { post, Problem, session } from "./api.js";

const BEGUN = "lowtide.sign-on";
const here = () => location.origin + location.pathname;

export async function leaveForProvider() {
  const { url, verifier } = await post(["sign-on", "browser"], { redirect_uri: here() });
  sessionStorage.setItem(BEGUN, JSON.stringify({ verifier, page: location.hash }));
  location.assign(url);
}

export const isBackFromProvider = () => new URLSearchParams(location.search).has("state");

/** Takes the code out of the address at once, and trades it for a session. */
export async function finishSignOn() {
  const [answer, begun] = [new URLSearchParams(location.search), JSON.parse(sessionStorage.getItem(BEGUN))];
  sessionStorage.removeItem(BEGUN);
  history.replaceState(null, "", here() + (begun?.page || "#/"));
  if (!begun) throw new Problem(401, "This sign-in was not begun in this tab. Sign in again.");
  if (answer.has("error")) throw new Problem(401, `The provider refused the sign-in: ${answer.get("error_description") ?? answer.get("error")}.`);
  const body = { code: answer.get("code"), state: answer.get("state"), verifier: begun.verifier, redirect_uri: here() };
  const login = await post(["sign-on", "browser", "finish"], body);
  session.keep(login.token, login.is_admin || login.is_auditor ? null : login.teams[0]);
}
