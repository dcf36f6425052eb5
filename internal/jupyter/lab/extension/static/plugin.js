// Ties JupyterLab's notebooks to the requests that come over the bus.
import { Bus, PROTOCOL, Refusal } from './bus.js';
import { Dock } from './dock.js';
import { element } from './dom.js';
import { apply } from './edit.js';
import { Marks } from './marks.js';
import { open, restart } from './open.js';
import { Questions } from './questions.js';
import { read } from './read.js';
import { render, run, untilRunnable } from './run.js';
import { Status } from './status.js';

// Far longer than kerneltap repeats a request.
const REMEMBER_MS = 5 * 60_000;

/**
 * What the extension keeps for a notebook's panel.
 * @typedef {{panel: Lab.Panel, marks: Marks, questions: Questions, opened: number, typed: number}} View
 */

/** @param {Lab.Modules} lab */
export function plugin(lab) {
  return {
    id: 'kerneltap:plugin',
    description: 'Lets a coding agent read, edit and run cells through kerneltap.',
    autoStart: true,
    requires: [lab.INotebookTracker],
    optional: [lab.ICommandPalette],
    /** @type {(app: Lab.App, tracker: Lab.Tracker, palette: Lab.Palette | null) => void} */
    activate: (app, tracker, palette) => activate(lab, app, tracker, palette),
  };
}

/**
 * @param {Lab.Modules} lab
 * @param {Lab.App} app
 * @param {Lab.Tracker} tracker
 * @param {Lab.Palette | null} palette
 */
function activate(lab, app, tracker, palette) {
  document.head.append(Object.assign(element('link'), { rel: 'stylesheet', href: new URL('style.css', import.meta.url).href }));
  const bus = new Bus(lab, app.serviceManager.serverSettings);
  const status = new Status(lab, app, tracker, bus);
  /** @type {Map<Lab.Panel, View>} */
  const views = new Map();
  /** @type {Map<string, import('./bus.js').Message>} */
  const replies = new Map();
  // Notebook 7 would open a notebook in a new window, so only JupyterLab says when it was used.
  let used = 0;
  if (app.name === 'JupyterLab') {
    used = Date.now();
    const noteUse = () => {
      used = Date.now();
    };
    for (const type of ['keydown', 'pointerdown']) addEventListener(type, noteUse, true);
  }

  /** @param {Lab.Panel} panel */
  function track(panel) {
    const dock = new Dock(panel);
    const view = { panel, marks: new Marks(panel, dock), questions: new Questions(panel, dock, bus), opened: Date.now(), typed: 0 };
    views.set(panel, view);
    // On the window, since JupyterLab stops its shortcuts at the document.
    const noteTyping = (/** @type {Event} */ event) => {
      if (panel.node.contains(/** @type {Node} */ (event.target))) view.typed = Date.now();
    };
    for (const type of ['keydown', 'beforeinput']) addEventListener(type, noteTyping, true);
    panel.disposed.connect(() => {
      views.delete(panel);
      for (const type of ['keydown', 'beforeinput']) removeEventListener(type, noteTyping, true);
    });
    status.add(panel);
  }
  tracker.forEach(track);
  tracker.widgetAdded.connect((_, panel) => track(panel));

  /** @param {View} view jupyter-collaboration puts a drive before its path. */
  const pathOf = (view) => view.panel.context.path.replace(/^RTC:/, '');
  /** @param {(string | undefined)[]} paths Of several views of one notebook, this is the one last typed in. */
  const viewAt = (paths) => [...views.values()].filter((v) => paths.includes(pathOf(v))).sort((a, b) => b.typed - a.typed)[0];

  /** @param {import('./bus.js').Message} request */
  async function hello({ id, body }) {
    if (body.paths.length) await app.restored;
    await viewAt(body.paths)?.panel.context.ready;
    const view = viewAt(body.paths);
    const state = view && { path: pathOf(view), dirty: view.panel.model.dirty, typed: view.typed, opened: view.opened };
    bus.send({ re: id, body: { ...state, used } });
  }

  /**
   * Has no await, so that no keystroke falls between a check and the change.
   * @param {import('./bus.js').Message} request
   */
  function perform({ op, path, body }) {
    const view = viewAt([path]);
    if (op === 'open') return open(app, view?.panel, path, body);
    if (!view?.panel.context.isReady) throw new Refusal('closed', 'The notebook is no longer open in that tab. Read it again.');
    if (op === 'read') return read(view.panel, body);
    if (op === 'run') return run(lab, view.panel, body);
    if (op === 'restart') return restart(view.panel, body.kernel);
    if (op === 'render') return render(view.panel, body.cells);
    if (op === 'apply') return view.marks.add(body.client, apply(view.panel, body.steps, view.typed)) ?? {};
    throw new Refusal('invalid', 'The extension does not know that request. Run `kerneltap setup jupyterlab`, and reload the page.');
  }

  /** @param {import('./bus.js').Message} request */
  async function serve(request) {
    const { id = '', op, until = 0 } = request;
    const view = viewAt([request.path]);
    if (op === 'run' && view && !replies.has(id)) await untilRunnable(view.panel, request.body.cell);
    let reply = replies.get(id);
    if (!reply && Date.now() >= until) reply = { error: 'late' };
    if (!reply) {
      try {
        reply = { body: perform(request) };
      } catch (error) {
        reply = error instanceof Refusal ? { error: error.code, cause: error.message } : { error: 'failed', cause: String(error) };
      }
      if (op !== 'read') {
        replies.set(id, reply);
        setTimeout(() => replies.delete(id), REMEMBER_MS);
      }
    }
    bus.send({ re: id, ...reply });
  }

  bus.listen(
    (message) => {
      // Every version answers a hello, so that kerneltap can say that this one is too old.
      if (message.op === 'hello') hello(message);
      if (message.v !== PROTOCOL) return;
      status.receive(message);
      if (message.op === 'withdraw') for (const view of views.values()) view.questions.withdraw(message.id ?? '');
      else if (message.op === 'ask') viewAt([message.path])?.questions.ask(message.id ?? '', message.body);
      else if (message.to && message.id) serve(message);
    },
    () => status.refresh(),
  );

  /** @type {[string, string, (view: View) => boolean, (view: View) => void][]} */
  const commands = [
    ['kerneltap:question', "Go to the Agent's Question", (v) => v.questions.count > 0, (v) => v.questions.focus()],
    ['kerneltap:keep-all', "Keep All the Agent's Changes", (v) => v.marks.count > 0, (v) => v.marks.keepAll()],
    ['kerneltap:undo-all', "Undo All the Agent's Changes", (v) => v.marks.count > 0, (v) => v.marks.undoAll()],
  ];
  for (const [command, label, applies, act] of commands) {
    const current = () => [...views.values()].filter((view) => view.panel === tracker.currentWidget && applies(view));
    app.commands.addCommand(command, { label, isEnabled: () => current().length > 0, execute: () => current().forEach(act) });
  }
  for (const command of [...commands.map(([id]) => id), Status.COMMAND]) palette?.addItem({ command, category: 'kerneltap' });
}
