// Runs one cell as the user would, without moving the focus or changing the mode.
import { Refusal } from './bus.js';
import { cellWithId, isBeingEdited, isRunning, loadsRemotely, sameText, sourceOf } from './cells.js';

const SETTLE_MS = 1500;

/**
 * Waits a little, since kerneltap may hear before the page does that the kernel is up or a run has ended.
 * @param {Lab.Panel} panel
 * @param {string} id
 */
export async function untilRunnable(panel, id) {
  for (const end = Date.now() + SETTLE_MS; Date.now() < end && !panel.isDisposed; ) {
    const cell = cellWithId(panel, id);
    if (!cell || (!isRunning(cell) && panel.sessionContext.session?.kernel?.connectionStatus === 'connected')) return;
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

/**
 * @param {Lab.Modules} lab
 * @param {Lab.Panel} panel
 * @param {{cell: string, expect: string, username: string}} request
 */
export function run(lab, panel, { cell: id, expect, username }) {
  const cell = cellWithId(panel, id);
  if (cell?.model.type !== 'code' || !sameText(sourceOf(cell), expect)) throw new Refusal('changed', `Cell ${id} has changed or is gone. Read it again.`);
  const kernel = panel.sessionContext.session?.kernel;
  // A message sent while the kernel is away would be queued, and run at some later time.
  if (kernel?.connectionStatus !== 'connected' || /restarting|dead/.test(kernel.status)) {
    throw new Refusal('noKernel', "The notebook's tab is not connected to a kernel. Ask the user to choose or restart one.");
  }
  if (panel.sessionContext.pendingInput) throw new Refusal('refused', 'A cell is waiting for the user to type its input.');
  if (isRunning(cell)) throw new Refusal('refused', `Cell ${id} is already running or queued. Wait for it to end.`);

  // CodeCell.execute sends before its first await, so this shadows the method for that one message.
  let request = '';
  const send = Object.getPrototypeOf(kernel).sendShellMessage;
  kernel.sendShellMessage = (message, ...rest) => {
    message.header.username = username;
    message.content.stop_on_error = false; // or an error would abort the user's queued cells
    request = message.header.msg_id;
    return send.call(kernel, message, ...rest);
  };
  try {
    lab.CodeCell.execute(cell, panel.sessionContext, { recordTiming: panel.content.notebookConfig.recordTiming }).catch(() => {});
  } finally {
    delete kernel.sendShellMessage;
  }
  if (!request && expect.trim()) throw new Error('the cell was not sent to the kernel');
  return { request };
}

/**
 * @param {Lab.Panel} panel
 * @param {string[]} ids
 * @returns {string[]} the Markdown cells that are left unrendered
 */
export function render(panel, ids) {
  const cells = panel.content.widgets.filter((cell) => cell.model.type === 'markdown' && !cell.rendered && ids.includes(cell.model.id));
  for (const cell of cells) cell.rendered = !isBeingEdited(panel, cell) && !loadsRemotely(sourceOf(cell));
  return cells.filter((cell) => !cell.rendered).map((cell) => cell.model.id);
}
