// The two results that the verifier page can give: of a decision, and of a snapshot.

import { scopePart } from "../check/report.js";
import { inFull, Run } from "../check/run.js";
import { decisionLead, decisionTitle } from "../decision/heading.js";
import { story } from "../decision/story.js";
import { decisionLink } from "../lib/data.js";
import { fill, h } from "../lib/dom.js";
import { facts, fold, guarded, note, notice } from "../lib/parts.js";

/** @import { Report, Sealbook } from "../../verifier/sealbook.js" */
/** @import { Shown, Unchecked } from "../../types.js" */
/** @import { Watch } from "../check/run.js" */

/**
 * @param {object} decision
 * @param {Unchecked} decision.record what the bytes under check say, or null
 * @param {Shown} decision.shown
 * @param {{ desk: string, seq: number } | null} decision.page where this site has it
 * @param {(sealbook: Sealbook, watch: Watch) => Promise<Report>} job
 */
export function decisionCard({ record, shown, page }, job) {
  const run = new Run();
  const heading = h("div", { class: "stack tight" });
  /** @param {Report | null} report */
  const draw = (report) =>
    fill(
      heading,
      record
        ? guarded(() => [
            h("h2", null, decisionTitle(record, report)),
            decisionLead(record),
            note("Agent ", h("code", null, record.desk)),
          ])
        : h("h2", null, "The file"),
      page && h("p", null, h("a", { href: decisionLink(page.desk, page.seq) }, "Open this decision’s page")),
    );
  draw(null);
  run.start(job, (report) => inFull(report, page !== null)).then(draw);
  return h(
    "section",
    { id: "decision", class: "card stack" },
    heading,
    run.element,
    record && !page && fold("Read the decision", () => story(record, shown, null)),
  );
}

/**
 * The browser's own SHA-256 beside the verifier's. Only a secure page has one.
 * @param {Uint8Array} bytes
 */
async function webCrypto(bytes) {
  const digest = await globalThis.crypto?.subtle?.digest("SHA-256", /** @type {BufferSource} */ (bytes));
  return digest ? Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("") : null;
}

/**
 * @param {Report} report
 * @param {string | null} second
 */
const secondOpinion = ({ snapshot }, second) =>
  h(
    "div",
    { id: "second-opinion", class: "stack tight" },
    h("h3", null, "A second opinion"),
    facts([
      ["SHA-256, by the checker", snapshot && h("code", null, snapshot)],
      ["By your browser’s Web Crypto", second && h("code", null, second)],
    ]),
    !second && note("This browser has no Web Crypto on a page that is not served over HTTPS."),
    second &&
      snapshot &&
      (second === snapshot
        ? note("The two agree.")
        : notice("bad", "The two disagree. Do not trust this site’s checker.")),
  );

/**
 * @param {Uint8Array} bytes
 * @param {string} digits the hash that they should have
 */
export function snapshotCard(bytes, digits) {
  const run = new Run();
  /** @type {string | null} */
  let second = null;
  run.start(
    async (sealbook, watch) => {
      second = await webCrypto(bytes);
      return sealbook.verify(bytes, { ...watch, name: `${digits}.json` });
    },
    (report) => ({ below: [secondOpinion(report, second), scopePart(report)] }),
  );
  return h(
    "section",
    { id: "snapshot", class: "card stack" },
    h("h2", null, "The snapshot"),
    note("The one file of facts that the advisor was given. Its name is the hash of its exact bytes."),
    run.element,
  );
}
