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

/** @type {(request: Request, verb: string) => Promise<void>} */
function answer(request, verb) {
  // The focus goes to no other request's button, where a held key would answer that too.
  heading.focus({ preventScroll: true });
  return act(`approvals/${encodeURIComponent(request.id)}/${verb}`, ({ state }) => `Request ${request.id} is ${state}. Tell the agent to repeat its call.`);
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
  for (const verb of ["approve", "always", "deny"]) onSteadyClick(find(`.${verb}`, card), () => answer(request, verb));
}

/** @type {(row: HTMLElement, approval: Standing) => void} */
function fillStanding(row, approval) {
  setText(find("p", row), approval.text);
  onSteadyClick(find("button", row), () => act(`approvals/${encodeURIComponent(approval.id)}/deny`, () => "The approval is withdrawn."));
}

/** @param {{approvals: Request[], standing: Standing[]}} answer */
function show({ approvals, standing }) {
  standingSection.hidden = standing.length === 0;
  syncList(find("ul", standingSection), "#standing-approval", standing, (approval) => approval.id, fillStanding);
  const count = approvals.length;
  section.hidden = count === 0;
  syncList(find("ul", section), "#approval", approvals, (request) => request.id, fill);
  setText(shortcut, count ? `${plural(count, "request")} waiting` : "");
  document.title = count ? `(${count}) kerneltap` : "kerneltap";
}

poll("approvals", show, { restMs: 700, whileHidden: true });
