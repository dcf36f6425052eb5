// A notebook as it is on screen, within bounds.
import { Refusal } from './bus.js';
import { isRunning, sourceOf } from './cells.js';

// In characters.
const MAX_SOURCES = 16 << 20;
const MAX_OUTPUTS = 8 << 20;
const MAX_OUTPUTS_WITH_IMAGES = 24 << 20;
const MAX_TEXT = 100_000;

const PICTURE = /^image\/|^application\/(pdf|vnd\.(vega|plotly))/;

/**
 * Keeps whole lines from both ends, since half of a secret would escape redaction.
 * @param {string | string[]} lines
 */
function shorten(lines) {
  const text = Array.isArray(lines) ? lines.join('') : lines;
  if (text.length <= MAX_TEXT) return text;
  const head = text.slice(0, text.lastIndexOf('\n', MAX_TEXT / 2) + 1);
  const tail = text.slice(text.indexOf('\n', text.length - MAX_TEXT / 2) + 1 || text.length);
  return `${head}[${text.length - head.length - tail.length} characters left out]\n${tail}`;
}

/**
 * @param {Lab.Output} output
 * @param {boolean} images
 * @returns {Lab.Output}
 */
function bounded(output, images) {
  if (output.text) return { ...output, text: shorten(output.text) };
  if (!output.data) return output;
  const data = Object.entries(output.data).map(([type, value]) => {
    const isJSON = /[/+]json$/.test(type);
    if (PICTURE.test(type)) return [type, images ? value : isJSON ? {} : ''];
    if (isJSON) return [type, JSON.stringify(value).length > MAX_TEXT ? {} : value];
    return [type, shorten(Array.isArray(value) ? value : String(value))];
  });
  return { ...output, data: Object.fromEntries(data) };
}

/** @param {Lab.Cell | null} cell */
function selectionOf(cell) {
  const editor = cell?.editor;
  if (!editor || cell.rendered) return '';
  const { start, end } = editor.getSelection();
  return sourceOf(cell).substring(editor.getOffsetAt(start), editor.getOffsetAt(end));
}

/**
 * @param {Lab.Panel} panel
 * @param {{outputs: boolean, images: boolean, whole?: boolean, only?: string[], from: number, count: number}} options
 */
export function read(panel, { outputs, images, whole, only, from, count }) {
  let sources = 0;
  let room = images ? MAX_OUTPUTS_WITH_IMAGES : MAX_OUTPUTS;
  const fit = (/** @type {Lab.Output} */ original) => {
    const output = whole ? original : bounded(original, images);
    const size = JSON.stringify(output).length;
    if (size > room) return { output_type: 'display_data', metadata: {}, data: { 'text/plain': '[left out: too large to read from the tab with the others]' } };
    room -= size;
    return output;
  };
  const cells = panel.content.widgets.map((widget, index) => {
    const { model } = widget;
    const cell = { id: model.id, cell_type: model.type, source: sourceOf(widget), metadata: { tags: model.getMetadata('tags') } };
    sources += cell.source.length;
    if (!model.outputs) return cell;
    const wanted = outputs && (only ? only.includes(model.id) : !count || (index >= from && index < from + count));
    return { ...cell, execution_count: model.executionCount ?? null, outputs: wanted ? model.outputs.toJSON().map(fit) : [] };
  });
  if (sources > MAX_SOURCES) throw new Refusal('tooLarge', `The notebook's cells hold over ${MAX_SOURCES} characters. Read the saved file.`);
  const metadata = { kernelspec: panel.model.getMetadata('kernelspec'), language_info: panel.model.getMetadata('language_info') };
  return {
    notebook: { cells, metadata, nbformat: 4, nbformat_minor: 5 },
    active: panel.content.activeCell?.model.id,
    selection: selectionOf(panel.content.activeCell),
    running: panel.content.widgets.filter(isRunning).map((cell) => cell.model.id),
    dirty: panel.model.dirty,
    kernelID: panel.sessionContext.session?.kernel?.id,
  };
}
