import { act, kernelPath } from "./api.js";
import { find, joinFacts, notify, setBadge, setText, syncList } from "./dom.js";
import { poll, selection } from "./follow.js";
import { onSteadyClick } from "./steady.js";

/** @typedef {import("./follow.js").Kernel} Kernel */

const section = find("#kernels");
/** @type {Kernel[]} */
let kernels = [];

/** @type {(kernel: Kernel, verb: string) => Promise<void>} */
function choose(kernel, verb) {
  notify(verb === "connect" ? "Connecting…" : "Disconnecting…");
  return act(kernelPath(kernel, verb), ({ message, warnings }) => [message, ...(warnings ?? [])].join(" "));
}

/** @param {Kernel} kernel */
function describeAccess(kernel) {
  if (kernel.disconnected) return "Hidden from agents";
  if (kernel.connected) return "All agents see it";
  return kernel.target ? "Agents here see it" : "Outside the workspace";
}

/** @type {(row: HTMLElement, kernel: Kernel) => void} */
function fill(row, kernel) {
  const name = kernel.notebook || (kernel.directory ? `No notebook, in ${kernel.directory}` : "No notebook");
  setText(find(".name", row), name);
  setBadge(find(".badge", row), kernel.state);
  setText(find(".identity", row), joinFacts(kernel.language, kernel.shortId, kernel.server));
  setText(find(".access", row), joinFacts(describeAccess(kernel), kernel.recorded && "recorded", kernel.recordingProblem, kernel.problem));

  const select = find(".select", row);
  select.ariaPressed = String(kernel === selection.kernel);
  select.onclick = () => {
    sessionStorage.setItem("kernel", kernel.id);
    render();
  };
  const offered = { connect: !(kernel.connected && (kernel.recorded || kernel.server)), disconnect: kernel.target || kernel.revision > 0 };
  for (const [verb, isOffered] of Object.entries(offered)) {
    const button = find(`.${verb}`, row);
    if (!isOffered && button === document.activeElement) select.focus();
    button.hidden = !isOffered;
    button.ariaLabel = `${button.textContent} ${name}`;
    onSteadyClick(button, () => choose(kernel, verb));
  }
}

function render() {
  const withID = (/** @type {string | null | undefined} */ id) => kernels.find((kernel) => kernel.id === id);
  // Only the user selects a kernel outside the workspace, since selecting dials it.
  selection.kernel = withID(sessionStorage.getItem("kernel")) ?? withID(selection.kernel?.id) ?? kernels.find((kernel) => kernel.target);
  syncList(find("ul", section), "#kernel", kernels, (kernel) => kernel.connectionFile, fill);
  setText(find(".note", section), kernels.length ? "" : "No kernel is running. Open a notebook, and it will appear here.");
}

/** @param {{kernels: Kernel[]}} answer */
function show(answer) {
  kernels = answer.kernels;
  render();
}

poll("kernels", show, { restMs: 700 });
