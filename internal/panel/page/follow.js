// Keeps the sections current. Each has one request out at most, and a rest after it.

import { LinkError, get, kernelPath, messageOf } from "./api.js";
import { find, setText } from "./dom.js";

/**
 * @typedef {object} Kernel
 * @property {string} id
 * @property {string} shortId
 * @property {string} connectionFile
 * @property {string} notebook
 * @property {string} directory
 * @property {string} language
 * @property {string} state
 * @property {number} revision
 * @property {string} condition why it cannot be inspected now, or empty
 * @property {string} [restartedAt]
 * @property {boolean} target
 * @property {boolean} connected
 * @property {boolean} recorded
 * @property {boolean} [disconnected]
 * @property {string} [recordingProblem]
 * @property {string} [server]
 * @property {string} [problem]
 */

const TICK_MS = 200;
const RETRY_MS = 5000;
const RESTART_RETRY_MS = 1000;
const DISCONNECTED = "This kernel is disconnected. Connect it to inspect it.";
const LASTING_FAILURES = ["NOT_FOUND", "NOT_NOTEBOOK", "INVALID_JSON", "INVALID_INPUT", "TOO_LARGE", "UNSUPPORTED"];

/** @type {{kernel?: Kernel}} */
export const selection = {};

/** @type {(() => void)[]} */
const watchers = [];

/** Takes the selected kernel as it was last listed. @param {Kernel} [kernel] */
export function select(kernel) {
  selection.kernel = kernel;
  for (const watcher of watchers) watcher();
}

/** @type {(ms: number) => Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Shows a route that touches no kernel, again and again.
 * @param {string} path
 * @param {(answer: any) => void} show
 * @param {{restMs: number, whileHidden?: boolean}} options
 */
export async function poll(path, show, { restMs, whileHidden = false }) {
  for (;;) {
    const wanted = whileHidden || !document.hidden;
    if (wanted) await get(path).then(show).catch(reportUnexpected);
    await sleep(wanted ? restMs : TICK_MS);
  }
}

/** @param {unknown} error */
function reportUnexpected(error) {
  if (!(error instanceof LinkError)) reportError(error);
}

/**
 * @typedef {object} KernelSection
 * @property {HTMLElement} element with a ".condition" and a ".note" inside
 * @property {() => string} route under the kernel's path; when it changes, it is asked for at once
 * @property {(answer: any, kernel: Kernel) => string} show returns the note
 * @property {() => void} clear
 * @property {boolean} [present] whether it shows the kernel as it is now, and not what it has done
 * @property {number} restMs the least time between two requests for one route
 * @property {(answer: any, kernel: Kernel) => boolean} [ages] whether an answer can go out of date with no sign from the kernel
 */

/**
 * Shows something of the selected kernel. It asks only while the page is visible, and only
 * after the kernel has done something, so an idle kernel is left alone.
 * @param {KernelSection} section
 */
export async function followKernel({ element, route, show, clear, restMs, ages, present }) {
  const note = find(".note", element);
  /** What is shown, or on its way, is void once this changes. */
  const subject = () => {
    const { id, disconnected, condition, restartedAt } = selection.kernel ?? {};
    return JSON.stringify([id, disconnected, present && [condition, restartedAt]]);
  };
  let shown = "";
  let last = { request: "", revision: 0, time: 0, retry: false };

  // Not in the loop below, which may be waiting for a kernel that has just died.
  watchers.push(() => {
    const { kernel } = selection;
    const condition = kernel?.disconnected ? DISCONNECTED : kernel?.condition;
    setText(find(".condition", element), condition);
    if (subject() === shown) return;
    shown = subject();
    last.request = "";
    clear();
    setText(note, kernel ? (condition ? "" : "Loading…") : "Select a kernel.");
  });

  for (; ; await sleep(TICK_MS)) {
    const { kernel } = selection;
    if (!kernel || kernel.disconnected || document.hidden || (present && kernel.state === "dead")) continue;
    const path = kernelPath(kernel, route());
    const asked = shown;
    const request = JSON.stringify([asked, path, kernel.condition, kernel.restartedAt]);
    const rested = performance.now() - last.time;
    const retryMs = kernel.state === "restarting" ? RESTART_RETRY_MS : RETRY_MS;
    if (request === last.request && !(kernel.revision !== last.revision && rested > restMs) && !(last.retry && rested > retryMs)) continue;

    let retry = true;
    try {
      const answer = await get(path);
      if (asked !== shown) continue;
      setText(note, show(answer, kernel));
      retry = ages?.(answer, kernel) ?? false;
    } catch (error) {
      if (asked !== shown) continue;
      const message = selection.kernel?.condition ? "" : messageOf(error);
      if (!(error instanceof LinkError)) {
        if (present) clear();
        setText(note, message);
      }
      // Each try opens a remote kernel's websocket, which keeps it from being culled.
      if (kernel.server && error instanceof Error) retry = !LASTING_FAILURES.includes(String(error.cause));
    }
    last = { request, revision: kernel.revision, time: performance.now(), retry };
  }
}
