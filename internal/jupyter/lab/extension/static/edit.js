// Applies a batch of steps, all or nothing, and takes single changes back.
import { newId, Refusal } from './bus.js';
import { asOneUndoStep, cellWithId, insert, isBeingEdited, isRunning, move, remoteHeadings, remove, sameText, setSource, sourceOf, swap, withLineFeeds } from './cells.js';
import { revert } from './diff.js';

// Keys pressed while a cell is being made anew would be lost.
const TYPING_MS = 2000;
// How many of a cell's neighbours are remembered, to find its place again.
const NEIGHBOURS = 20;

/** @typedef {{op: string, cell: string, expect: string, source: string, type: string, after: string}} Step */

/**
 * @typedef {object} Change
 * @property {string} op
 * @property {string} cell
 * @property {Lab.CellJSON} [before] of a replaced or deleted cell
 * @property {{type: string, source: string}} [after] of a replaced or inserted cell
 * @property {string[]} above the ids that were above the cell, nearest first
 */

/**
 * Tries the steps on a list of plain values.
 * @param {Lab.Panel} panel
 * @param {Step[]} steps
 * @param {number} typed when the user last typed
 */
function check(panel, steps, typed) {
  if (panel.context.contentsModel?.writable === false) throw new Refusal('refused', 'The notebook is read-only.');
  /** @type {Map<string, {type: string, source: string, widget?: Lab.Cell}>} */
  const cells = new Map(panel.content.widgets.map((widget) => [widget.model.id, { type: widget.model.type, get source() { return sourceOf(widget); }, widget }]));
  const find = (/** @type {string} */ id) => {
    const cell = cells.get(id);
    if (!cell) throw new Refusal('changed', `The notebook has no cell ${id}. Read it again.`);
    return cell;
  };
  for (const { op, cell: id, expect, source, type, after } of steps) {
    const isValid = ['replace', 'insert', 'delete', 'move'].includes(op) && ['', 'code', 'markdown', 'raw'].includes(type) && id && id !== after;
    if (!isValid) throw new Refusal('invalid', `The ${op} of cell ${id} has an unknown operation or type, or comes after itself.`);
    if ((op === 'insert' || op === 'move') && after && after !== 'top') find(after);
    const old = cells.get(id);
    if ((op === 'insert' || op === 'replace') && (type || old?.type) === 'markdown') {
      const known = old?.type === 'markdown' ? remoteHeadings(old.source) : [];
      if (remoteHeadings(source).some((heading) => !known.includes(heading))) {
        throw new Refusal('invalid', 'JupyterLab would load a remote image in a heading at once. Put it in a paragraph of its own.');
      }
    }
    if (op === 'insert') {
      if (cells.has(id)) throw new Refusal('changed', `The notebook already has a cell ${id}. Read it again.`);
      cells.set(id, { type: type || 'code', source });
      continue;
    }
    const cell = find(id);
    if (op === 'move') continue;
    if (!sameText(cell.source, expect)) throw new Refusal('changed', `Cell ${id} has changed. Read it again.`);
    const { widget } = cell;
    const destroys = op === 'delete' || (type !== '' && type !== cell.type);
    if (widget?.model.getMetadata(op === 'delete' ? 'deletable' : 'editable') === false) throw new Refusal('refused', `The user has locked cell ${id}.`);
    if (widget && destroys && isRunning(widget)) throw new Refusal('refused', `Cell ${id} is running or queued, and its output would be lost. Wait for it to end.`);
    if (widget && destroys && isBeingEdited(panel, widget) && Date.now() - typed < TYPING_MS) throw new Refusal('changed', `The user is typing in cell ${id}.`);
    if (op === 'delete') cells.delete(id);
    else cells.set(id, { type: type || cell.type, source, widget });
  }
}

/**
 * A cell of another type has no outputs, and is not trusted.
 * @param {Lab.CellJSON} json
 * @param {string} type
 * @param {string} source
 * @returns {Lab.CellJSON}
 */
function retyped({ id, metadata: { trusted, collapsed, scrolled, execution, ...metadata }, attachments }, type, source) {
  return { id, cell_type: type, source, metadata, attachments };
}

/**
 * @param {Lab.Panel} panel
 * @param {Step} step
 * @returns {Change[]} none if it changed nothing
 */
