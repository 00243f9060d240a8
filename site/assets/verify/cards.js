// The results that the verifier page can give: of a record, and of a snapshot.

import { stepItem, verdictPart } from "../check/report.js";
import { inFull, Run } from "../check/run.js";
import { leadPart, storyPart, titleOf } from "../decision/record.js";
import { fill, h } from "../lib/dom.js";
import { facts, fold, note, notice } from "../lib/parts.js";

/** @import { Report, Sealbook } from "../../verifier/sealbook.js" */
/** @import { Watch } from "../check/run.js" */
/** @import { Decision } from "../decision/record.js" */
/** @import { Child } from "../lib/dom.js" */

/**
 * @param {Decision} decision what the bytes under check say
 * @param {(sealbook: Sealbook, watch: Watch) => Promise<Report>} job
 * @param {() => Child} [beside] what else must be said with the verdict
 */
export function decisionCard(decision, job, beside) {
  const { record, folder } = decision;
  const run = new Run();
  const heading = h("div", { class: "stack tight" });
  const story = storyPart(decision);
  /** @param {Report | null} report */
  function draw(report) {
    const here = folder && !folder.elsewhere && Number.isSafeInteger(record?.seq);
    fill(
      heading,
      h("h2", null, titleOf(decision, report, "The file")),
      leadPart(decision),
      record &&
        note(
          "Agent ",
          h("a", { href: folder?.link() }, h("code", null, record.desk)),
          here && [" · ", h("a", { href: folder.link(record.seq) }, "Open this record’s page")],
        ),
    );
    story.update(report);
    return report;
  }
  draw(null);
  /** @param {Report} report */
  function describe(report) {
    const full = inFull(report, folder);
    return { ...full, beside: [full.beside, beside?.()] };
  }
  const element = h(
    "section",
    { id: "decision", class: "card stack" },
    heading,
    run.element,
    record && fold("Read the record", story.element),
  );
  return { element, report: run.start(job, describe).then(draw) };
}

/**
 * The browser's own SHA-256. Only a secure page has one.
 * @param {Uint8Array} bytes
 */
export async function webCrypto(bytes) {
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
 * Anyone can name a file by its own hash, so a match is called verified only beside a verified record that names it.
 * @param {Sealbook} sealbook
 * @param {Uint8Array} bytes
 * @param {string} digits the hash that they should have
 * @param {Report | null} named the report on the record that names it
 */
export async function snapshotCard(sealbook, bytes, digits, named) {
  const [report, second] = await Promise.all([sealbook.verify(bytes, { name: `${digits}.json` }), webCrypto(bytes)]);
  const sealed = {
    ...report,
    summary: `This is the very file that record ${named?.seq} names as its snapshot.`,
    caveats: [],
    next: "",
  };
  const unvouched = notice(
    "warn",
    h("strong", null, "This proves nothing by itself. "),
    "The file matches its hash, as any file does. No verified record vouches for it.",
  );
  return h(
    "section",
    { id: "snapshot", class: "card stack" },
    h("h2", null, named ? "The snapshot" : "The file"),
    report.verdict !== "verified"
      ? verdictPart(report)
      : named?.verdict === "verified"
        ? verdictPart(sealed)
        : unvouched,
    h("ol", { class: "steps", "aria-label": "Steps of the snapshot’s check" }, report.checks.map(stepItem)),
    secondOpinion(report, second),
  );
}
