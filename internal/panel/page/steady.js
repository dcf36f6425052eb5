// A button that has just appeared or moved may be under a click that was meant for
// something else. These buttons work only once they have stood still for a moment.

const STEADY_MS = 800;
const CHECK_MS = 100;

/** @type {Map<HTMLElement, {place: string, since: number}>} */
const watched = new Map();

/** @param {HTMLElement} button */
function isSteady(button) {
  const { left, top } = button.getBoundingClientRect();
  const place = `${Math.round(left + scrollX)},${Math.round(top + scrollY)}`;
  const now = performance.now();
  const last = watched.get(button);
  const since = last?.place === place && !button.closest("[aria-busy]") ? last.since : now;
  watched.set(button, { place, since });
  const steady = !document.hidden && now - since >= STEADY_MS;
  button.ariaDisabled = String(!steady); // unlike "disabled", this keeps the focus
  return steady;
}

function checkAll() {
  for (const button of watched.keys()) {
    if (button.isConnected) isSteady(button);
    else watched.delete(button);
  }
}

// To someone who comes from another tab, window or dialog, every button has just appeared.
function restartAll() {
  for (const state of watched.values()) state.since = performance.now();
  checkAll();
}

setInterval(checkAll, CHECK_MS);
document.addEventListener("visibilitychange", restartAll);
addEventListener("focus", restartAll);
document.addEventListener("close", restartAll, { capture: true });

/**
 * No button of a row works while one's action is under way, or just after it, so a double click acts once.
 * @type {(button: HTMLElement, action: () => Promise<unknown>) => void}
 */
export function onSteadyClick(button, action) {
  if (watched.has(button)) return;
  isSteady(button);
  let pressedEarly = false;
  button.onpointerdown = () => {
    pressedEarly = !isSteady(button);
  };
  button.onclick = async (event) => {
    const byPointer = event.detail > 0;
    if (!isSteady(button) || (byPointer && pressedEarly)) return;
    const row = button.closest("li");
    row?.setAttribute("aria-busy", "true");
    await action().finally(() => row?.removeAttribute("aria-busy"));
  };
}
