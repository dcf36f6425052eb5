import { find, setText } from "./dom.js";
import { notify } from "./notice.js";

const TIMEOUT_MS = 20_000;
const GONE = "The panel's server does not answer, so nothing here is current. Run “kerneltap panel” again, and open the address that it prints.";
const REFUSED = "This page's token is missing or wrong. Open the whole address that “kerneltap panel” printed.";

/** A failure of the link to the server, which the header reports for all sections. */
export class LinkError extends Error {}

// Session storage lasts through a reload and, unlike a cookie, is not shared with other ports.
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  sessionStorage.setItem("token", encodeURIComponent(token));
  history.replaceState(null, "", location.pathname);
}
takeToken();
addEventListener("hashchange", () => {
  takeToken();
  location.reload();
});

/** @param {string} problem */
function reportLink(problem) {
  setText(find("#link"), problem);
  document.body.classList.toggle("unlinked", problem !== "");
  if (problem) throw new LinkError(problem);
}

/** @type {(path: string, method?: string) => Promise<Response>} */
export async function request(path, method = "GET") {
  const response = await fetch(`/api/${path}`, {
    method,
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token") ?? ""}` },
    // Under "no-referrer", a browser may send "Origin: null" with a POST, which the server refuses.
    referrerPolicy: "same-origin",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  reportLink(response === null ? GONE : response.status === 401 ? REFUSED : "");
  if (response?.ok) return response;
  const isJSON = response?.headers.get("Content-Type") === "application/json";
  const failure = isJSON ? await response.json() : { message: await response?.text() };
  throw new Error(failure.message, { cause: failure.code });
}

/** @type {(path: string) => Promise<any>} */
export const get = async (path) => (await request(path)).json();

/** @type {(kernel: {id: string}, rest: string) => string} */
export const kernelPath = (kernel, rest) => `kernels/${encodeURIComponent(kernel.id)}/${rest}`;

/**
 * Does what a user clicked on, and tells them what came of it.
 * @param {string} path
 * @param {(answer: any) => string} describe
 * @returns {Promise<boolean>} whether it was done
 */
export async function act(path, describe) {
  try {
    notify(describe(await (await request(path, "POST")).json()));
    return true;
  } catch (error) {
    notify(error instanceof LinkError ? "The server did not confirm that." : messageOf(error));
    return false;
  }
}

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
