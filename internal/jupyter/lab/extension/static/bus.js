// The page's end of the server's event bus. The constants and Message are repeated in ../../message.go.
export const PROTOCOL = 1;
const PREFIX = 'kerneltap:';
const LEFT = 'kerneltap:left';
const OWN_SCHEMA = 'https://github.com/kerneltap/kerneltap/events/tab/v1';
const STOCK_SCHEMA = 'https://events.jupyter.org/jupyter_server/gateway_client/v1';

/**
 * @typedef {object} Message
 * @property {number} [v]
 * @property {string} [op]
 * @property {string} [id]
 * @property {string} [re]
 * @property {string} [to]
 * @property {string} [path]
 * @property {string} [agent]
 * @property {number} [until]
 * @property {any} [body]
 * @property {string} [error]
 * @property {string} [cause]
 */

/** A failure that kerneltap knows by its code. Nothing was changed. */
export class Refusal extends Error {
  /**
   * @param {'changed' | 'closed' | 'noKernel' | 'refused' | 'invalid' | 'tooLarge'} code
   * @param {string} cause
   */
  constructor(code, cause) {
    super(cause);
    this.code = code;
  }
}

export const newId = () => crypto.getRandomValues(new Uint32Array(3)).join('-');

export class Bus {
  #page = newId();
  #was = sessionStorage.getItem(LEFT) ?? undefined;
  #lab;
  #settings;
  #schema;

  /**
   * @param {Lab.Modules} lab
   * @param {Lab.Settings} settings
   */
  constructor(lab, settings) {
    this.#lab = lab;
    this.#settings = settings;
    this.#schema = lab.PageConfig.getOption('kerneltapSchema') === OWN_SCHEMA ? OWN_SCHEMA : STOCK_SCHEMA;
  }

  /**
   * Opens a websocket of its own, since JupyterLab's stops reconnecting in a hidden tab.
   * @param {(message: Message) => void} receive gets what a kerneltap sends to this page or to all
   * @param {() => void} connected
   */
  listen(receive, connected) {
    const { WebSocket, wsUrl, token, appendToken } = this.#settings;
    const address = `${wsUrl.replace(/\/?$/, '/')}api/events/subscribe${appendToken && token ? `?token=${encodeURIComponent(token)}` : ''}`;
    let pause = 0;
    const open = () => {
      const socket = new WebSocket(address);
      socket.onopen = () => {
        pause = 0;
        this.send({ op: 'here' });
        connected();
      };
      socket.onclose = () => {
        pause = Math.min(2 * pause + 250, 10_000);
        setTimeout(open, pause);
      };
      socket.onmessage = ({ data }) => {
        const { schema_id: schema, msg } = JSON.parse(data);
        // Only a kerneltap's messages start so, which spares every tab the parsing of the others' notebooks.
        if (![OWN_SCHEMA, STOCK_SCHEMA].includes(schema) || !msg?.startsWith?.(`${PREFIX}{"v"`)) return;
        const message = JSON.parse(msg.slice(PREFIX.length));
        if (message.agent && (!message.to || message.to === this.#page)) receive(message);
      };
    };
    open();
    sessionStorage.removeItem(LEFT); // a duplicate of this tab would get a copy
    addEventListener('pagehide', () => {
      this.send({ op: 'bye' }, true);
      sessionStorage.setItem(LEFT, this.#page);
      this.#page = newId(); // the browser may bring the page back from its cache
    });
  }

  /**
   * Loses the message if the server is out of reach: who wants an answer asks again.
   * @param {Message} message
   */
  async send(message, keepalive = false) {
    const msg = PREFIX + JSON.stringify({ page: this.#page, was: this.#was, v: PROTOCOL, now: Date.now(), ...message });
    const url = `${this.#settings.baseUrl.replace(/\/?$/, '/')}api/events?no_track_activity=1`;
    for (const schema of [this.#schema, this.#schema === OWN_SCHEMA ? STOCK_SCHEMA : OWN_SCHEMA]) {
      const body = JSON.stringify({ schema_id: schema, version: '1', data: schema === OWN_SCHEMA ? { msg } : { msg, status: 'success' } });
      const response = await this.#lab.ServerConnection.makeRequest(url, { method: 'POST', body, keepalive }, this.#settings).catch(() => null);
      if (response?.ok) this.#schema = schema;
      if (response?.status !== 400) return;
    }
  }
}
