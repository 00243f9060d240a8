// The agent page: one desk's results, instructions and journal, and Audit everything.

import { auditPanel } from "./agent/audit.js";
import { chart } from "./agent/chart.js";
import { entry, journal } from "./agent/journal.js";
import { mandatePart } from "./agent/mandate.js";
import { Memory } from "./check/memory.js";
import { asDesk, decisionLink, readJSON, readRow, readSummary } from "./lib/data.js";
import { deskFigures, deskName, deskTags } from "./lib/desk.js";
import { fill, h } from "./lib/dom.js";
import { fromNow, moment } from "./lib/format.js";
import { deadEnd, setTitle, start } from "./lib/page.js";
import { guarded, hexLine, icon, messageOf, note, notice, tag } from "./lib/parts.js";
import { weightsTable } from "./lib/weights.js";
import { modeOf } from "./lib/words.js";

/** @import { Point, Summary, Unchecked } from "../types.js" */

/**
 * @param {Summary} summary
 * @param {string} name
 */
const hero = (summary, name) =>
  h(
    "header",
    { class: "hero" },
    h("h1", null, name),
    summary.mode && h("p", { class: "lead" }, modeOf(summary.mode).line),
    deskTags(summary),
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
          summary.contract === false
            ? "This address is only a name: nobody can withdraw from it."
            : "Only the owner can withdraw.",
        ),
      ),
    ),
  );

/**
 * Value and return, and whose word they are.
 * @param {Summary} summary
 * @param {Unchecked} checked a record whose balances a deep audit has held against the chain, or null
 */
function headline(summary, checked) {
  const vouched = checked?.valuation && checked.mode !== "paper" && summary.mode !== "paper";
  const valued = vouched ? { ...checked, at: checked.decidedAt } : summary.valued;
  return [
    deskFigures(summary, valued),
    valued &&
      h(
        "p",
        { class: "note", id: "whose-figures" },
        vouched ? tag("Balances checked against the blockchain", "good") : tag("The operator’s figures"),
        " As of ",
        h("a", { href: decisionLink(summary.desk, valued.seq) }, `decision ${valued.seq}`),
        `, ${moment(valued.at)}.`,
        vouched && [" Read this with ", h("a", { href: "#audit" }, "the audit’s report"), "."],
      ),
  ];
}

/**
 * The newest trade, so that a reader need not go down the journal to see what the agent does.
 * @param {Summary} summary
 * @param {Point[]} points
 */
async function latest(summary, points) {
  const seq = points.findLast((point) => point.tradeSeq)?.tradeSeq;
  const row = await readRow(summary.desk, seq ?? summary.records);
  return (
    row?.at &&
    h(
      "section",
      { id: "latest", class: "card" },
      h("h2", null, `Latest ${seq ? "trade" : "decision"}, ${fromNow(row.at)}`),
      h("a", { href: "#journal" }, "All decisions"),
      h("ol", { class: "entries" }, entry(summary, row)),
    )
  );
}

/** @param {unknown} error */
const apology = (error) => notice("warn", messageOf(error));

/** @param {Summary} summary */
async function agentPage(summary) {
  const { desk, valued } = summary;
  const name = deskName(summary.name, desk);
  setTitle(name);
  const memory = new Memory(desk, summary);
  /** @type {Promise<Point[]>} */
  const points = valued ? readJSON(`${desk}/chart.json`).then((file) => file?.points ?? []) : Promise.resolve([]);
  const [history, newest, mandate, decisions] = await Promise.all([
    valued && points.then((found) => chart(desk, found)).catch(apology),
    points.then((found) => latest(summary, found)).catch(() => null),
    mandatePart(summary).catch(apology),
    journal(summary).catch(apology),
  ]);
  const figures = h("div", { class: "stack" });
  /** @param {Unchecked} checked */
  const showFigures = (checked) =>
    void fill(
      figures,
      guarded(() => headline(summary, checked)),
    );
  showFigures(null);

  /** @type {(id: string, title: string, content: import("./lib/dom.js").Child) => HTMLElement} */
  const section = (id, title, content) => h("section", { id, class: "stack" }, h("h2", null, title), content);
  return [
    memory.warning,
    hero(summary, name),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "cards" },
        h(
          "section",
          { id: "performance", class: "card stack" },
          h("h2", { class: "unseen" }, "Results"),
          figures,
          history,
        ),
        newest,
      ),
      h(
        "div",
        { class: "sidebar" },
        auditPanel(summary, memory, showFigures),
        section(
          "weights",
          summary.mode === "paper" ? "What it holds, on paper" : "What it holds",
          valued ? guarded(() => weightsTable(valued.valuation)) : note("Its records state no holdings."),
        ),
        section("mandate", "Its mandate", mandate),
      ),
      section("journal", "Journal", decisions),
    ),
  ];
}

start(async () => {
  const desk = asDesk(new URLSearchParams(location.search).get("desk"));
  if (!desk) return deadEnd("This link is incomplete", "A link to an agent needs its address, as in ?desk=0x….");
  const summary = await readSummary(desk);
  if (summary) return agentPage(summary);
  return [new Memory(desk, null).warning, deadEnd("No such agent", "This site publishes no agent with that address.")];
});
