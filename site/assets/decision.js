// The decision page: one record, told in order, and Check it.

import { Memory } from "./check/memory.js";
import { verdictIcons } from "./check/report.js";
import { rpcChooser } from "./check/rpc.js";
import { inFull, Run } from "./check/run.js";
import { decisionTarget } from "./check/verifier.js";
import { decisionLead, decisionTitle } from "./decision/heading.js";
import { readDecision } from "./decision/published.js";
import { resultPart } from "./decision/result.js";
import { story } from "./decision/story.js";
import { tools } from "./decision/tools.js";
import {
  agentLink,
  asDesk,
  asObject,
  decisionLink,
  fileOf,
  listedAsSealed,
  readJSON,
  readSummary,
} from "./lib/data.js";
import { deskName } from "./lib/desk.js";
import { fill, h } from "./lib/dom.js";
import { plural } from "./lib/format.js";
import { deadEnd, setTitle, start } from "./lib/page.js";
import { button, guarded, icon, note, notice, tag } from "./lib/parts.js";
import { sealMeaning } from "./lib/words.js";

/** @import { Report } from "../verifier/sealbook.js" */
/** @import { Shown, Summary, Unchecked } from "../types.js" */

/**
 * @param {Summary} summary
 * @param {number} seq
 * @param {Shown} shown
 */
function crumbs({ desk, records }, seq, shown) {
  const neighbour = (/** @type {number} */ to, /** @type {string} */ rel, /** @type {string} */ label) =>
    to >= 1 && to <= records && h("a", { class: "button small", href: decisionLink(desk, to), rel }, label);
  return h(
    "nav",
    { class: "crumbs", "aria-label": "This agent’s decisions" },
    // The name comes from the mandate, which is checked, and not from the site's summary, which is not.
    h("a", { href: agentLink(desk) }, deskName(asObject(shown.mandate ?? null)?.name, desk)),
    h("div", { class: "buttons" }, neighbour(seq - 1, "prev", "Earlier"), neighbour(seq + 1, "next", "Later")),
  );
}

/**
 * Whether the record is sealed: the site's word, until there is a verdict.
 * @param {Summary} summary
 * @param {number} seq
 * @param {Report | null} report
 */
function standing(summary, seq, report) {
  if (report) {
    const words = {
      verified: "Checked in your browser",
      failed: "Did not pass the check",
      unsealed: "Not sealed",
      inconclusive: "Could not be checked",
    };
    return h(
      "a",
      { class: `tag standing ${report.verdict}`, href: "#check" },
      icon(verdictIcons[report.verdict]),
      words[report.verdict],
      report.verdict === "verified" &&
        report.caveats.length > 0 &&
        `, with ${plural(report.caveats.length, "caution")}`,
    );
  }
  if (summary.contract === false) return tag("Never sealed", "warn");
  if (!summary.sealed) return null;
  return listedAsSealed(summary, seq) ? tag("Listed as sealed, not yet checked") : tag("Not sealed yet", "warn");
}

/**
 * Says so when what was fetched is plainly not the record that the link asks for.
 * @param {string} desk
 * @param {number} seq
 * @param {Unchecked} record
 * @param {Shown} shown
 */
function oddity(desk, seq, record, shown) {
  if (!shown.record)
    return notice("warn", "The file that holds this record is missing, or cut short. It may still be uploading.");
  if (!record)
    return notice("bad", "What this site publishes for this record is not a JSON object, so it cannot be shown.");
  if (record.seq !== seq || asDesk(record.desk) !== desk) {
    return notice(
      "bad",
      `This link is to decision ${seq} of `,
      h("code", null, desk),
      ", but the site has put another record in its place.",
    );
  }
  return (
    record.schemaVersion > 3 &&
    notice("warn", "This record is in a newer format than these pages know. Parts of it may not show.")
  );
}

/**
 * @param {Summary} summary
 * @param {number} seq
 */
async function decisionPage(summary, seq) {
  const { desk } = summary;
  const [{ record, shown }, results] = await Promise.all([
    readDecision(desk, seq),
    summary.sealed && readJSON(`${desk}/results/${fileOf(seq)}.json`).catch(() => null),
  ]);
  /** @type {Report | null} */
  let report = null;
  const memory = new Memory(desk, summary, { seq, bytes: shown.record });
  const rpc = rpcChooser(summary.chainId);
  const toolbox =
    shown.record &&
    tools({ desk, seq, record, shown: { ...shown, record: shown.record }, rpcs: rpc.chosen, report: () => report });
  const hero = h("header", { class: "hero" });
  const result = h("div", { id: "result", class: "stack" });
  const run = new Run();
  const panel = h(
    "section",
    { id: "check", class: "card panel stack" },
    h("h2", null, "Does it check out?"),
    h(
      "p",
      { class: "intro" },
      "Your own browser can compare this record with its seal. It takes a moment, and needs no wallet.",
    ),
    button("Check it", check, "primary"),
    h("div", { class: "intro" }, note(sealMeaning)),
    run.element,
    rpc.element,
  );
  rpc.element.addEventListener("input", () => toolbox?.refresh());

  function draw() {
    let title = `Decision ${seq}`;
    const lead = guarded(() => {
      if (!record) return null;
      title = decisionTitle(record, report);
      return decisionLead(record, standing(summary, seq, report));
    });
    fill(hero, h("h1", null, title), lead);
    fill(result, record && guarded(() => resultPart(record, results?.results?.[seq], report)));
    setTitle(title);
    toolbox?.refresh();
  }

  async function check() {
    report = null;
    draw();
    panel.classList.add("used");
    report = await run.start(
      (sealbook, watch) => sealbook.verify(decisionTarget(desk, seq), { ...watch, rpc: rpc.chosen(), shown }),
      // No seal is ever due for a desk with no contract.
      (found) => inFull(summary.contract === false ? { ...found, sealDue: null } : found, true),
    );
    draw();
    if (report?.verdict === "verified" && report.fingerprint && shown.record) {
      await memory.remember(seq, report.fingerprint, shown.record);
    }
  }

  draw();
  return [
    crumbs(summary, seq, shown),
    memory.warning,
    hero,
    oddity(desk, seq, record, shown),
    h("div", { class: "decision" }, panel, record && guarded(() => story(record, shown, result)), toolbox?.element),
  ];
}

start(async () => {
  const query = new URLSearchParams(location.search);
  const desk = asDesk(query.get("desk"));
  const seq = /^[1-9]\d{0,14}$/.test(query.get("seq") ?? "") ? Number(query.get("seq")) : null;
  if (!desk || !seq) {
    return deadEnd(
      "This link is incomplete",
      "A link to a decision needs an agent’s address and a number, as in ?desk=0x…&seq=7.",
    );
  }
  const summary = await readSummary(desk);
  if (summary && seq <= summary.records) return decisionPage(summary, seq);
  const explanation = summary
    ? `This site has ${plural(summary.records, "decision")} of this agent. Decision ${seq} may not be published yet.`
    : "This site publishes no agent with that address.";
  return [new Memory(desk, summary).warning, deadEnd("No such decision", explanation)];
});
