// Audit everything: the desk's whole history, checked in the reader's browser.

import { rpcsPart, scopePart } from "../check/report.js";
import { rpcChooser } from "../check/rpc.js";
import { Run } from "../check/run.js";
import { linkRPCs, verifier } from "../check/verifier.js";
import { absolute, asObject, decisionLink, readRecord, readRow } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { button, facts, note } from "../lib/parts.js";

/** @import { AuditReport } from "../../verifier/sealbook.js" */
/** @import { Summary, Unchecked } from "../../types.js" */
/** @import { Memory } from "../check/memory.js" */

/**
 * @param {string} desk
 * @param {AuditReport} report
 */
function describe(desk, report) {
  const link = (/** @type {number | null} */ seq) =>
    seq ? h("a", { href: decisionLink(desk, seq) }, `Decision ${count(seq)}`) : null;
  return {
    beside: facts([
      ["First fault", link(report.firstBad)],
      ["Records read", count(report.records)],
      ["Sealed up to", report.verdict === "verified" && link(report.sealedThrough)],
      ["Not sealed, so not vouched for", count(report.unsealed)],
      ["Owner’s trades with no record", count(report.unrecorded)],
      ["Decided, but no trade found", count(report.notShown)],
    ]),
    below: [
      rpcsPart(report),
      scopePart(report),
      note(
        "The audit reads the records themselves. The chart and the list on this page are the site’s summary of them.",
      ),
    ],
  };
}

/**
 * The newest record that a verified audit vouches for, in bytes that have its fingerprint.
 * @param {string} desk
 * @param {AuditReport} report
 */
async function newestSealed(desk, { sealedThrough: seq, sealedFingerprint }) {
  const bytes = await readRecord(desk, seq, await readRow(desk, seq));
  const fingerprint = bytes && (await (await verifier()).hash(bytes));
  return bytes && fingerprint && fingerprint === sealedFingerprint ? { seq, fingerprint, bytes } : null;
}

/**
 * @param {Summary} summary
 * @param {Memory} memory
 * @param {(record: Unchecked) => void} onChecked gets the newest record whose balances were checked, or null
 */
export function auditPanel({ desk, chainId, records }, memory, onChecked) {
  const rpc = rpcChooser(chainId);
  const deep = h("input", { type: "checkbox", id: "deep" });
  const run = new Run();
  const panel = h(
    "section",
    { id: "audit", class: "card panel stack" },
    h("h2", null, "Is it all there?"),
    h(
      "p",
      { class: "intro" },
      `Your browser can read all ${plural(records, "decision")} and compare them with the blockchain, to find any that was changed or left out.`,
    ),
    button("Audit everything", audit, "primary"),
    h(
      "label",
      { class: "choice" },
      deep,
      h(
        "span",
        null,
        "Deep audit",
        h("span", { class: "muted" }, ": also run the rules again, and check prices and balances. Slower."),
      ),
    ),
    run.element,
    memory.assurance,
    rpc.element,
  );

  async function audit() {
    onChecked(null);
    panel.classList.add("used");
    const report = await run.start(
      (sealbook, { signal, progress }) =>
        sealbook.audit(absolute(`data/${desk}`), {
          ...{ desk, signal, deep: deep.checked, rpc: rpc.chosen(), offeredRpc: linkRPCs() },
          onProgress: ({ phase, done, total }) =>
            progress(
              `${phase === "chain" ? "Reading the blockchain" : "Checking records"}: ${count(done)} of ${count(total)}`,
              total > 0 ? done / total : undefined,
            ),
        }),
      (found) => describe(desk, found),
    );
    if (report?.verdict !== "verified" || !report.sealedThrough) return;
    const newest = await newestSealed(desk, report).catch(() => null);
    if (!newest) return;
    if (report.balancesChecked) onChecked(asObject(newest.bytes));
    await memory.remember(newest.seq, newest.fingerprint, newest.bytes);
  }
  return panel;
}
