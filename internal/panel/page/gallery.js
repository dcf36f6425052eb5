import { kernelPath, messageOf, request } from "./api.js";
import { find, joinFacts, plural, setText, syncList } from "./dom.js";
import { followKernel } from "./follow.js";

/**
 * @typedef {import("./follow.js").Kernel} Kernel
 * @typedef {{id: string, version: number, format?: string, drawn: boolean, width?: number, height?: number, problem?: string, run: string, count?: number, code: string, beforeRestart?: boolean}} Plot
 */

const element = find("#gallery");
const list = find("ul", element);
const dialog = /** @type {HTMLDialogElement} */ (find("#enlarged"));
const pictureIn = (/** @type {HTMLElement} */ parent) => /** @type {HTMLImageElement} */ (find("img", parent));

find("#enlarged-close").onclick = () => dialog.close();
dialog.onclick = (/** @type {MouseEvent} */ event) => {
  if (event.target === dialog) dialog.close();
};

/** @type {(kernel: Kernel, plot: Plot) => Promise<Blob>} */
const original = async (kernel, plot) => (await request(kernelPath(kernel, `images/${encodeURIComponent(plot.id)}`))).blob();

/** A chart comes as a picture. @type {(plot: Plot) => string | undefined} */
const fileType = (plot) => (plot.drawn ? "png" : plot.format);

/** @type {Promise<unknown>} */
let lastDrawing = Promise.resolve();

/**
 * Charts are slow, and asked for all at once they would take every connection that the browser allows.
 * @type {(kernel: Kernel, plot: Plot, wanted: () => boolean) => Promise<Blob | undefined>}
 */
function drawInTurn(kernel, plot, wanted) {
  const drawing = lastDrawing.then(() => (wanted() ? original(kernel, plot) : undefined));
  lastDrawing = drawing.catch(() => undefined); // its own card shows the failure
  return drawing;
}

/**
 * An SVG in an <img> runs nothing, and a data URL has no origin even if it is opened in a tab.
 * @type {(bytes: Blob, plot: Plot) => Promise<string>}
 */
function dataURL(bytes, plot) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([bytes], { type: `image/${plot.format === "svg" ? "svg+xml" : fileType(plot)}` }));
  });
}

/** The file behind each card's picture, since the server may have dropped it by the time that it is saved. @type {WeakMap<HTMLElement, {bytes: Blob, extension?: string}>} */
const files = new WeakMap();

/** Such as "sales-In7", and "sales-In7-2" for that cell's second plot. @type {(kernel: Kernel, plot: Plot, all: Plot[]) => string} */
function nameOf(kernel, plot, all) {
  const notebook = kernel.notebook.split(/[\\/]/).at(-1)?.replace(/\.ipynb$/, "") || `kernel-${kernel.shortId}`;
  const position = all.filter((other) => other.run === plot.run).reverse().indexOf(plot) + 1;
  return [notebook, plot.count ? `In${plot.count}` : "plot", position > 1 && position].filter(Boolean).join("-");
}

/** The blob's type is application/octet-stream, which a browser can only download. @type {(file: {bytes: Blob, extension?: string} | undefined, name: string) => void} */
function save(file, name) {
  if (!file) return;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file.bytes);
  link.download = `${name}.${file.extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @type {(card: HTMLElement, kernel: Kernel, plot: Plot) => Promise<void>} */
async function load(card, kernel, plot) {
  const version = String(plot.version);
  if (card.dataset.version === version) return;
  card.dataset.version = version;
  const problem = find(".problem", card);
  setText(problem, plot.drawn ? "Drawing…" : plot.problem);
  if (!plot.format) return;
  pictureIn(card).onerror = () => setText(problem, "The browser cannot show this image.");
  try {
    const current = () => card.dataset.version === version;
    const bytes = await (plot.drawn ? drawInTurn(kernel, plot, () => card.isConnected && current()) : original(kernel, plot));
    const url = bytes && (await dataURL(bytes, plot));
    if (!bytes || !url || !current()) return;
    files.set(card, { bytes, extension: fileType(plot) });
    pictureIn(card).src = url;
    find(".enlarge", card).hidden = find(".save", card).hidden = false;
    setText(problem, "");
  } catch (error) {
    if (!plot.drawn) delete card.dataset.version; // to try again at the next update, where that is cheap
    setText(problem, messageOf(error));
  }
}

/** @type {(card: HTMLElement, kernel: Kernel, plot: Plot, name: string) => void} */
function fill(card, kernel, plot, name) {
  const facts = joinFacts(plot.count && `In[${plot.count}]`, plot.format);
  const caption = joinFacts(facts, plot.width && `${plot.width}×${plot.height}`, plot.beforeRestart && "before the restart", plot.code);
  const [enlarge, saveButton] = [find(".enlarge", card), find(".save", card)];
  setText(find(".facts", card), facts);
  setText(find(".old", card), plot.beforeRestart ? "before the restart" : "");
  enlarge.ariaLabel = `Enlarge ${caption}`;
  saveButton.ariaLabel = `Save ${caption}`;
  saveButton.onclick = () => save(files.get(card), name);
  enlarge.onclick = () => {
    pictureIn(dialog).src = pictureIn(card).src;
    setText(find("#enlarged-caption"), caption);
    const file = files.get(card); // the card may change while the dialog is open
    find("#enlarged-save").onclick = () => save(file, name);
    dialog.showModal();
  };
  load(card, kernel, plot);
}

/** @type {(answer: {images: Plot[] | null, droppedImages: number}, kernel: Kernel) => string} */
function show({ images, droppedImages }, kernel) {
  syncList(list, "#plot", images ?? [], (plot) => plot.id, (card, plot) => fill(card, kernel, plot, nameOf(kernel, plot, images ?? [])));
  if (!images?.length) return "Plots appear here as the kernel shows them. It does not keep earlier ones.";
  return droppedImages ? `${plural(droppedImages, "older plot")} dropped.` : "";
}

followKernel({ element, route: () => "images", show, clear: () => list.replaceChildren(), restMs: 500 });
