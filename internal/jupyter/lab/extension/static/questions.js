// Asks the user for approval at a cell. It is no dialog: that would take the focus, and the next Enter would approve.
import { cellWithId } from './cells.js';
import { attach, button, card, element, onCellsChanged, scrollTo, visible } from './dom.js';

// kerneltap repeats a question every two seconds for as long as it waits.
const LAPSE_MS = 7000;
// So that a click meant for what was there a moment ago approves nothing.
const ARM_MS = 500;

/** @typedef {{id: string, text: string, code: string, noRun?: boolean, always: string, cells?: string[]}} Question */

/**
 * @typedef {object} Shown
 * @property {Question} question
 * @property {Map<string, number>} askers each one's timer, by the id of its request
 * @property {HTMLElement} node
 * @property {Lab.Cell} [host]
 */

export class Questions {
  /** @type {Map<string, Shown>} by all that the question says */
  #shown = new Map();
  /** @type {Map<string, string>} by request, in case a reply is lost; '' for one that was withdrawn */
  #answers = new Map();
  /** @type {WeakSet<Element>} */
  #inView = new WeakSet();
  #observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) this.#inView[isIntersecting ? 'add' : 'delete'](target);
    this.#point();
  });
  #pointer = element('div', 'kt-row kt-pointer', element('span', 'kt-title', 'The agent is waiting for your approval'), button('Show', () => this.#show()));
  #panel;
  #dock;
  #bus;

  /**
   * @param {Lab.Panel} panel
   * @param {import('./dock.js').Dock} dock
   * @param {import('./bus.js').Bus} bus
   */
  constructor(panel, dock, bus) {
    this.#panel = panel;
    this.#dock = dock;
    this.#bus = bus;
    onCellsChanged(panel, () => this.#place());
  }

  get count() {
    return this.#shown.size;
  }

  /**
   * @param {string} request
   * @param {Question} question
   */
  ask(request, question) {
    const answer = this.#answers.get(request);
    if (answer) this.#bus.send({ re: request, body: answer });
    if (answer !== undefined) return;
    const key = JSON.stringify(question);
    const shown = this.#shown.get(key) ?? this.#build(question);
    this.#shown.set(key, shown);
    clearTimeout(shown.askers.get(request));
    shown.askers.set(request, setTimeout(() => this.#forget(request), LAPSE_MS));
    this.#place();
  }

  /** @param {string} request A repeat of it may still be on the way. */
  withdraw(request) {
    this.#settle(request, '');
  }

  /** Takes the keyboard to the first question, at the user's command. */
  async focus() {
    (await this.#show())?.node.querySelector('button')?.focus();
  }

  /**
   * @param {string} request
   * @param {string} answer
   */
  #settle(request, answer) {
    this.#answers.set(request, answer);
    setTimeout(() => this.#answers.delete(request), 60_000);
    this.#forget(request);
  }

  /** @param {string} request */
  #forget(request) {
    for (const [key, shown] of this.#shown) {
      clearTimeout(shown.askers.get(request));
      if (!shown.askers.delete(request) || shown.askers.size) continue;
      const hadFocus = shown.node.contains(document.activeElement);
      shown.host = undefined;
      shown.node.remove();
      this.#observer.unobserve(shown.node);
      this.#shown.delete(key);
      if (hadFocus) this.#panel.content.activeCell?.node.focus({ preventScroll: true });
    }
    this.#point();
  }

  /**
   * @param {Question} question
   * @returns {Shown}
   */
  #build(question) {
    /** @type {Shown['askers']} */
    const askers = new Map();
    const choice = (/** @type {string} */ label, /** @type {string} */ answer, style = '') => {
      const answerAll = (/** @type {MouseEvent} */ event) => {
        if (!event.isTrusted) return; // an output's script can call click()
        for (const request of [...askers.keys()]) {
          this.#settle(request, answer);
          this.#bus.send({ re: request, body: answer });
        }
      };
      return button(label, answerAll, style);
    };
    const allowing = [...(question.always ? [choice(visible(question.always), 'always')] : []), choice(question.noRun ? 'Allow' : 'Run', 'once', 'kt-primary')];
    for (const node of allowing) {
      node.disabled = true;
      setTimeout(() => node.removeAttribute('disabled'), ARM_MS);
    }
    const buttons = [choice('Deny', 'denied'), ...allowing];
    const node = card(
      'kt-question',
      element('div', 'kt-text', visible(question.text)),
      question.code ? element('div', 'kt-code', visible(question.code)) : '',
      element('div', 'kt-row', ...buttons),
    );
    node.setAttribute('role', 'alert');
    node.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, Tab: event.shiftKey ? -1 : 1 }[event.key];
      const next = step && buttons[buttons.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + step];
      if (!next) return;
      event.preventDefault();
      next.focus();
    };
    this.#observer.observe(node);
    return { question, askers, node };
  }

  #place() {
    for (const shown of this.#shown.values()) {
      const host = cellWithId(this.#panel, shown.question.cells?.[0] ?? '');
      // A cell under a collapsed heading cannot be scrolled to.
      shown.host = host?.node.classList.contains('lm-mod-hidden') ? undefined : host;
      if (shown.host) attach(shown.host, shown.node, () => shown.host === host);
      else this.#dock.toggle(shown.node, true);
    }
    this.#point();
  }

  #point() {
    if (this.#panel.isDisposed) return;
    this.#dock.toggle(this.#pointer, [...this.#shown.values()].some(({ node, host }) => host && !this.#inView.has(node)));
    const { title } = this.#panel;
    title.className = title.className.replace(' kt-asking', '') + (this.count ? ' kt-asking' : '');
  }

  async #show() {
    const all = [...this.#shown.values()];
    const shown = all.find(({ node }) => !this.#inView.has(node)) ?? all.at(0);
    if (shown) await scrollTo(this.#panel, shown.host, shown.node);
    return shown;
  }
}
