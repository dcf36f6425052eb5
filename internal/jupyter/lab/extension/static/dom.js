// Builds the extension's elements. Text only ever becomes text nodes.

/**
 * @param {string} tag
 * @param {string} [className]
 * @param {(Node | string)[]} children
 */
export function element(tag, className = '', ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/**
 * A button that a click does not focus and that Tab passes over, so that no key meant for a cell can press it.
 * @param {string} label
 * @param {(event: MouseEvent) => void} act
 */
export function button(label, act, className = '') {
  const node = /** @type {HTMLButtonElement} */ (element('button', `kt-button ${className}`, label));
  node.tabIndex = -1;
  node.onmousedown = (event) => event.preventDefault();
  node.onclick = act;
  return node;
}

/**
 * A box inside a cell, whose clicks and keys the notebook does not take for its own.
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function card(className, ...children) {
  const node = element('div', `kt-card ${className}`, ...children);
  node.dataset.lmSuppressShortcuts = 'true';
  for (const type of ['mousedown', 'dblclick']) node.addEventListener(type, (event) => event.stopPropagation());
  return node;
}

/**
 * Spells out the characters that could hide or reorder code.
 * @param {string} text
 */
export const visible = (text) => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);

/**
 * Puts a card above or below a cell. One that has never been on screen has no parts yet.
 * @param {Lab.Cell} cell
 * @param {HTMLElement} node
 * @param {() => boolean} isWanted asked once the cell is ready
 */
export function attach(cell, node, isWanted, part = 'header') {
  cell.ready.then(() => {
    const host = cell.node.querySelector(`:scope > .jp-Cell-${part}`);
    if (isWanted() && !cell.isDisposed && node.parentNode !== host) host?.append(node);
  });
}

/**
 * @param {Lab.Panel} panel
 * @param {Lab.Cell | undefined} cell
 * @param {HTMLElement} node
 */
export async function scrollTo(panel, cell, node) {
  if (cell && !node.offsetParent) {
    await panel.content.scrollToItem(panel.content.widgets.indexOf(cell), 'start').catch(() => {});
    await cell.ready;
  }
  node.scrollIntoView({ block: node.offsetHeight < panel.content.node.offsetHeight ? 'center' : 'start' });
}

/**
 * Calls back when cells come or go, once the notebook has made their widgets.
 * @param {Lab.Panel} panel
 * @param {() => void} changed
 */
export function onCellsChanged(panel, changed) {
  let isDue = false;
  panel.model.cells.changed.connect(() => {
    if (isDue) return;
    isDue = true;
    queueMicrotask(() => {
      isDue = false;
      if (!panel.isDisposed) changed();
    });
  });
}
