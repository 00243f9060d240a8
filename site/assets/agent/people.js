// Who runs a desk: its owner and its operator, as the blockchain gives them.

import { h } from "../lib/dom.js";
import { button, fold, note, notice } from "../lib/parts.js";
import { verifiedStatement } from "./facts.js";
import { othersPart } from "./others.js";
import { roles } from "./roles.js";

/** @import { AgentPage } from "./facts.js" */

/**
 * Money that is sent to a Desk is lost to the sender, so its address is folded away behind that warning.
 * @param {string} desk
 */
const addressPart = (desk) =>
  fold("The agent’s name on the blockchain", [
    notice(
      "warn",
      h("strong", null, "Send no money here. "),
      "You could not take it back, and ETH sent to a Desk is lost. This is never the address that pays for seals.",
    ),
    h("p", null, h("code", null, desk)),
  ]);

/**
 * @param {AgentPage} page
 * @param {{ start: () => unknown }} statementRun
 */
export function peoplePanel(page, statementRun) {
  const { store } = page;
  const slot = h("div", { class: "stack" });
  const known = store.draw(h("div", { class: "stack" }), ["statement"], (state) => {
    const statement = verifiedStatement(state);
    if (statement) return roles(statement);
    const ask = () => {
      statementRun.start();
      if (!slot.hasChildNodes()) document.getElementById("performance")?.scrollIntoView();
    };
    return [
      note("The agent’s Desk, its account on the blockchain, names an owner and an operator."),
      button("Ask the blockchain", ask),
    ];
  });
  const element = h(
    "section",
    { id: "people", class: "card stack" },
    h("h2", null, "Who runs it?"),
    known,
    slot,
    othersPart(page),
    addressPart(store.state.folder.desk),
  );
  return { element, slot };
}
