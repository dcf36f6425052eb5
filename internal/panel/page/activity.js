import { clock, duration, find, joinFacts, plural, setBadge, setText, syncList } from "./dom.js";
import { followKernel } from "./follow.js";

/**
 * @typedef {{id: string, count?: number, by: string, status: string, startedAt?: string, seconds?: number,
 *   code: string, output: string, result?: string, error?: {name: string, value: string, traceback: string},
 *   images: string[] | null, beforeRestart?: boolean, recovered?: boolean, partial?: boolean, background?: boolean}} Run
 */

const PAGE = 20;
const RESTART = "restart";
const element = find("#activity");
const list = find("ol", element);
const earlier = find("button", element);
let limit = PAGE;

earlier.onclick = () => {
  limit += PAGE;
};

/** Output that grows stays scrolled to its end, unless the user has scrolled back. @type {(box: HTMLElement, text: string) => void} */
function setOutput(box, text) {
  if (box.textContent === text && box.isConnected) return;
  const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 2;
  setText(box, text);
  if (atEnd) box.scrollTop = box.scrollHeight;
}

/** @type {(row: HTMLElement, run: Run) => void} */
function fill(row, run) {
  row.dataset.by = run.by;
  setText(find(".name", row), run.id === RESTART ? "The kernel restarted" : run.count ? `In[${run.count}]` : run.background ? "Widget or thread" : "");
  setBadge(find(".by", row), run.by === "agent" ? "agent" : "");
  setBadge(find(".status", row), run.background ? "" : run.status);
  setText(find(".facts", row), joinFacts(
    run.images?.length && plural(run.images.length, "plot"),
    run.beforeRestart && "before the restart",
    run.recovered && "from the kernel's history",
    run.partial && "start not seen",
    run.seconds && duration(run.seconds),
    run.startedAt && clock(run.startedAt),
  ));
  setText(find(".code", row), run.code);
  setOutput(find(".output", row), run.output.trimEnd());
  setText(find(".result", row), run.result);
  find("details", row).hidden = !run.error;
  setText(find("summary", row), run.error && [run.error.name, run.error.value.slice(0, 300)].filter(Boolean).join(": "));
  setText(find(".traceback", row), run.error?.traceback);
}

/** Adds a row for the last restart, unless that lies among the runs that are not shown. @type {(runs: Run[], total: number, restartedAt?: string) => Run[]} */
function withRestart(runs, total, restartedAt) {
  const before = runs.findIndex((run) => run.beforeRestart);
  if (before < 0 && !(restartedAt && runs.length === total)) return runs;
  const row = { id: RESTART, by: RESTART, status: "", code: "", output: "", images: null, startedAt: restartedAt };
  return runs.toSpliced(before < 0 ? runs.length : before, 0, row);
}

/** @type {(answer: {runs: Run[], total: number}, kernel: import("./follow.js").Kernel) => string} */
function show({ runs, total }, kernel) {
  syncList(list, "#run", withRestart(runs, total, kernel.restartedAt), (run) => run.id, fill);
  earlier.hidden = total <= limit;
  return runs.length ? "" : "No run has been seen yet.";
}

function clear() {
  list.replaceChildren();
  earlier.hidden = true;
  limit = PAGE;
}

followKernel({ element, route: () => `activity?limit=${limit}`, show, clear, restMs: 500 });
