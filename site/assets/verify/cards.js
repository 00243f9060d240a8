// The results that the verifier page can give: of a record, and of a snapshot.

import { Memory } from "../check/memory.js";
import { inFull, stepItem, verdictPart } from "../check/report.js";
import { Run } from "../check/run.js";
import { leadPart, storyPart, titleOf } from "../decision/record.js";
import { h } from "../lib/dom.js";
import { short } from "../lib/format.js";
import { facts, fold, messageOf, note, notice } from "../lib/parts.js";
import { Store } from "../lib/state.js";

/** @import { Report, Sealbook } from "../../verifier/sealbook.js" */
/** @import { Finding } from "../check/compare.js" */
/** @import { Outcome, Watch } from "../check/run.js" */
/** @import { Decision } from "../decision/record.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Choices } from "./sources.js" */

/**
 * @param {Decision} decision
 * @param {Report | null} report
 */
function heading(decision, report) {
  const { record, folder } = decision;
  const here = folder && !folder.elsewhere && Number.isSafeInteger(record?.seq);
  return [
    h("h2", null, titleOf(decision, report, "The file")),
    leadPart(decision, report),
    record &&
      note(
        h("a", { href: folder?.link() }, "Agent ", h("code", { title: record.desk }, short(record.desk))),
        here && [" · ", h("a", { href: folder.link(record.seq) }, "Open this record’s page")],
      ),
  ];
}

/**
 * A record's card, followed by that of its snapshot once there is a verdict on the record. It begins at once.
 * @param {Decision} decision what the bytes under check say
 * @param {Choices} choices
 * @param {object} check
 * @param {(sealbook: Sealbook, watch: Watch) => Promise<Report>} check.job
 * @param {(report: Report) => Child} [check.beside] what else must be said with the verdict
 * @param {Uint8Array} [check.bytes] the record's, if they are not the site's
 */
export function decisionCard(decision, { rpc, tell }, { job, beside, bytes }) {
  const { record, folder, shown } = decision;
  /** @type {{ check: Outcome<Report> | null, snapshot: Child, remembered: Finding | null }} */
  const state = { check: null, snapshot: null, remembered: null };
  const store = new Store(state);
  const memory = new Memory(store, folder, {
    seq: record?.seq,
    bytes: bytes ?? shown.record,
    readersOwn: Boolean(bytes),
  });
  const run = new Run({ store, rpc, memory }, "check", {
    async job(sealbook, watch) {
      store.set({ snapshot: null });
      const report = await job(sealbook, watch);
      const named = record?.snapshot?.sha256;
      if (shown.snapshot && typeof named === "string") {
        const card = snapshotCard(sealbook, shown.snapshot, named, report);
        store.set({
          snapshot: await card.then(
            ({ element }) => element,
            (error) => notice("warn", messageOf(error)),
          ),
        });
      }
      return report;
    },
    describe(report) {
      // With no site to look in, nothing is known of whether the seal is overdue.
      const full = inFull(folder ? report : { ...report, sealDue: null }, folder, shown);
      return { ...full, beside: [full.beside, beside?.(report)] };
    },
  });
  const story = storyPart(decision);
  store.watch(["check"], ({ check }) => {
    story.update(check?.report ?? null);
    tell(check?.report?.verdict ?? null);
  });
  folder?.head().then(
    (head) => memory.consult(head),
    () => {},
  );
  run.start();
  return [
    memory.warning("contradiction"),
    h(
      "section",
      { id: "decision", class: "card stack" },
      store.draw(h("div", { class: "stack tight" }), ["check"], ({ check }) =>
        heading(decision, check?.report ?? null),
      ),
      run.element,
      record && fold("Read the record", story.element),
    ),
    store.draw(h("div", { class: "stack" }), ["check", "snapshot"], ({ check, snapshot }) => check?.report && snapshot),
  ];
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
async function snapshotCard(sealbook, bytes, digits, named) {
  const [report, second] = await Promise.all([sealbook.verify(bytes, { name: `${digits}.json` }), webCrypto(bytes)]);
  const matches = report.checks.every(({ status }) => status !== "fail");
  const vouched = matches && named?.verdict === "verified";
  const summary = `This is the very file that record ${named?.seq} names as its snapshot.`;
  const element = h(
    "section",
    { id: "snapshot", class: "card stack" },
    h("h2", null, named ? "The snapshot" : "The file"),
    vouched
      ? verdictPart({ verdict: "verified", summary, caveats: [] }, { limit: "That a model was given this file." })
      : matches && named
        ? note("This is the file that the record names, so it is worth as much as the verdict on the record.")
        : verdictPart(report),
    h("ol", { class: "steps", "aria-label": "Steps of the snapshot’s check" }, report.checks.map(stepItem)),
    secondOpinion(report, second),
  );
  return { element, verdict: report.verdict };
}

/**
 * The card of a file that no record vouches for.
 * @param {Sealbook} sealbook
 * @param {Uint8Array} bytes
 * @param {string} digits the hash that they should have
 * @param {Choices} choices
 */
export async function loneSnapshotCard(sealbook, bytes, digits, { tell }) {
  const { element, verdict } = await snapshotCard(sealbook, bytes, digits, null);
  tell(verdict);
  return element;
}
