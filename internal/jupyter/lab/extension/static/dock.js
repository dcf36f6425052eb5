// The corner of a notebook that points to marks and questions, wherever it is scrolled.
import { card } from './dom.js';

export class Dock {
  #node = card('kt-dock');
  #panel;

  /** @param {Lab.Panel} panel */
  constructor(panel) {
    this.#panel = panel;
  }

  /**
   * @param {HTMLElement} item
   * @param {boolean} isShown
   */
  toggle(item, isShown) {
    if (!isShown) item.remove();
    else if (item.parentNode !== this.#node) this.#node.append(item);
    if (!this.#node.firstChild) this.#node.remove();
    else if (!this.#node.parentNode) this.#panel.node.append(this.#node);
  }
}
