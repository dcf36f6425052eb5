// The item in each notebook's toolbar that says whether agents can see it, and connects or disconnects it.
import { newId } from './bus.js';
import { button } from './dom.js';

const ANSWER_MS = 4000;
// It asks again only while the user is at work, since a Hub takes any request for activity.
const STALE_MS = 15_000;

const STATES = {
  visible: ['Visible to agents', 'An agent can read and edit this notebook through kerneltap.'],
  hidden: ['Hidden from agents', 'kerneltap is running, and its agent cannot see this notebook.'],
  unknown: ['No agent', 'No kerneltap has answered. One that is connected by URL answers only while it works on a notebook.'],
};

/**
 * @typedef {object} Item
 * @property {HTMLElement} node
 * @property {string} request the latest
 * @property {Map<string, {visible: boolean, request: string}>} agents what each kerneltap last said
 * @property {string} problem why the last choice failed
 */

export class Status {
  static COMMAND = 'kerneltap:connect';

  /** @type {Map<Lab.Panel, Item>} */
  #items = new Map();
  /** @type {Set<string | undefined>} */
  #known = new Set();
  #refreshed = 0;
  #lab;
  #bus;
  #menu;

  /**
   * @param {Lab.Modules} lab
   * @param {Lab.App} app
   * @param {Lab.Tracker} tracker
   * @param {import('./bus.js').Bus} bus
   */
  constructor(lab, app, tracker, bus) {
    this.#lab = lab;
    this.#bus = bus;
    app.commands.addCommand(Status.COMMAND, {
      label: () => (this.#state(tracker.currentWidget) === 'visible' ? 'Disconnect This Notebook from Agents' : 'Connect This Notebook to Agents'),
      isEnabled: () => this.#state(tracker.currentWidget) !== 'unknown' && !!tracker.currentWidget?.sessionContext.session?.kernel,
      execute: () => tracker.currentWidget && this.#choose(tracker.currentWidget),
    });
    this.#menu = new lab.Menu({ commands: app.commands });
    this.#menu.addItem({ command: Status.COMMAND });
    for (const type of ['keydown', 'pointerdown']) {
      addEventListener(type, () => this.#known.size && Date.now() - this.#refreshed > STALE_MS && this.refresh(), true);
    }
  }

  /** @param {Lab.Panel} panel */
  add(panel) {
    const node = button('', () => {
      const { left, bottom } = node.getBoundingClientRect();
      this.#menu.open(left, bottom);
    });
    // The focus makes this notebook the current one, on which the command acts.
    Object.assign(node, { className: 'kt-status', tabIndex: 0, onmousedown: () => node.focus() });
    this.#items.set(panel, { node, request: '', agents: new Map(), problem: '' });
    const widget = new this.#lab.Widget({ node });
    if (!panel.toolbar.insertBefore('kernelName', 'kerneltap', widget)) panel.toolbar.addItem('kerneltap', widget);
    panel.disposed.connect(() => this.#items.delete(panel));
    for (const signal of [panel.sessionContext.kernelChanged, panel.context.pathChanged]) signal.connect(() => this.#ask(panel));
    this.#draw(panel);
    this.#ask(panel);
  }

  refresh() {
    this.#refreshed = Date.now();
    for (const panel of this.#items.keys()) this.#ask(panel);
  }

  /** @param {import('./bus.js').Message} message */
  receive({ op, re, agent = '', body, cause }) {
    const isNew = !this.#known.has(agent);
    this.#known.add(agent);
    if (op === 'changed' || (op === 'hello' && isNew)) this.refresh();
    for (const [panel, item] of this.#items) {
      if (op === 'leaving') item.agents.delete(agent);
      else if (op === 'state' && re === item.request) item.agents.set(agent, { visible: body.visible, request: re });
      else if (op === 'state' && re === `choose ${panel.context.path}`) item.problem = cause ?? '';
      else continue;
      this.#draw(panel);
    }
  }

  /** @param {Lab.Panel} panel */
  #ask(panel) {
    const item = this.#items.get(panel);
    if (!item) return;
    const request = newId();
    item.request = request;
    this.#bus.send({ op: 'status', id: request, path: panel.context.path, body: { kernel: panel.sessionContext.session?.kernel?.id } });
    setTimeout(() => {
      if (item.request !== request) return;
      for (const [agent, said] of item.agents) if (said.request !== request) item.agents.delete(agent);
      this.#draw(panel);
    }, ANSWER_MS);
  }

  /** @param {Lab.Panel | null} panel */
  #state(panel) {
    const said = [...((panel && this.#items.get(panel)?.agents.values()) ?? [])];
    return said.some(({ visible }) => visible) ? 'visible' : said.length ? 'hidden' : 'unknown';
  }

  /** @param {Lab.Panel} panel One kerneltap is enough: they share the user's choices. */
  #choose(panel) {
    const agents = [...(this.#items.get(panel)?.agents ?? [])];
    const seeing = agents.find(([, said]) => said.visible);
    const body = { kernel: panel.sessionContext.session?.kernel?.id, connect: !seeing };
    this.#bus.send({ op: 'choose', id: `choose ${panel.context.path}`, to: (seeing ?? agents[0])?.[0], path: panel.context.path, body });
    this.#ask(panel);
  }

  /** @param {Lab.Panel} panel */
  #draw(panel) {
    const item = this.#items.get(panel);
    if (!item) return;
    const state = this.#state(panel);
    const [label, title] = STATES[state];
    item.node.dataset.state = state;
    item.node.textContent = item.problem ? `${label} (change failed)` : label;
    item.node.title = item.problem || title;
  }
}
