// Audit everything: the desk's whole history, checked in the reader's browser.

import { fingerprintOf } from "../check/compare.js";
import { keyChooser } from "../check/keys.js";
import { rpcsPart, scopePart } from "../check/report.js";
import { Run } from "../check/run.js";
import { asObject } from "../lib/data.js";
import { statesResults } from "../lib/desk.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { button, facts as factList, note } from "../lib/parts.js";

/** @import { AuditReport, Statement } from "../../verifier/sealbook.js" */
/** @import { Outcome } from "../check/run.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { AgentPage, AgentState } from "./facts.js" */

/** How many records a deep audit draws at random for the checks that cost calls to the RPC. */
const sample = 500;

/**
 * @param {AuditReport} report
 * @param {Pick<AgentState, "folder" | "summary">} state
 */
function describe(report, { folder, summary }) {
  const link = (/** @type {number | null} */ seq) =>
    seq ? h("a", { href: folder.link(seq) }, `Record ${count(seq)}`) : null;
  const trading = (/** @type {number} */ n) => (n > 0 || statesResults(summary)) && count(n);
  return {
    beside: factList([
      ["First fault", link(report.suspect ?? report.firstBad)],
      ["Records read", count(report.records)],
      ["Files that they name", report.recordsOnly && "Not read"],
      ["Files withheld, so not read", report.withheld > 0 && count(report.withheld)],
      ["Sealed up to", report.verdict === "verified" && link(report.sealedThrough)],
      ["Not sealed, so not vouched for", report.verdict === "verified" && count(report.unsealed)],
      [
        "Answers signed by their provider",
        report.verdict === "verified" && report.signedAnswers
          ? `${count(report.signedAnswers)} of ${count(report.answers)}`
          : null,
      ],
      ["Owner’s trades with no record", trading(report.unrecorded)],
      ["Decided, but no trade found", trading(report.notShown)],
    ]),
    below: [
      rpcsPart(report),
      scopePart(report),
      note("The audit reads the records themselves. The journal on this page is the site’s summary of them."),
    ],
  };
}

/**
 * The newest record that a verified audit vouches for, in bytes that have its fingerprint.
 * @param {Folder} folder
 * @param {AuditReport} report
 */
async function newestSealed(folder, { sealedThrough: seq, sealedFingerprint }) {
  const bytes = await folder.record(seq);
  const vouched = bytes && sealedFingerprint && (await fingerprintOf(bytes)) === sealedFingerprint;
  return vouched ? { seq, verdict: "verified", record: asObject(bytes) } : null;
}

/**
 * @param {HTMLElement} box
 * @param {string} name
 * @param {string} explanation
 */
const choice = (box, name, explanation) =>
  h("label", { class: "choice" }, box, h("span", null, name, h("span", { class: "muted" }, `: ${explanation}`)));

/**
 * @param {AgentPage} page
 * @param {{ settle(outcome: Outcome<Statement>): void }} statementRun
 */
export function auditPanel(page, statementRun) {
  const { store, rpc, memory } = page;
  const { folder, summary } = store.state;
  const deep = h("input", { type: "checkbox", id: "deep" });
  const sampled = h("input", { type: "checkbox", id: "sample", checked: true });
  const quick = h("input", { type: "checkbox", id: "records-only" });
  const run = new Run(page, "audit", {
    job: (sealbook, { onCheck, ...watch }) =>
      sealbook.audit(folder.url(), {
        ...{ ...watch, desk: folder.desk, offeredRpc: folder.offeredRpc, deep: deep.checked },
        recordsOnly: quick.checked && !deep.checked,
        ...(deep.checked && sampled.checked && { sample }),
      }),
    describe,
    uses: ["folder", "summary"],
  });
  store.watch(["audit"], async ({ audit }) => {
    if (!audit?.report) return;
    const { report, at } = audit;
    if (report.statement?.verdict === "verified") statementRun.settle({ report: report.statement, at });
    if (report.verdict !== "verified" || !report.sealedThrough) return;
    const sealed = await newestSealed(folder, report).catch(() => null);
    if (sealed) store.set({ sealed });
  });
  return h(
    "section",
    { id: "audit", class: "card panel stack" },
    h("h2", null, "Is it all there?"),
    h(
      "p",
      { class: "intro" },
      "Your browser can read every record, and every file that one names, and compare them with their seals, to find any that was changed or left out since.",
    ),
    button("Audit everything", run.start, "primary"),
    statesResults(summary)
      ? [
          choice(deep, "Deep audit", "also run the rules again, and check prices and balances. Slower."),
          choice(
            sampled,
            `Sample ${sample}`,
            `check blocks and pool prices for every trade and ${sample} records drawn at random. Without this, a long history takes hours.`,
          ),
        ]
      : choice(deep, "Deep audit", "also check each record’s date against the time of its seal. Slower."),
    choice(quick, "Records only", "quicker, but blind to a change in what a model was shown or answered."),
    run.element,
    memory.assurance(),
    rpc.chooser(),
    keyChooser(),
  );
}
