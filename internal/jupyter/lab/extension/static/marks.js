// Shows each change that an agent made at its cell, until the user keeps or undoes it.
import { hunksOf, linesOf } from './diff.js';
import { attach, button, card, element, onCellsChanged, scrollTo, visible } from './dom.js';
import { formerPlace, undo } from './edit.js';

// Older changes count as kept.
const MAX_MARKS = 200;
const MAX_DIFF_LINES = 400;

/** @typedef {import('./edit.js').Change} Change */
/** @typedef {{change: Change, client: string, node: HTMLElement, host?: Lab.Cell, isNote?: boolean}} Mark */

/** @param {Change} change */
function describe({ op, before, after }) {
  if (op === 'replace' && before?.cell_type !== after?.type) return `changed this cell from ${before?.cell_type} to ${after?.type}`;
  return { replace: 'changed this cell', insert: 'added this cell', delete: 'deleted a cell here', move: 'moved this cell' }[op];
}

/** @param {Change} change */
function difference({ before, after }) {
  if (!before) return '';
  const old = linesOf(before.source);
  /** @type {[string, string][]} */
  const rows = [];
  for (const { start, end, lines } of hunksOf(old, after ? linesOf(after.source) : [])) {
    if (rows.length) rows.push(['kt-gap', '⋯']);
    for (const line of old.slice(start, end)) rows.push(['kt-removed', line]);
    for (const line of lines) rows.push(['kt-added', line]);
  }
  if (rows.length > MAX_DIFF_LINES) rows.splice(MAX_DIFF_LINES, rows.length, ['kt-gap', `${rows.length - MAX_DIFF_LINES} more lines`]);
  return rows.length ? element('div', 'kt-code kt-diff', ...rows.map(([kind, line]) => element('div', kind, visible(line)))) : '';
}

export class Marks {
  /** @type {Mark[]} oldest first */
  #marks = [];
  #panel;
  #dock;
  #next = 0;
  #label = element('span', 'kt-title');
  #summary = element(
    'div',
    'kt-row kt-summary',
    this.#label,
    button('Show', () => this.#showNext()),
    button('Keep all', () => this.keepAll()),
    button('Undo all', () => this.undoAll()),
  );

  /**
   * @param {Lab.Panel} panel
   * @param {import('./dock.js').Dock} dock
   */
  constructor(panel, dock) {
    this.#panel = panel;
    this.#dock = dock;
    onCellsChanged(panel, () => this.#place());
  }

  get #shown() {
    return this.#marks.filter((mark) => mark.host && !mark.isNote);
  }

  get count() {
    return this.#shown.length;
  }

  /**
   * @param {string} client
   * @param {Change[]} changes
   */
  add(client, changes) {
    for (let change of changes) {
      // Edits in a row are one change, unless the user typed in between.
      const last = this.#marks.findLast((mark) => mark.change.cell === change.cell);
      if (change.op === 'replace' && last?.client === client && !last.isNote && last.change.after?.source === change.before?.source) {
        change = { ...last.change, after: change.after };
        last.node.remove();
        Object.assign(last, this.#mark(client, change));
      } else {
        this.#marks.push(this.#mark(client, change));
      }
    }
    this.#drop(this.#marks.slice(0, -MAX_MARKS));
  }

  keepAll() {
    this.#drop(this.#marks);
  }

  undoAll() {
    for (const mark of this.#marks.toReversed()) if (!mark.isNote) this.#undo(mark);
  }

  /**
   * @param {string} client
   * @param {Change} change
   * @returns {Mark}
   */
  #mark(client, change) {
    const own = () => this.#marks.filter((mark) => mark.node === node);
    const title = element('span', 'kt-title', element('b', '', visible(client) || 'An agent'), ` ${describe(change)}`);
    const keep = button('Keep', () => this.#drop(change.op === 'delete' ? this.#marks.filter((mark) => mark.change.cell === change.cell) : own()));
    const back = button('Undo', () => this.#undo(own()[0]));
    const node = card(`kt-mark kt-${change.op}`, element('div', 'kt-row', title, keep, back), difference(change));
    return { change, client, node };
  }

  /** @param {Mark} mark */
  #undo(mark) {
    const note = undo(this.#panel, mark.change);
    if (note) {
      mark.isNote = true;
      mark.node.replaceChildren(element('div', 'kt-row', element('span', 'kt-title', note), button('OK', () => this.#drop([mark]))));
    }
    this.#drop(note ? [] : [mark]);
  }

  /** @param {Mark[]} marks */
  #drop(marks) {
    for (const mark of marks) {
      mark.host = undefined;
      mark.node.remove();
    }
    this.#marks = this.#marks.filter((mark) => !marks.includes(mark));
    this.#place();
  }

  // A mark whose cell is away is hidden and not dropped, since JupyterLab's own undo may bring the cell back.
  #place() {
    const { widgets } = this.#panel.content;
    const cells = new Map(this.#marks.length ? widgets.map((cell) => [cell.model.id, cell]) : []);
    for (const mark of this.#marks) {
      let host = cells.get(mark.change.cell);
      let part = 'header';
      if (mark.change.op === 'delete') {
        const index = formerPlace(this.#panel, mark.change);
        host = host ? undefined : widgets[Math.max(0, index - 1)];
        if (index > 0) part = 'footer';
      }
      mark.host = host;
      if (host) attach(host, mark.node, () => mark.host === host, part);
      else mark.node.remove();
    }
    const { count } = this;
    this.#label.textContent = `${count} ${count === 1 ? 'change' : 'changes'} by the agent`;
    this.#dock.toggle(this.#summary, count > 0);
  }

  #showNext() {
    const { widgets } = this.#panel.content;
    const position = (/** @type {Mark} */ { host }) => (host ? widgets.indexOf(host) : 0);
    const marks = this.#shown.sort((a, b) => position(a) - position(b));
    const mark = marks[this.#next++ % marks.length];
    scrollTo(this.#panel, mark.host, mark.node);
  }
}
