// Audit everything: the desk's whole history, checked in the reader's browser.

import { rpcsPart, scopePart } from "../check/report.js";
import { Run } from "../check/run.js";
import { verifier } from "../check/verifier.js";
import { asObject } from "../lib/data.js";
import { statesResults } from "../lib/desk.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { button, facts as factList, note } from "../lib/parts.js";

/** @import { AuditReport } from "../../verifier/sealbook.js" */
/** @import { Memory } from "../check/memory.js" */
/** @import { RPCChoice } from "../check/rpc.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Checked, Facts } from "./facts.js" */

/** How many records a deep audit draws at random for the checks that cost calls to the RPC. */
const sample = 500;

/**
 * @param {Facts} facts
 * @param {AuditReport} report
 */
function describe({ folder, summary }, report) {
  const link = (/** @type {number | null} */ seq) =>
    seq ? h("a", { href: folder.link(seq) }, `Record ${count(seq)}`) : null;
  const trading = (/** @type {number} */ n) => (n > 0 || statesResults(summary)) && count(n);
  return {
    beside: factList([
      ["First fault", link(report.suspect ?? report.firstBad)],
      ["Records read", count(report.records)],
      ["Sealed up to", report.verdict === "verified" && link(report.sealedThrough)],
      ["Not sealed, so not vouched for", report.verdict === "verified" && count(report.unsealed)],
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
  const fingerprint = bytes && (await (await verifier()).hash(bytes));
  return bytes && fingerprint && fingerprint === sealedFingerprint ? { seq, fingerprint, bytes } : null;
}

/**
 * @param {HTMLElement} box
 * @param {string} name
 * @param {string} explanation
 */
const choice = (box, name, explanation) =>
  h("label", { class: "choice" }, box, h("span", null, name, h("span", { class: "muted" }, `: ${explanation}`)));

/**
 * @param {Facts} facts
 * @param {RPCChoice} rpc
 * @param {Memory} memory
 * @param {(checked: Partial<Checked>) => void} learn
 */
export function auditPanel(facts, rpc, memory, learn) {
  const { folder, summary } = facts;
  const deep = h("input", { type: "checkbox", id: "deep" });
  const sampled = h("input", { type: "checkbox", id: "sample", checked: true });
  const run = new Run();
  const panel = h(
    "section",
    { id: "audit", class: "card panel stack" },
    h("h2", null, "Is it all there?"),
    h(
      "p",
      { class: "intro" },
      "Your browser can read every record and compare them with their seals, to find any that was changed or left out since.",
    ),
    button("Audit everything", audit, "primary"),
    statesResults(summary)
      ? [
          choice(deep, "Deep audit", "also run the rules again, and check prices and balances. Slower."),
          choice(
            sampled,
            `Sample ${sample}`,
            `check blocks and pool prices for every trade and ${sample} records drawn at random. Without this, a long history takes hours.`,
          ),
        ]
      : choice(deep, "Deep audit", "also check every file that the records name. Slower."),
    run.element,
    memory.assurance,
    rpc.chooser(),
  );

  async function audit() {
    panel.classList.add("used");
    const report = await run.start(
      (sealbook, { signal, progress }) =>
        sealbook.audit(folder.url(), {
          ...{ desk: folder.desk, signal, deep: deep.checked, rpc: rpc.chosen, offeredRpc: folder.offeredRpc },
          ...(deep.checked && sampled.checked && { sample }),
          onProgress: ({ phase, done, total }) =>
            progress(
              `${phase === "records" ? "Checking records" : "Reading the blockchain"}: ${count(done)} of ${count(total)}`,
              total > 0 ? done / total : undefined,
            ),
        }),
      (found) => describe(facts, found),
    );
    if (report?.statement?.verdict === "verified") learn({ statement: report.statement });
    if (report?.verdict !== "verified" || !report.sealedThrough) return;
    const newest = await newestSealed(folder, report).catch(() => null);
    if (!newest) return;
    learn({ sealed: asObject(newest.bytes) });
    await memory.remember(newest.seq, newest.fingerprint, newest.bytes);
  }
  return panel;
}
