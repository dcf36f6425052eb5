// Changes to single cells that leave the user's cursor, outputs and running code alone.
import { hunksOf, linesOf, sharedEnds } from './diff.js';

/** @param {Lab.Cell} cell */
export const sourceOf = (cell) => cell.model.sharedModel.getSource();

/** @type {(panel: Lab.Panel, id: string) => Lab.Cell | undefined} */
export const cellWithId = (panel, id) => panel.content.widgets.find((cell) => cell.model.id === id);

/** @param {string} text The editor counts any line break as one character, and the model would not. */
export const withLineFeeds = (text) => text.replace(/\r\n?/g, '\n');

/** @type {(a: string, b: string) => boolean} */
export const sameText = (a, b) => a === b || withLineFeeds(a) === withLineFeeds(b);

/** @param {Lab.Cell} cell A state that was loaded with the notebook has no future. */
export const isRunning = (cell) => cell.outputArea?.future?.isDisposed === false && (cell.model.executionState === 'running' || cell.prompt === '*');

/** @type {(panel: Lab.Panel, cell: Lab.Cell) => boolean} */
export const isBeingEdited = (panel, cell) => panel.content.activeCell === cell && panel.content.mode === 'edit';

/**
 * Errs towards yes: any image but a plainly local one, and anything in HTML, CSS or a diagram that can name one.
 * @param {string} markdown
 */
