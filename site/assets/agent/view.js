// One desk: its return, holdings, instructions and journal. All is drawn from the operator's files at first, and
// again from what the reader's checks find.

import { Memory } from "../check/memory.js";
import { withCautions } from "../check/report.js";
import { RPCChoice } from "../check/rpc.js";
import { asObject } from "../lib/data.js";
import { claimedFigures, deskName, statesResults } from "../lib/desk.js";
import { fill, h } from "../lib/dom.js";
import { fromNow, moment } from "../lib/format.js";
import { paths } from "../lib/formats.js";
import { follow } from "../lib/fresh.js";
import { setTitle } from "../lib/page.js";
import { guarded, messageOf, note, notice } from "../lib/parts.js";
import { holdingsTable, weightsTable } from "../lib/weights.js";
import { auditPanel } from "./audit.js";
import { entry } from "./entry.js";
import { claimOf, heldMoney, modeOfDesk } from "./facts.js";
import { header } from "./header.js";
import { Journal } from "./journal.js";
import { mandatePart } from "./mandate.js";
import { returnPanel } from "./return.js";

/** @import { Summary } from "../../types.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Checked, Facts, Published } from "./facts.js" */

/** @param {unknown} error */
const apology = (error) => notice("warn", messageOf(error));

/**
 * @param {Folder} folder
 * @param {Summary} summary
 * @returns {Promise<Published>}
 */
async function readPublished(folder, summary) {
  const [newest, chart] = await Promise.all([
    summary.records > 0 ? folder.record(summary.records).catch(() => null) : null,
    summary.valued && folder.json(paths.chart).catch(() => null),
  ]);
  return { summary, newest: asObject(newest), points: Array.isArray(chart?.points) ? chart.points : [] };
}

/**
 * The newest trade, so that a reader need not go down the journal to see what the agent does.
 * @param {Facts} facts
 */
async function latest({ folder, summary, points }) {
  const seq = points.findLast((point) => point?.tradeSeq)?.tradeSeq;
  const row = seq ? await folder.row(seq) : null;
  return (
    row?.at && [
      h("h2", null, `Latest trade, ${fromNow(row.at)}`),
      h("a", { href: "#journal" }, "All decisions"),
      h("ol", { class: "entries" }, entry(folder, summary, row)),
    ]
  );
}

/** @param {Facts} facts */
function holdings(facts) {
  const { statement } = facts;
  const paper = modeOfDesk(facts) === "paper";
  if (statement && (heldMoney(statement) || !paper)) {
    const held = statement.holdings.filter((holding) => Number(holding.amount) > 0);
    return [
      h("h2", null, paper ? "What its Desk really holds" : "What it holds"),
      held.length > 0 ? holdingsTable(held) : h("p", null, "Nothing."),
      note(`From the blockchain, as of ${moment(statement.time)}${withCautions(statement)}.`),
    ];
  }
  const claim = claimOf(facts);
  return (
    claim && [
      h("h2", null, paper ? "What it holds, on paper" : "What it says it holds"),
      weightsTable(claim.held),
      note(`The operator’s figures, as of ${moment(claim.heldAt)}.`),
    ]
  );
}

/**
 * @param {Folder} folder
 * @param {Summary} summary
 * @param {RPCChoice} [rpc]
 */
export async function agentView(folder, summary, rpc = new RPCChoice(summary.chainId)) {
  const journal = new Journal(folder);
  const mandate = h("section", { id: "mandate", class: "stack" });
  const drawMandate = async (/** @type {Summary} */ now) =>
    fill(
      mandate,
      Boolean(now.mandates?.length) && [h("h2", null, "Its mandate"), await mandatePart(folder, now).catch(apology)],
    );
  const [published] = await Promise.all([readPublished(folder, summary), journal.load(summary), drawMandate(summary)]);
  /** @type {Facts} */
  const facts = { folder, ...published, statement: null, sealed: null };

  const memory = new Memory(folder, summary);
  /** @param {Partial<Checked>} checked */
  function learn(checked) {
    Object.assign(facts, checked);
    draw();
  }
  const results = returnPanel(facts, rpc, learn);
  const audit = auditPanel(facts, rpc, memory, learn);
  const hero = h("header", { class: "hero" });
  const weights = h("section", { id: "weights", class: "stack" });
  const trade = h("section", { id: "latest", class: "card" });
  const cards = h("div", { class: "cards" }, results.element, trade);
  const seals = h("div", { class: "stack" });

  function draw() {
    const { name, desk, state } = facts.summary;
    // Whatever its records speak of, a Desk that can trade has a return.
    const trades =
      statesResults(facts.summary) || heldMoney(facts.statement) || ["live", "closed"].includes(state ?? "");
    setTitle(deskName(name, desk));
    fill(hero, header(facts));
    cards.hidden = !trades;
    if (trades) results.draw();
    fill(weights, trades && guarded(() => holdings(facts)));
    fill(seals, !trades && claimedFigures(facts.summary));
  }
  const drawTrade = async () => fill(trade, await latest(facts).catch(() => null));
  draw();
  await drawTrade();

  follow(hero, folder, summary, async (now) => {
    const [newer] = await Promise.all([readPublished(folder, now), journal.load(now)]);
    if (now.mandates?.length !== facts.summary.mandates?.length) await drawMandate(now);
    Object.assign(facts, newer);
    draw();
    await drawTrade();
  });
  return [
    memory.warning,
    hero,
    h(
      "div",
      { class: "columns" },
      cards,
      h("div", { class: "sidebar" }, weights, audit, seals, mandate),
      journal.element,
    ),
  ];
}
