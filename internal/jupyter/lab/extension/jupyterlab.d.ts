// The part of JupyterLab 4 that the extension uses. Its own declarations would bring hundreds of packages.
// An optional member is missing from 4.0, or from some cells.

interface Window { _JUPYTERLAB?: Record<string, unknown> }

declare namespace Lab {
  interface Signal { connect(slot: () => void): void }
  interface Widget { node: HTMLElement; isDisposed: boolean; disposed: Signal; title: { className: string } }

  interface Output { output_type: string; text?: string | string[]; data?: Record<string, unknown>; traceback?: string[]; [key: string]: unknown }
  interface CellJSON {
    id: string; cell_type: string; source: string; metadata: Record<string, unknown>;
    outputs?: Output[]; execution_count?: number | null; attachments?: unknown;
  }
  interface Shared { undoManager?: { stopCapturing(): void } | null }
  interface SharedCell extends Shared {
    getSource(): string;
    updateSource(start: number, end: number, text: string): void;
    transact(change: () => void): void;
  }
  interface CellModel {
    id: string; type: string; trusted: boolean; sharedModel: SharedCell;
    getMetadata(key: string): unknown;
    toJSON(): CellJSON;
    executionCount?: number | null; executionState?: string;
    outputs?: { toJSON(): Output[]; fromJSON(outputs: Output[]): void };
  }
  interface Position { line: number; column: number }
  interface Editor {
    getSelection(): { start: Position; end: Position };
    setSelection(range: { start: Position; end: Position }): void;
    getOffsetAt(position: Position): number;
    focus(): void;
  }
  interface Message { header: { msg_id: string; username: string }; content: Record<string, unknown> }
  interface Future { msg: Message; done: Promise<Message>; isDisposed: boolean; dispose?(): void }
  interface Cell extends Widget {
    model: CellModel; editor: Editor | null; ready: Promise<void>; prompt: string;
    setPrompt(text: string): void;
    rendered?: boolean; outputArea?: { future: Future | null };
  }
  interface Notebook extends Widget {
    widgets: readonly Cell[]; activeCell: Cell | null; activeCellIndex: number; mode: string;
    notebookConfig: { recordTiming: boolean };
    scrollToItem(index: number, align?: string): Promise<void>;
  }
  interface Kernel { id: string; connectionStatus: string; status: string; sendShellMessage?(message: Message, ...rest: unknown[]): Future }
  interface SessionContext {
    session: { kernel: Kernel | null } | null; pendingInput: boolean; hasNoKernel: boolean; kernelChanged: Signal;
    changeKernel(kernel: { name: string }): Promise<unknown>;
    restartKernel(): Promise<void>;
  }
  interface Panel extends Widget {
    content: Notebook; sessionContext: SessionContext;
    context: { path: string; isReady: boolean; ready: Promise<void>; pathChanged: Signal; contentsModel: { writable: boolean } | null };
    model: {
      dirty: boolean; cells: { changed: Signal };
      getMetadata(key: string): unknown;
      sharedModel: Shared & { insertCell(index: number, cell: CellJSON): SharedCell; deleteCell(index: number): void };
    };
    toolbar: { insertBefore(at: string, name: string, item: Widget): boolean; addItem(name: string, item: Widget): boolean };
  }
  interface Tracker {
    currentWidget: Panel | null;
    widgetAdded: { connect(slot: (tracker: Tracker, panel: Panel) => void): void };
    forEach(visit: (panel: Panel) => void): void;
    filter(accept: (panel: Panel) => boolean): Panel[];
  }

  interface Settings { baseUrl: string; wsUrl: string; token: string; appendToken: boolean; WebSocket: typeof WebSocket }
  interface Command { label: string | (() => string); isEnabled?(): boolean; execute(): unknown }
  interface App {
    name: string; restored: Promise<void>; serviceManager: { serverSettings: Settings };
    shell: { activateById?(id: string): void; widgets(area: string): Iterable<{ id: string; context?: { path: string } }> };
    commands: { addCommand(id: string, command: Command): void; execute(id: string, args: object): Promise<unknown> };
  }
  interface Palette { addItem(item: { command: string; category: string }): void }
  interface Menu { addItem(item: { command: string }): void; open(x: number, y: number): void }

  /** What the application's packages export. */
  interface Modules {
    INotebookTracker: unknown;
    ICommandPalette: unknown;
    CodeCell: { execute(cell: Cell, session: SessionContext, metadata: object): Promise<unknown> };
    Widget: new (options: { node: HTMLElement }) => Widget;
    Menu: new (options: { commands: App['commands'] }) => Menu;
    PageConfig: { getOption(name: string): string };
    ServerConnection: { makeRequest(url: string, init: RequestInit, settings: Settings): Promise<Response> };
  }
}
