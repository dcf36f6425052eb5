// The module-federation container that a build would generate. JupyterLab calls init, and then get.
(() => {
  const PACKAGES = ['apputils', 'cells', 'coreutils', 'notebook', 'services'].map((name) => `@jupyterlab/${name}`).concat('@lumino/widgets');
  const base = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  /** @type {Record<string, Record<string, {loaded?: number, from: string, get(): Promise<() => object>}>>} */
  let shared = {};

  /**
   * Another extension may offer its own copy of a package, but only the application's has the right tokens.
   * @param {string} name
   */
  async function load(name) {
    const copies = Object.values(shared[name]);
    const copy = copies.find((c) => c.loaded) ?? copies.find((c) => /application-top|jupyter-notebook\/app/i.test(c.from)) ?? copies[0];
    return (await copy.get())();
  }

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.kerneltap = {
    /** @param {typeof shared} scope */
    init(scope) {
      shared = scope;
    },
    async get() {
      const [{ plugin }, ...packages] = await Promise.all([import(new URL('plugin.js', base).href), ...PACKAGES.map(load)]);
      return () => ({ __esModule: true, default: plugin(Object.assign({}, ...packages)) });
    },
  };
})();
