// One desk: its return, holdings, instructions and journal. All is drawn from one state, which holds the operator's
// files at first, and then also what the reader's checks find.

import { Memory } from "../check/memory.js";
import { withCautions } from "../check/report.js";
import { RPCChoice } from "../check/rpc.js";
import { claimedFigures, deskName } from "../lib/desk.js";
import { h } from "../lib/dom.js";
import { fromNow, moment } from "../lib/format.js";
import { follow, keepTime } from "../lib/fresh.js";
import { setTitle, speakOfMoney } from "../lib/page.js";
import { guarded, note } from "../lib/parts.js";
import { Store } from "../lib/state.js";
import { holdingsTable, weightsTable } from "../lib/weights.js";
import { auditPanel } from "./audit.js";
import { entry } from "./entry.js";
import { claimOf, heldMoney, onPaper, trades, verifiedStatement } from "./facts.js";
import { header } from "./header.js";
import { Journal } from "./journal.js";
import { mandatePart } from "./mandate.js";
import { peoplePanel } from "./people.js";
import { readPublished } from "./published.js";
import { returnPanel, statementRun } from "./return.js";
import { scoreSlots } from "./score.js";

/** @import { Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { AgentPage, AgentState } from "./facts.js" */

/**
 * The newest trade, so that a reader need not go down the journal to see what the agent does.
 * @param {Pick<AgentState, "folder" | "summary" | "latestTrade">} state
 */
const latest = ({ folder, summary, latestTrade: row }) =>
  row?.at &&
  guarded(() => [
    h("h2", null, `Latest trade, ${fromNow(String(row.at))}`),
    h("a", { href: "#journal" }, "All decisions"),
    h("ol", { class: "entries" }, entry(folder, summary, row)),
  ]);

/** @param {Pick<AgentState, "summary" | "newest" | "valued" | "sealed" | "statement">} state */
function holdings(state) {
  const [statement, paper, claim] = [verifiedStatement(state), onPaper(state), claimOf(state)];
  if (statement && (heldMoney(statement) || !paper)) {
    const held = statement.holdings.filter((holding) => Number(holding.amount) > 0);
    return [
      h("h2", null, paper ? "What its Desk really holds" : "What it holds"),
      held.length > 0 ? holdingsTable(held) : h("p", null, "Nothing."),
      note(`From the blockchain, as of ${moment(statement.time)}${withCautions(statement)}.`),
    ];
  }
  return (
    claim && [
      h("h2", null, paper ? "What it holds, on paper" : "What it says it holds"),
      weightsTable(claim.held.valuation),
      note(`The operator’s figures, as of ${moment(claim.held.at)}.`),
    ]
  );
}

/**
 * @param {AgentPage} page
 * @param {Journal} journal
 */
function layout(page, journal) {
  const { store } = page;
  const section = (/** @type {string} */ id, kind = "stack") => h("section", { id, class: kind });
  const statement = statementRun(page);
  const [results, people] = [returnPanel(page, statement), peoplePanel(page, statement)];
  const money = h(
    "div",
    { class: "cards" },
    results.element,
    store.draw(section("latest", "card"), ["folder", "summary", "latestTrade", "minute"], latest),
  );
  const score = scoreSlots(page);
  const cards = h("div", { class: "cards" }, money, score.card);
  // A desk that only seals has no return, but the same check still tells what its Desk is, and could prove otherwise.
  store.watch(["summary", "newest", "statement"], (state) => {
    money.hidden = !trades(state);
    cards.hidden = money.hidden && !state.summary.forecasts;
    speakOfMoney(!money.hidden);
    const { slot } = money.hidden ? people : results;
    if (!slot.contains(statement.element)) slot.append(statement.element);
  });
  const sidebar = [
    store.draw(
      section("weights"),
      ["summary", "newest", "valued", "sealed", "statement"],
      (state) => trades(state) && guarded(() => holdings(state)),
    ),
    auditPanel(page, statement),
    store.draw(
      h("div", { class: "stack" }),
      ["summary", "newest", "statement", "minute"],
      (state) => !trades(state) && claimedFigures(state.summary),
    ),
    people.element,
    score.aside,
    store.draw(section("mandate"), ["folder", "summary", "mandate"], (state) => guarded(() => mandatePart(state))),
  ];
  return h("div", { class: "columns" }, cards, h("div", { class: "sidebar" }, sidebar), journal.element);
}

/**
 * @param {Folder} folder
 * @param {Summary} summary
 * @param {RPCChoice} [rpc]
 */
export async function agentView(folder, summary, rpc = new RPCChoice(summary.chainId)) {
  const journal = new Journal(folder);
  const [{ published, whole }, listed] = await Promise.all([
    readPublished(folder, summary, null),
    journal.load(summary),
  ]);
  /** @type {AgentState} */
  const state = {
    folder,
    minute: 0,
    ...published,
    statement: null,
    audit: null,
    score: null,
    others: null,
    sealed: null,
    remembered: null,
  };
  const store = new Store(state);
  const memory = new Memory(store, folder);
  memory.consult(summary);

  const hero = h("header", { class: "hero" });
  store.watch(["summary"], ({ summary: { name, desk } }) => setTitle(deskName(name, desk)));
  store.draw(hero, ["folder", "summary", "newest", "sealed", "statement", "stateSeenAt"], header);
  keepTime(store);
  follow(hero, folder, memory, summary, {
    drawn: whole && listed,
    async onChange(now) {
      const [newer, relisted] = await Promise.all([readPublished(folder, now, store.state), journal.load(now)]);
      if (newer.whole) store.set(newer.published);
      return newer.whole && relisted;
    },
  });
  return [memory.warning("contradiction"), hero, layout({ store, rpc, memory }, journal)];
}
