// The only ways in which data reaches the page. They change as little as they can,
// so that focus, selection and scrolling survive an update.

/** @type {(selector: string, root?: ParentNode) => HTMLElement} */
export const find = (selector, root = document) => /** @type {HTMLElement} */ (root.querySelector(selector));

/**
 * Shows text in an element, and hides the element when there is none.
 * @param {HTMLElement} element
 * @param {string} [text]
 */
export function setText(element, text = "") {
  const shown = element.textContent ?? "";
  element.hidden = text === "";
  if (text === shown) return;
  if (element.firstChild instanceof Text && text.startsWith(shown)) {
    element.firstChild.appendData(text.slice(shown.length));
  } else {
    element.textContent = text;
  }
}

/** @type {(element: HTMLElement, word: string) => void} */
export function setBadge(element, word) {
  setText(element, word);
  element.dataset.word = word;
}

/** @type {(...facts: unknown[]) => string} */
export const joinFacts = (...facts) => facts.filter(Boolean).join(" · ");

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(time: string) => string} */
export function clock(time) {
  const date = new Date(time);
  return date.toDateString() === new Date().toDateString() ? date.toLocaleTimeString() : date.toLocaleString();
}

/** @type {(seconds: number) => string} */
export const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

/**
 * Gives parent one copy of a template for each item, keeping the copies whose keys remain.
 * @template T
 * @param {HTMLElement} parent
 * @param {string} template its selector
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(element: HTMLElement, item: T) => void} fill
 */
export function syncList(parent, template, items, keyOf, fill) {
  const wanted = new Map(items.map((item) => [keyOf(item), item]));
  const kept = new Map();
  for (const child of /** @type {HTMLElement[]} */ ([...parent.children])) {
    if (wanted.has(child.dataset.key ?? "")) kept.set(child.dataset.key, child);
    else child.remove();
  }
  const model = find("*", /** @type {HTMLTemplateElement} */ (find(template)).content);
  let next = parent.firstElementChild;
  for (const [key, item] of wanted) {
    const element = kept.get(key) ?? document.importNode(model, true);
    element.dataset.key = key;
    fill(element, item);
    if (element === next) next = element.nextElementSibling;
    else parent.insertBefore(element, next);
  }
}
