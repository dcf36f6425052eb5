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
const LASTING_FAILURES = ["NOT_FOUND", "NOT_NOTEBOOK", "INVALID_JSON", "INVALID_INPUT", "TOO_LARGE", "UNSUPPORTED"];

/** @type {{kernel?: Kernel}} */
export const selection = {};

/** @type {(ms: number) => Promise<void>} */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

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
 * @property {HTMLElement} element with a ".note" inside
 * @property {() => string} route under the kernel's path; when it changes, it is asked for at once
 * @property {(answer: any, kernel: Kernel) => string} show returns the note
 * @property {() => void} clear
 * @property {number} restMs the least time between two requests for one route
 * @property {(answer: any, kernel: Kernel) => boolean} [ages] whether an answer can go out of date with no sign from the kernel
 */

/**
 * Shows something of the selected kernel. It asks only while the page is visible, and only
 * after the kernel has done something, so an idle kernel is left alone.
 * @param {KernelSection} section
 */
export async function followKernel({ element, route, show, clear, restMs, ages }) {
  const note = find(".note", element);
  const readable = () => (selection.kernel?.disconnected ? undefined : selection.kernel);
  let last = { id: "", path: "", revision: 0, time: 0, retry: false };
  for (; ; await sleep(TICK_MS)) {
    const kernel = readable();
    if ((kernel?.id ?? "") !== last.id) {
      clear();
      setText(note, "Loading…");
      last = { ...last, id: kernel?.id ?? "", path: "" };
    }
    if (!kernel) {
      setText(note, selection.kernel ? "This kernel is disconnected. Connect it to inspect it." : "Select a kernel.");
      continue;
    }
    const path = kernelPath(kernel, route());
    const rested = performance.now() - last.time;
    const due = path !== last.path || (kernel.revision !== last.revision && rested > restMs) || (last.retry && rested > RETRY_MS);
    if (document.hidden || !due) continue;

    let retry = true;
    try {
      const answer = await get(path);
      if (readable()?.id === kernel.id) setText(note, show(answer, kernel));
      retry = ages?.(answer, kernel) ?? false;
    } catch (error) {
      if (!(error instanceof LinkError)) setText(note, messageOf(error));
      // Each try opens a remote kernel's websocket, which keeps it from being culled.
      if (kernel.server && error instanceof Error) retry = !LASTING_FAILURES.includes(String(error.cause));
    }
    last = { id: kernel.id, path, revision: kernel.revision, time: performance.now(), retry };
  }
}
