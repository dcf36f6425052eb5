import { clock, find, setText, syncList } from "./dom.js";
import { followKernel } from "./follow.js";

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
  const verdict = check.agrees ? "The kernel agrees with" : "Compared with";
  return [more > 0 && `${more} more.`, `${verdict} the notebook as saved at ${clock(check.savedAt)}.`, ...check.notes].filter(Boolean).join(" ");
}

function clear() {
  list.replaceChildren();
  setText(advice);
}

// A save changes the answer with no sign from the kernel, so the user can ask again.
let asked = 0;
find("button", element).onclick = () => asked++;

followKernel({ element, route: () => `check?asked=${asked}`, show, clear, restMs: 3000 });
