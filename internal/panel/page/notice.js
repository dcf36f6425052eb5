// Tells the user what came of a click.

import { find } from "./dom.js";

const LEAST_MS = 6000;
const MS_PER_CHARACTER = 60;

const notice = find("#notice");
let expiry = 0;

/** Empty text takes the notice away. @param {string} text */
export function notify(text) {
  clearTimeout(expiry);
  find("p", notice).textContent = text;
  if (text) expiry = setTimeout(expire, Math.max(LEAST_MS, text.length * MS_PER_CHARACTER));
}

function expire() {
  if (notice.matches(":hover, :focus-within")) expiry = setTimeout(expire, 1000);
  else notify("");
}

find("button", notice).onclick = () => notify("");