function applyStep(panel, { op, cell: id, source: text, type, after }) {
  const { widgets } = panel.content;
  const source = withLineFeeds(text);
  const indexOf = (/** @type {string} */ wanted) => widgets.findIndex((w) => w.model.id === wanted);
  const place = after === 'top' ? 0 : after ? indexOf(after) + 1 : widgets.length;
  if (op === 'insert') {
    insert(panel, place, { id, cell_type: type || 'code', source, metadata: {} });
    return [{ op, cell: id, after: { type: type || 'code', source }, above: [] }];
  }
  const index = indexOf(id);
  const cell = widgets[index];
  const above = widgets.slice(Math.max(0, index - NEIGHBOURS), index).map((w) => w.model.id).reverse();
  if (op === 'move') {
    const to = place > index ? place - 1 : place;
    move(panel, cell, to);
    return to === index ? [] : [{ op, cell: id, above }];
  }
  const before = cell.model.toJSON();
  if (op === 'delete') {
    remove(panel, cell);
    return [{ op, cell: id, before, above }];
  }
  if (type && type !== before.cell_type) swap(panel, cell, retyped(before, type, source));
  else if (source === before.source) return [];
  else setSource(panel, cell, source);
  return [{ op, cell: id, before, after: { type: type || before.cell_type, source }, above }];
}

/**
 * @param {Lab.Panel} panel
 * @param {Step[]} steps
 * @param {number} typed
 */
export function apply(panel, steps, typed) {
  check(panel, steps, typed);
  return asOneUndoStep(panel.model.sharedModel, () => steps.flatMap((step) => applyStep(panel, step)));
}

/**
 * @param {Lab.Panel} panel
 * @param {Change} change
 * @returns {number} the index after the nearest cell that was above it and is still there
 */
export function formerPlace(panel, { above }) {
  for (const id of above) {
    const index = panel.content.widgets.findIndex((w) => w.model.id === id);
    if (index >= 0) return index + 1;
  }
  return 0;
}

/** @type {(cell: Lab.Cell, json: Lab.CellJSON) => boolean} */
const hasOutputsOf = ({ model }, json) => model.executionCount === json.execution_count && JSON.stringify(model.outputs?.toJSON()) === JSON.stringify(json.outputs);

/**
 * @param {Lab.Panel} panel
 * @param {Lab.Cell} cell
 * @param {Lab.CellJSON} before
 * @param {{type: string, source: string}} after
 */
function undoReplace(panel, cell, before, after) {
  const source = revert(sourceOf(cell), before.source, after.source);
  if (source === null) {
    const index = panel.content.widgets.indexOf(cell) + 1;
    insert(panel, index, { ...before, id: newId() });
    return 'The same lines were edited since, so this cell stays. Its earlier text is in the cell below.';
  }
  const isWhole = source === before.source;
  if (before.cell_type !== after.type) {
    swap(panel, cell, isWhole ? before : retyped(cell.model.toJSON(), before.cell_type, source));
    return '';
  }
  setSource(panel, cell, source);
  if (isWhole && before.outputs && !isRunning(cell) && !hasOutputsOf(cell, before)) {
    cell.model.outputs?.fromJSON([]);
    cell.model.trusted = before.metadata.trusted === true; // a run has made it trusted, which the old outputs may not be
    cell.model.outputs?.fromJSON(before.outputs);
    cell.model.executionCount = before.execution_count;
  }
  return '';
}

/**
 * Never destroys what was typed since.
 * @param {Lab.Panel} panel
 * @param {Change} change
 * @returns {string} what the user should know, if it could not simply be taken back
 */
export function undo(panel, change) {
  const { op, before, after } = change;
  const cell = cellWithId(panel, change.cell);
  return asOneUndoStep(panel.model.sharedModel, () => {
    if (!cell) {
      if (op === 'delete' && before) insert(panel, formerPlace(panel, change), before);
    } else if (op === 'move') {
      const place = formerPlace(panel, change);
      move(panel, cell, place > panel.content.widgets.indexOf(cell) ? place - 1 : place);
    } else if (op === 'insert') {
      if (sourceOf(cell) !== after?.source) return 'This cell was edited since it was added, so it stays.';
      remove(panel, cell);
    } else if (before && after) {
      return undoReplace(panel, cell, before, after);
    }
    return '';
  });
}
