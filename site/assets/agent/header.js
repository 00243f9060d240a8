// The top of the agent page: what the desk is doing, and whose word each label is.

import { activity, advisorTag, attributed, deskName, stateTag } from "../lib/desk.js";
import { h } from "../lib/dom.js";
import { day, moment } from "../lib/format.js";
import { copyButton, modeTag, notice, tag } from "../lib/parts.js";
import { dateOf, modeOf, stateOf } from "../lib/words.js";
import { deskStates, modes, sealedRecord, trades, verifiedStatement } from "./facts.js";

/** @typedef {Pick<import("./facts.js").AgentState, "folder" | "summary" | "newest" | "sealed" | "statement" | "stateSeenAt">} State */

/**
 * @param {State} state
 * @param {ReturnType<typeof activity>} doing
 */
function labels(state, doing) {
  const { folder, summary } = state;
  const [{ chain, operator }, mode, sealed] = [deskStates(state), modes(state), sealedRecord(state)];
  const changed = mode.sealed && mode.operator && mode.operator !== mode.sealed;
  const sealedMode = changed ? mode.sealed : doing.mode;
  const outdated = chain && operator;
  return [
    chain &&
      attributed(
        outdated ? `On ${moment(verifiedStatement(state)?.time)} the blockchain said` : "The blockchain says",
        stateTag(chain) ?? tag("Its Desk can trade"),
      ),
    sealed &&
      attributed(
        [h("a", { href: folder.link(sealed.seq) }, `Sealed record ${sealed.seq}`), ` of ${day(dateOf(sealed))} says`],
        sealedMode && modeTag(sealedMode),
      ),
    attributed(
      "The operator says",
      outdated ? tag(`Since then: ${stateOf(operator)?.name ?? "Can trade"}`, "warn") : stateTag(operator),
      !doing.halted && summary.stopped && tag("Stopped", "warn"),
      !sealed && doing.mode && modeTag(doing.mode),
      changed && doing.mode && tag(`Since then: ${modeOf(mode.operator).name}`),
      advisorTag(summary),
    ),
  ];
}

/**
 * @param {State} state
 * @param {ReturnType<typeof activity>} doing
 */
function lead(state, { line, halted }) {
  const [{ chain, halt }, { sealed, operator }] = [deskStates(state), modes(state)];
  if (chain && halt && halt !== chain) return `The operator says that this has changed since your check: ${line}`;
  if (!halted && sealed && operator && sealed !== operator) {
    return "The operator says that its mode has changed since its newest sealed record.";
  }
  return line ?? (!trades(state) && "The model calls and other entries that this agent has recorded.");
}

/** @param {State} state */
export function header(state) {
  const { summary } = state;
  const { sealed, operator } = modes(state);
  const doing = activity({ mode: operator ?? sealed, state: deskStates(state).halt, stopped: summary.stopped });
  const line = lead(state, doing);
  const shareUrl = /^https?:\/\/\S+$/.exec(summary.shareUrl ?? "")?.[0];
  return [
    h("h1", null, deskName(summary.name, summary.desk)),
    line && h("p", { class: "lead" }, line),
    h("div", { class: "labels" }, labels(state, doing)),
    shareUrl && h("p", { id: "share" }, copyButton(shareUrl, "to share this agent", "Copy a link")),
    summary.stopped &&
      notice("warn", h("strong", null, "The agent has stopped. "), "The reason that it gives: ", summary.stopped),
  ];
}
