import { get, kernelPath } from "./api.js";
import { clock, find, setText, syncList } from "./dom.js";
import { followKernel, selection, sleep } from "./follow.js";

/**
 * @typedef {{detail: string, code?: string}} Finding
 * @typedef {{agrees: boolean, findings: Finding[], total: number, notes: string[], advice: string, savedAt: string}} Check
 */

const element = find("#check");
const list = find("ul", element);
const advice = find(".advice", element);

/** @type {(item: HTMLElement, finding: Finding) => void} */
function fill(item, finding) {
  setText(find("p", item), finding.detail);
  setText(find("pre", item), finding.code);
}

/** @param {Check} check */
function show(check) {
  syncList(list, "#finding", check.findings, (finding) => finding.detail, fill);
  setText(advice, check.advice);
  const more = check.total - check.findings.length;
  const verdict = !check.agrees ? "Compared with" : check.notes.length ? "As far as can be told, the kernel agrees with" : "The kernel agrees with";
  return [more > 0 && `${more} more.`, `${verdict} the notebook as saved at ${clock(check.savedAt)}.`, ...check.notes].filter(Boolean).join(" ");
}

function clear() {
  list.replaceChildren();
  setText(advice);
}

let asked = 0;
find("button", element).onclick = () => asked++;

// A save changes the answer with no sign from the kernel.
let savedAt = "";
async function followSaves() {
  for (; ; await sleep(selection.kernel?.server ? 3000 : 1000)) {
    const { kernel } = selection;
    if (!kernel?.notebook || kernel.disconnected || kernel.condition || document.hidden) continue;
    const answer = await get(kernelPath(kernel, "saved")).catch(() => null); // the check itself reports a failure
    savedAt = answer?.savedAt ?? savedAt;
  }
}

followSaves();
followKernel({ element, route: () => `check?asked=${asked}&saved=${encodeURIComponent(savedAt)}`, show, clear, present: true, restMs: 3000 });
