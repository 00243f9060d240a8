// What every page does: draw its content or say why it cannot, and fill in the footer.

import { wasmSha256 } from "../../verifier/build.js";
import { readSite } from "./data.js";
import { fill, h } from "./dom.js";
import { fromNow, moment } from "./format.js";
import { keepFresh } from "./fresh.js";
import { fold, messageOf, note } from "./parts.js";
import { Store } from "./state.js";
import { glossary, moneyGlossary } from "./words.js";

/** @import { Site } from "../../types.js" */
/** @import { Child } from "./dom.js" */

const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));

/** Whether Back or Forward led to this page. */
export const cameBack = arrival?.type === "back_forward";

/** @param {string} title */
export function setTitle(title) {
  document.title = `${title} · Sealbook`;
}

/**
 * Adds to what the page finds in history.state when the reader comes back to it.
 * @param {object} members
 * @param {URL} [address]
 */
export function keepInHistory(members, address) {
  history.replaceState({ ...history.state, ...members }, "", address);
}

/**
 * The whole content of a page that has nothing else to show.
 * @param {string} title
 * @param {Child} explanation
 */
export function deadEnd(title, explanation) {
  setTitle(title);
  return [
    h("h1", null, title),
    h("p", { class: "lead" }, explanation),
    h("p", null, h("a", { class: "button", href: "index.html" }, "See the agents")),
  ];
}

/** What the footer is drawn from. */
const frame = new Store({ site: /** @type {Site} */ ({}), money: true });

/** @param {boolean} money false on the pages of an agent that only seals, whose readers need no words for it */
export const speakOfMoney = (money) => frame.set({ money });

/** If the file cannot be read, the old date is drawn again, with its age as it is now. */
const dateSite = async () => frame.set({ site: { ...frame.state.site, ...(await readSite()) } });

/** @param {typeof frame.state} state */
const dateLine = ({ site: { exportedAt }, money }) => [
  exportedAt &&
    `This copy was exported on ${moment(exportedAt)} (${fromNow(exportedAt)}). Anything newer is not in it. `,
  money && "Amounts are in USDG, a token worth one US dollar. ",
  "Nothing here is investment advice.",
];

/** @param {{ money: boolean }} state */
const definitions = ({ money }) =>
  [...glossary, ...(money ? moneyGlossary : [])].map(([word, meaning]) =>
    h("div", null, h("dt", null, word), h("dd", null, meaning)),
  );

const footer = () => [
  fold("What the words mean", frame.draw(h("dl", { class: "glossary" }), ["money"], definitions)),
  frame.draw(h("p"), ["site", "money"], dateLine),
  h(
    "p",
    null,
    "The checker is a WebAssembly module. Its SHA-256 is ",
    h("code", { id: "wasm-sha256" }, wasmSha256),
    ", which ",
    h("code", null, "sealbook version"),
    " also prints.",
  ),
];

/**
 * Notes where on the screen a link stood when it was followed. What is above it may have another height on the way back.
 * @param {MouseEvent} event
 */
function keepPlace({ target }) {
  const link = target instanceof Element && target.closest("a");
  if (!link) return;
  const within = link.parentElement?.closest("[id]")?.id;
  keepInHistory({ place: { within, href: link.href, top: link.getBoundingClientRect().top } });
}

/** @returns {boolean} whether that link is still there */
function returnToPlace() {
  const { within, href, top } = history.state?.place ?? {};
  const link = [...(document.getElementById(within)?.querySelectorAll("a") ?? [])].find((a) => a.href === href);
  if (!link) return false;
  scrollBy(0, link.getBoundingClientRect().top - top);
  link.focus({ preventScroll: true });
  return true;
}

/** The browser looked for the link's target, or the reader's old place, before there was any content. */
export function findPlace() {
  if (!(cameBack && returnToPlace())) document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

/** @param {() => Promise<Child>} draw */
export async function start(draw) {
  const main = /** @type {HTMLElement} */ (document.getElementById("main"));
  const dating = dateSite();
  fill(main, note("Loading…")).setAttribute("aria-busy", "true");
  try {
    fill(main, await draw());
  } catch (error) {
    fill(main, deadEnd("This page could not be loaded", messageOf(error)));
  }
  await dating;
  keepFresh(dateSite);
  fill(/** @type {HTMLElement} */ (document.getElementById("footer")), footer());
  main.setAttribute("aria-busy", "false");
  findPlace();
  addEventListener("click", keepPlace, { capture: true });
}
