// Check the return: the operator's claim at first, and then the statement that the reader's browser works out.

import { rpcsPart } from "../check/report.js";
import { Run } from "../check/run.js";
import { claimedFigures } from "../lib/desk.js";
import { fill, h } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { button, guarded, note, notice } from "../lib/parts.js";
import { chart } from "./chart.js";
import { claimOf, heldMoney, modeOfDesk } from "./facts.js";
import { checkNewestSealed } from "./sealed.js";
import { claimedSeries } from "./series.js";

/** @import { RPCChoice } from "../check/rpc.js" */
/** @import { Checked, Facts } from "./facts.js" */

/** @param {Facts} facts */
function claimed(facts) {
  const { folder, summary, points } = facts;
  const claim = claimOf(facts);
  if (!claim) return note("Its records state no value.");
  const mode = modeOfDesk(facts);
  return [
    claimedFigures({ ...summary, mode }),
    h(
      "p",
      { class: "note", id: "whose-figures" },
      h(
        "strong",
        null,
        mode === "paper" ? "The operator’s figures, on paper. " : "The operator’s figures, not checked. ",
      ),
      "The return is that of ",
      h("a", { href: folder.link(claim.seq) }, `decision ${claim.seq}`),
      `, ${moment(claim.at)}.`,
    ),
    chart(claimedSeries(folder, points)),
  ];
}

/** @param {Facts} facts */
function invitation(facts) {
  if (modeOfDesk(facts) === "paper") {
    return [
      h("strong", null, "A paper return cannot be checked. "),
      "No money moved, so the blockchain has nothing to work it out from.",
    ];
  }
  return facts.summary.contract === false
    ? [h("strong", null, "This return cannot be checked. "), "The agent has no Desk on the blockchain."]
    : "Your browser can work out the return from the blockchain alone, using none of the operator’s figures. It needs no wallet.";
}

/**
 * @param {Facts} facts
 * @param {RPCChoice} rpc
 * @param {(checked: Partial<Checked>) => void} learn
 */
export function returnPanel(facts, rpc, learn) {
  const { folder } = facts;
  const run = new Run();
  const intro = h("p", { id: "invitation" });
  const press = button("Check the return", check, "primary");
  const alarm = h("div", { class: "stack" });
  const figures = h("div", { id: "figures", class: "stack" });
  const chooser = rpc.chooser("return-rpc");
  const element = h(
    "section",
    { id: "performance", class: "card panel stack" },
    h("h2", null, "What did it return?"),
    intro,
    press,
    run.element,
    alarm,
    figures,
    chooser,
  );
  const sources = () => ({ rpc: rpc.chosen, offeredRpc: folder.offeredRpc });
  let draws = 0;
  /** @type {unknown[]} what the fact sheet on the page was drawn from */
  let drawn = [];

  async function draw() {
    const mine = ++draws;
    const { statement, summary } = facts;
    const paper = modeOfDesk(facts) === "paper";
    fill(intro, invitation(facts)).className = paper ? "" : "intro";
    fill(press, paper ? "Check the return on real money" : "Check the return").classList.toggle("quiet", paper);
    press.hidden = chooser.hidden = summary.contract === false;
    if (!statement)
      return void fill(
        figures,
        guarded(() => claimed(facts)),
      );

    // Few readers of a page get this far, so the others do not wait for its code.
    const { factSheet, statementVerdict } = await import("./statement.js");
    // A new record is no reason to close what the reader has opened.
    if (mine !== draws || (drawn[0] === statement && drawn[1] === paper)) return;
    drawn = [statement, paper];
    element.classList.add("used");
    const onPaper = paper && guarded(() => claimed(facts));
    fill(
      figures,
      statementVerdict(facts, statement),
      heldMoney(statement) && factSheet(facts, statement, sources),
      onPaper && h("div", { class: "paper stack" }, h("h3", null, "On paper, and not checked"), onPaper),
      rpcsPart(statement),
    );
  }

  async function check() {
    element.classList.add("used");
    fill(alarm);
    learn({ statement: null, sealed: null });
    /** @type {Awaited<ReturnType<typeof checkNewestSealed>>} */
    let newest = null;
    const statement = await run.start(
      async (sealbook, { signal, progress }) => {
        const found = await sealbook.statement(folder.url(), {
          ...sources(),
          desk: folder.desk,
          signal,
          onProgress: ({ done, total }) =>
            progress(
              `Reading the blockchain${total > 0 ? `: ${count(done)} of ${count(total)}` : "…"}`,
              total > 0 ? done / total : undefined,
            ),
        });
        progress("Checking the newest sealed record…");
        newest = await checkNewestSealed(sealbook, facts, { ...sources(), signal }).catch(() => null);
        return found;
      },
      (found) => ({ below: rpcsPart(found) }),
    );
    if (!statement) return;
    const verified = statement.verdict === "verified";
    if (verified) run.clear();
    tell(newest);
    learn({ statement: verified ? statement : null, sealed: sealedRecord(newest) });
  }

  /** @param {Awaited<ReturnType<typeof checkNewestSealed>>} newest */
  const sealedRecord = (newest) => (newest?.verdict === "verified" ? newest.record : null);

  /** @param {Awaited<ReturnType<typeof checkNewestSealed>>} newest */
  function tell(newest) {
    if (newest?.verdict !== "failed") return;
    const link = h("a", { href: folder.link(newest.seq) }, `Record ${newest.seq}`);
    fill(
      alarm,
      notice(
        "bad",
        link,
        ", which the site lists as its newest sealed one, failed its check. Trust nothing here that is the operator’s word.",
      ),
    );
  }

  return { element, draw };
}
