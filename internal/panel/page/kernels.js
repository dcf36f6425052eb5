import { act, kernelPath } from "./api.js";
import { find, joinFacts, setBadge, setText, syncList } from "./dom.js";
import { poll, select, selection } from "./follow.js";
import { notify } from "./notice.js";
import { onSteadyClick } from "./steady.js";

/** @typedef {import("./follow.js").Kernel} Kernel */

const section = find("#kernels");
/** @type {Kernel[]} */
let kernels = [];

/** The selected kernel that ended, until the user selects another. @type {Kernel | undefined} */
let ended;

/** @param {Kernel} kernel */
const nameOf = (kernel) => kernel.notebook || (kernel.directory ? `No notebook, in ${kernel.directory}` : "No notebook");

/** @type {(kernel: Kernel) => Promise<boolean>} */
function confirmDisconnect(kernel) {
  const dialog = /** @type {HTMLDialogElement} */ (find("#confirm"));
  setText(find("h2", dialog), `Disconnect ${kernel.notebook || `kernel ${kernel.shortId}`}?`);
  find(".remote", dialog).hidden = !kernel.server;
  find(".cancel", dialog).onclick = () => dialog.close("");
  // The second click of a double click was not meant for this button.
  find(".attention", dialog).onclick = (event) => event.detail < 2 && dialog.close("confirmed");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "confirmed");
  });
}

/** @type {(kernel: Kernel, verb: string) => Promise<void>} */
async function choose(kernel, verb) {
  if (verb === "disconnect" && !(await confirmDisconnect(kernel))) return;
  notify(verb === "connect" ? "Connecting…" : "Disconnecting…");
  await act(kernelPath(kernel, verb), ({ message, warnings }) => [message, ...(warnings ?? [])].join(" "));
}

/** @param {Kernel} kernel */
function describeAccess(kernel) {
  if (kernel.disconnected) return "Hidden from agents";
  if (kernel.connected) return "All agents see it";
  return kernel.target ? "Agents here see it" : "Outside the workspace";
}

/** @type {(row: HTMLElement, kernel: Kernel) => void} */
function fill(row, kernel) {
  const name = nameOf(kernel);
  setText(find(".name", row), name);
  setBadge(find(".badge", row), kernel.state);
  setText(find(".identity", row), joinFacts(kernel.language, kernel.shortId, kernel.server));
  setText(find(".access", row), joinFacts(describeAccess(kernel), kernel.recorded && "recorded", kernel.recordingProblem, kernel.problem));

  const selectButton = find(".select", row);
  selectButton.ariaPressed = String(kernel === selection.kernel);
  selectButton.onclick = () => {
    ended = undefined;
    sessionStorage.setItem("kernel", kernel.id);
    render();
  };
  const offered = {
    connect: kernel.state !== "dead" && !(kernel.connected && (kernel.recorded || kernel.server)),
    disconnect: kernel.target || kernel.revision > 0,
  };
  for (const [verb, isOffered] of Object.entries(offered)) {
    const button = find(`.${verb}`, row);
    if (!isOffered && button === document.activeElement) selectButton.focus();
    button.hidden = !isOffered;
    button.ariaLabel = `${button.textContent} ${name}`;
    onSteadyClick(button, () => choose(kernel, verb));
  }
}

function render() {
  const withID = (/** @type {string | null | undefined} */ id) => kernels.find((kernel) => kernel.id === id);
  // Only the user selects a kernel outside the workspace, since selecting dials it.
  const previous = selection.kernel;
  const shown = withID(sessionStorage.getItem("kernel")) ?? withID(previous?.id) ?? kernels.find((kernel) => kernel.target);
  select(shown);
  if (previous && !withID(previous.id)) ended = previous;
  if (withID(ended?.id)) ended = undefined;
  setText(find("#selected-title"), shown ? joinFacts(nameOf(shown), shown.language, shown.shortId, shown.server) : "No kernel is selected");
  const name = ended && (ended.notebook ? `The kernel of ${ended.notebook}` : `Kernel ${ended.shortId}`);
  const fate = ended?.server ? "has ended or was disconnected" : "has ended";
  setText(find("#ended"), name ? `${name} ${fate}.${shown ? " Another kernel is shown." : ""}` : "");
  syncList(find("ul", section), "#kernel", kernels, (kernel) => kernel.connectionFile, fill);
  setText(find(".note", section), kernels.length ? "" : "No kernel is running. Open a notebook, and it will appear here.");
}

/** @param {{kernels: Kernel[]}} answer */
function show(answer) {
  kernels = answer.kernels;
  render();
}

poll("kernels", show, { restMs: 700 });
