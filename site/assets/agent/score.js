// Where Check the score stands on the agent page. Its code is fetched only for a reader who may use it.

import { fill, h } from "../lib/dom.js";
import { fold, messageOf, notice } from "../lib/parts.js";
import { traitsOf } from "../lib/words.js";

/** @import { AgentPage } from "./facts.js" */

/**
 * The site's count of forecasts only picks the place: where it lists none, the check is still there, folded.
 * @param {AgentPage} page
 */
export function scoreSlots(page) {
  const [card, aside] = [h("div", { class: "cards" }), h("div", { class: "cards" })];
  /** @type {Promise<HTMLElement> | undefined} */
  let loading;
  const panel = () => {
    loading ??= import("../score/panel.js").then(({ scorePanel }) => scorePanel(page));
    return loading;
  };
  aside.append(fold("Look for forecasts", panel));
  page.store.watch(["summary", "newest"], async ({ summary, newest }) => {
    card.hidden = !summary.forecasts;
    aside.hidden = !card.hidden || Boolean(newest && traitsOf(newest.schemaVersion).decision);
    if (card.hidden || card.querySelector("#score")) return;
    fill(card, await panel().catch((error) => notice("warn", messageOf(error))));
  });
  return { card, aside };
}