export function loadsRemotely(markdown) {
  const rest = markdown.replace(/!\[[^[\]\\]*\]\((attachment:|data:image\/\w+;base64,)?[\w.][\w./+=%-]*\)/g, '');
  const hasTag = /<[a-z]/i.test(rest) && /\b(src|srcset|poster|background|style)\s*=/i.test(rest);
  return hasTag || /!\[|\burl\s*\(/i.test(rest) || (/mermaid/i.test(rest) && /img|image|\/\//i.test(rest));
}

/**
 * The table of contents renders headings even in a cell that is not rendered.
 * @param {string} markdown
 */
export function remoteHeadings(markdown) {
  // An underlined or HTML heading can span lines.
  const blocks = withLineFeeds(markdown).split(/\n[ \t]*\n/);
  return blocks.flatMap((block) => (/<h[1-6]|\n[ \t>]*[=-]+[ \t]*$/im.test(block) ? block : (block.match(/^[ \t>*+\d.)-]*#.*/gm) ?? []))).filter(loadsRemotely);
}

/**
 * Keeps a change apart from the user's in the undo history, which joins all that happens within half a second.
 * @template T
 * @param {Lab.Shared} model
 * @param {() => T} change
 */
export function asOneUndoStep(model, change) {
  model.undoManager?.stopCapturing();
  try {
    return change();
  } finally {
    model.undoManager?.stopCapturing();
  }
}

/**
 * Touches only the characters that differ, so that a cursor elsewhere stays.
 * @param {Lab.SharedCell} model
 * @param {string} text
 */
function splice(model, text) {
  const lines = linesOf(model.getSource());
  const length = model.getSource().length;
  const edits = hunksOf(lines, linesOf(text)).map(({ start, end, lines: added }) => {
    let at = lines.slice(0, start).join('').length;
    let [from, to] = [lines.slice(start, end).join(''), added.join('')];
    if (end === lines.length) {
      // The last line break is not in the model, so take the one before the hunk in its place.
      const lead = start > 0 ? '\n' : '';
      [at, from, to] = [at - lead.length, (lead + from).slice(0, -1), (lead + to).slice(0, -1)];
    }
    const [old, now] = [[...from], [...to]]; // by code point, never half of one
    const [head, tail] = sharedEnds(old, now);
    const offset = (/** @type {number} */ count) => Math.min(length, at + old.slice(0, count).join('').length);
    return { start: offset(head), end: offset(old.length - tail), text: now.slice(head, now.length - tail).join('') };
  });
  model.transact(() => {
    for (const edit of edits.reverse()) model.updateSource(edit.start, edit.end, edit.text);
  });
}

/**
 * @param {Lab.Panel} panel
 * @param {Lab.Cell} cell
 * @param {string} text
 * @param {boolean} [render] for Markdown; by default, if that loads nothing remote
 */
export function setSource(panel, cell, text, render = !loadsRemotely(text)) {
  const isMarkdown = cell.model.type === 'markdown';
  if (isMarkdown && !render) cell.rendered = false;
  asOneUndoStep(cell.model.sharedModel, () => splice(cell.model.sharedModel, text));
  if (isMarkdown && render && text.trim() && !isBeingEdited(panel, cell)) cell.rendered = true;
}

/**
 * @param {Lab.Panel} panel
 * @param {number} index
 * @param {Lab.CellJSON} json
 * @param {boolean} [render] as for setSource
 */
export function insert(panel, index, json, render = json.cell_type === 'markdown' && !loadsRemotely(json.source)) {
  // JupyterLab renders any new Markdown cell but an empty one.
  const hold = json.cell_type === 'markdown' && !render;
  panel.model.sharedModel.insertCell(index, hold ? { ...json, source: '' } : json);
  const cell = panel.content.widgets[index];
  if (hold) setSource(panel, cell, json.source, false);
  return cell;
}

/**
 * @param {Lab.Panel} panel
 * @param {Lab.Cell} cell
 */
export function remove(panel, cell) {
  const notebook = panel.content;
  const index = notebook.widgets.indexOf(cell);
  if (notebook.activeCell === cell) {
    // Otherwise the first cell would become active, and be opened for editing.
    if (notebook.mode === 'edit') notebook.mode = 'command';
    notebook.activeCellIndex = index + 1 < notebook.widgets.length ? index + 1 : index - 1;
  }
  panel.model.sharedModel.deleteCell(index);
}

/**
 * Puts another cell in a cell's place, with its cursor.
 * @param {Lab.Panel} panel
 * @param {Lab.Cell} old
 * @param {Lab.CellJSON} json
 */
export function swap(panel, old, json) {
  const notebook = panel.content;
  const index = notebook.widgets.indexOf(old);
  const wasActive = notebook.activeCell === old;
  const selection = isBeingEdited(panel, old) && old.editor?.getSelection();
  const hadFocus = old.node.contains(document.activeElement);
  remove(panel, old);
  const cell = insert(panel, index, json);
  if (wasActive) notebook.activeCellIndex = index;
  if (!hadFocus) return;
  cell.ready.then(() =>
    requestAnimationFrame(() => {
      if (notebook.activeCell !== cell || document.activeElement !== document.body) return;
      cell.node.focus({ preventScroll: true });
      if (!selection) return;
      notebook.mode = 'edit';
      if (linesOf(json.source).length > Math.max(selection.start.line, selection.end.line)) cell.editor?.setSelection(selection);
    }),
  );
}

/**
 * The model moves a cell by making it anew, so a running one's output has to be handed over.
 * @param {Lab.Panel} panel
 * @param {Lab.Cell} old
 * @param {number} index once it is out
 */
function remake(panel, old, index) {
  const json = old.model.toJSON();
  const { rendered } = old;
  const future = isRunning(old) ? old.outputArea?.future : null;
  if (future) future.dispose = () => {};
  remove(panel, old);
  const cell = insert(panel, index, json, rendered);
  if (!future || !cell.outputArea) return;
  delete future.dispose;
  cell.outputArea.future = future;
  cell.model.outputs?.fromJSON(json.outputs ?? []);
  const show = (/** @type {string} */ state, /** @type {string} */ prompt) => {
    if (cell.model.executionState) cell.model.executionState = state;
    else cell.setPrompt(prompt);
  };
  const end = (/** @type {Lab.Message | undefined} */ reply) => {
    if (cell.isDisposed || cell.outputArea?.future !== future) return;
    cell.model.executionCount = /** @type {number | undefined} */ (reply?.content.execution_count) ?? null;
    show('idle', `${cell.model.executionCount ?? ''}`);
  };
  show('running', '*');
  future.done.then(end, () => end(undefined));
}

/**
 * The active cell is never made anew, and a running one only if it must be: the cells between move instead.
 * @param {Lab.Panel} panel
 * @param {Lab.Cell} cell
 * @param {number} to its index afterwards
 */
export function move(panel, cell, to) {
  const { widgets, activeCell } = panel.content;
  const from = widgets.indexOf(cell);
  const between = from < to ? widgets.slice(from + 1, to + 1) : widgets.slice(to, from);
  const stays = cell === activeCell || (isRunning(cell) && !between.some((other) => other === activeCell || isRunning(other)));
  if (!between.length) return;
  if (!stays) remake(panel, cell, to);
  else if (from < to) for (const [i, other] of between.entries()) remake(panel, other, from + i);
  else for (const other of between) remake(panel, other, from);
}
