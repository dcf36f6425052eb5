// Opens a notebook behind what the user is doing, and starts or restarts its kernel.
import { Refusal } from './bus.js';

/**
 * @param {Lab.App} app
 * @param {Lab.Panel | undefined} panel
 * @param {string | undefined} path
 * @param {{open?: boolean, kernel?: string}} request
 * @returns {boolean} whether the notebook is connected to a kernel yet
 */
export function open(app, panel, path, request) {
  if (request.open && !panel) openBehind(app, path).catch(() => {});
  if (request.kernel && panel?.sessionContext.hasNoKernel) panel.sessionContext.changeKernel({ name: request.kernel }).catch(() => {});
  return Boolean(panel?.context.isReady) && panel?.sessionContext.session?.kernel?.connectionStatus === 'connected';
}

/**
 * JupyterLab 4.0 ignores `activate`, so the method that it calls is shadowed for this one notebook.
 * @param {Lab.App} app
 * @param {string | undefined} path
 */
async function openBehind({ commands, shell }, path) {
  const activate = Object.getPrototypeOf(shell).activateById;
  shell.activateById = (id) => {
    const isOurs = [...shell.widgets('main')].some((widget) => widget.id === id && widget.context?.path.replace(/^RTC:/, '') === path);
    if (!isOurs) activate.call(shell, id);
  };
  try {
    await commands.execute('docmanager:open', { path, factory: 'Notebook', options: { activate: false } });
  } finally {
    delete shell.activateById;
  }
}

/**
 * A tab is not told of a restart that another client asks for, and would show its cells as running for ever.
 * @param {Lab.Panel} panel
 * @param {string} id the kernel that the user approved restarting
 */
export function restart(panel, id) {
  if (panel.sessionContext.session?.kernel?.id !== id) throw new Refusal('noKernel', 'The tab has another kernel.');
  panel.sessionContext.restartKernel().catch(() => {});
  return {};
}
