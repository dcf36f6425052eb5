import { act } from "./api.js";
import { find, joinFacts, plural, setText, syncList } from "./dom.js";
import { poll } from "./follow.js";
import { onSteadyClick } from "./steady.js";

/** @typedef {{id: string, question: string, code: string, expires: string, always: string}} Request */
/** @typedef {{id: string, text: string}} Standing */

const section = find("#approvals");
const standingSection = find("#standing");
const heading = find("h2", section);
const shortcut = find("#waiting");

shortcut.onclick = () => {
  scrollTo(0, 0);
  heading.focus();
};

/** @type {{approvals: Request[], standing: Standing[]}} */
let latest = { approvals: [], standing: [] };
// A poll that set out before a click may still list what the click has settled.
/** @type {Set<string>} */
const answered = new Set();
/** @type {Set<string>} */
const withdrawn = new Set();

/** @type {(id: string, verb: string, settled: Set<string>, outcome: string) => Promise<void>} */
async function decide(id, verb, settled, outcome) {
  if (await act(`approvals/${encodeURIComponent(id)}/${verb}`, () => outcome)) settled.add(id);
  show(latest);
}

/** @type {Record<string, string>} */
const OUTCOMES = { approve: "approved", always: "approved until its kernel restarts", deny: "denied" };

/** @type {(request: Request, verb: string) => Promise<void>} */
function answer(request, verb) {
  // The focus goes to no other request's button, where a held key would answer that too.
  heading.focus({ preventScroll: true });
  return decide(request.id, verb, answered, `Request ${request.id} is ${OUTCOMES[verb]}. Tell the agent to repeat its call.`);
}

/** @type {(card: HTMLElement, request: Request) => void} */
function fill(card, request) {
  const minutes = Math.max(1, Math.ceil((Date.parse(request.expires) - Date.now()) / 60_000));
  const lines = request.code && plural(request.code.split("\n").length, "line");
  setText(find(".question", card), request.question);
  setText(find("pre", card), request.code);
  setText(find(".facts", card), joinFacts(lines, `request ${request.id}`, `expires in ${minutes} min`));
  setText(find(".always", card), request.always);
  find(".always", card).hidden = !request.always;
  for (const verb of Object.keys(OUTCOMES)) onSteadyClick(find(`.${verb}`, card), () => answer(request, verb));
}

/** @type {(row: HTMLElement, approval: Standing) => void} */
function fillStanding(row, approval) {
  setText(find("p", row), approval.text);
  onSteadyClick(find("button", row), () => decide(approval.id, "deny", withdrawn, "The approval is withdrawn."));
}

/** @param {{approvals: Request[], standing: Standing[]}} listed */
function show(listed) {
  latest = listed;
  const approvals = listed.approvals.filter((request) => !answered.has(request.id));
  const standing = listed.standing.filter((approval) => !withdrawn.has(approval.id));
  standingSection.hidden = standing.length === 0;
  syncList(find("ul", standingSection), "#standing-approval", standing, (approval) => approval.id, fillStanding);
  const count = approvals.length;
  section.hidden = count === 0;
  syncList(find("ul", section), "#approval", approvals, (request) => request.id, fill);
  setText(shortcut, count ? `${plural(count, "request")} waiting` : "");
  document.title = count ? `(${count}) kerneltap` : "kerneltap";
}

poll("approvals", show, { restMs: 700, whileHidden: true });
