// The top of the agent page: what the desk is doing, and whose word each label is.

import { activity, advisorTag, attributed, deskName, statesResults } from "../lib/desk.js";
import { h } from "../lib/dom.js";
import { day } from "../lib/format.js";
import { hexLine, icon, modeTag, notice, tag } from "../lib/parts.js";
import { dateOf, modeOf, stateOf } from "../lib/words.js";
import { modeOfDesk } from "./facts.js";

/** @import { Facts } from "./facts.js" */

/**
 * @param {Facts} facts
 * @param {ReturnType<typeof activity>} doing
 */
function labels({ folder, summary, newest, statement, sealed }, { stateTag, mode }) {
  const changed = sealed?.mode && newest?.mode && newest.mode !== sealed.mode && mode;
  return [
    statement && attributed("The blockchain says", stateOf(statement.state) ? stateTag : tag("Its Desk can trade")),
    sealed &&
      attributed(
        [h("a", { href: folder.link(sealed.seq) }, `Sealed record ${sealed.seq}`), ` of ${day(dateOf(sealed))} says`],
        mode && modeTag(mode),
      ),
    attributed(
      "The operator says",
      !(statement && stateOf(statement.state)) && stateTag,
      !sealed && mode && modeTag(mode),
      changed && tag(`Since then: ${modeOf(newest.mode).name}`),
      advisorTag(summary),
    ),
  ];
}

/** @param {Facts} facts */
export function header(facts) {
  const { summary, statement } = facts;
  const doing = activity({ mode: modeOfDesk(facts), state: (statement ?? summary).state, stopped: summary.stopped });
  const line =
    doing.line ?? (!statesResults(summary) && "The model calls and other entries that this agent has recorded.");
  return [
    h("h1", null, deskName(summary.name, summary.desk)),
    line && h("p", { class: "lead" }, line),
    h("div", { class: "labels" }, labels(facts, doing)),
    summary.stopped &&
      notice("warn", h("strong", null, "The agent has stopped. "), "The reason that it gives: ", summary.stopped),
    h(
      "div",
      { class: "address" },
      hexLine(summary.desk, "the address"),
      h(
        "p",
        { class: "note marked" },
        icon("warning"),
        h(
          "span",
          null,
          h("strong", null, "Send no money here. "),
          summary.contract === false ? "This address is only a name." : "You could not take it back.",
        ),
      ),
    ),
  ];
}
