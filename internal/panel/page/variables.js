import { clock, find, setText, syncList } from "./dom.js";
import { followKernel } from "./follow.js";

/**
 * @typedef {{name: string, type: string, preview: string}} Variable
 * @typedef {{variables: Variable[] | null, total: number, asOf?: string, cellRunning?: boolean}} Listing
 */

const TYPING_MS = 300;
const element = find("#variables");
const rows = find("tbody", element);
const input = /** @type {HTMLInputElement} */ (find("input", element));
let filter = "";
let typing = 0;

input.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => (filter = input.value.trim()), TYPING_MS);
};

/** @type {(row: HTMLElement, variable: Variable) => void} */
function fill(row, variable) {
  setText(find("th", row), variable.name);
  setText(find(".type", row), variable.type);
  setText(find(".preview", row), variable.preview);
}

/** @param {Listing} answer */
function show({ variables, total, asOf }) {
  const shown = variables ?? [];
  syncList(rows, "#variable", shown, (variable) => variable.name, fill);
  if (asOf) return `The kernel cannot be asked now. This is its answer from ${clock(asOf)}.`;
  if (total === 0) return filter ? "No variable matches." : "The kernel has no variables.";
  return total > shown.length ? `${total - shown.length} more. Filter to find them.` : "";
}

followKernel({
  element,
  route: () => `variables?filter=${encodeURIComponent(filter)}`,
  show,
  clear: () => rows.replaceChildren(),
  present: true,
  restMs: 3000,
  ages: (/** @type {Listing} */ answer, kernel) => Boolean(answer.asOf || answer.cellRunning) || kernel.state === "busy",
});
