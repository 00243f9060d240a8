// The decision page: one record, told in order, and Check it.

import { Memory } from "./check/memory.js";
import { verdictIcons, withCautions } from "./check/report.js";
import { RPCChoice } from "./check/rpc.js";
import { inFull, Run } from "./check/run.js";
import { preloadVerifier } from "./check/verifier.js";
import { leadPart, readDecision, storyPart, titleOf } from "./decision/record.js";
import { asDesk, asObject, asSeq } from "./lib/data.js";
import { deskName, statesResults } from "./lib/desk.js";
import { fill, h } from "./lib/dom.js";
import { Folder, fileOf, listedAsSealed } from "./lib/folder.js";
import { plural } from "./lib/format.js";
import { newestVersion, paths } from "./lib/formats.js";
import { follow } from "./lib/fresh.js";
import { deadEnd, setTitle, start } from "./lib/page.js";
import { button, icon, messageOf, note, notice, tag } from "./lib/parts.js";
import { sealMeaning } from "./lib/words.js";

/** @import { Report } from "../verifier/sealbook.js" */
/** @import { Shown, Summary, Unchecked } from "../types.js" */

/**
 * @param {Folder} folder
 * @param {Summary} summary
 * @param {number} seq
 * @param {Shown} shown
 */
function crumbs(folder, { desk, records }, seq, shown) {
  const neighbour = (/** @type {number} */ to, /** @type {string} */ rel, /** @type {string} */ label) =>
    to >= 1 && to <= records && h("a", { class: "button small", href: folder.link(to), rel }, label);
  return [
    // The name comes from the mandate, which is checked, and not from the site's summary, which is not.
    h("a", { href: folder.link() }, deskName(asObject(shown.mandate)?.name, desk)),
    h("div", { class: "buttons" }, neighbour(seq - 1, "prev", "Earlier"), neighbour(seq + 1, "next", "Later")),
  ];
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
      verified: "Seal checked in your browser",
      failed: "Did not pass the check",
      unsealed: "Not sealed",
      inconclusive: "Could not be checked",
    };
    return h(
      "a",
      { class: `tag standing ${report.verdict}`, href: "#check" },
      icon(verdictIcons[report.verdict]),
      words[report.verdict],
      report.verdict === "verified" && withCautions(report),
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
    record.schemaVersion > newestVersion &&
    notice("warn", "This record is in a newer format than these pages know. Parts of it may not show.")
  );
}

/**
 * @param {Folder} folder
 * @param {Summary} summary
 * @param {number} seq
 * @param {ReturnType<typeof readDecision>} reading
 */
async function decisionPage(folder, summary, seq, reading) {
  const hasResults = summary.sealed && statesResults(summary);
  const [decision, results] = await Promise.all([
    reading,
    hasResults && folder.json(paths.results(fileOf(seq))).catch(() => null),
  ]);
  const { record, shown } = decision;
  /** @type {Report | null} */
  let report = null;
  const memory = new Memory(folder, summary, { seq, bytes: shown.record });
  const rpc = new RPCChoice(summary.chainId);
  const toolbox = h("section", { id: "tools", class: "stack" });
  let refreshTools = () => {};
  const nav = h("nav", { class: "crumbs", "aria-label": "This agent’s records" });
  const hero = h("header", { class: "hero" });
  const story = storyPart({ ...decision, result: results?.results?.[seq] });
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
    rpc.chooser(),
  );

  function draw() {
    const title = titleOf(decision, report, `${decision.body.noun} ${seq}`);
    fill(nav, crumbs(folder, summary, seq, shown));
    fill(hero, h("h1", null, title), leadPart(decision, standing(summary, seq, report)));
    story.update(report);
    setTitle(title);
    refreshTools();
  }

  async function check() {
    report = null;
    draw();
    panel.classList.add("used");
    report = await run.start(
      (sealbook, watch) => sealbook.verify(folder.page(seq), { ...watch, rpc: rpc.chosen, shown }),
      // No seal is ever due for a desk with no contract.
      (found) => inFull(summary.contract === false ? { ...found, sealDue: null } : found, folder),
    );
    draw();
    if (report?.verdict === "verified" && report.fingerprint && shown.record) {
      await memory.remember(seq, report.fingerprint, shown.record);
    }
  }

  /**
   * They stand at the foot of the page, which need not wait for their code.
   * @param {Uint8Array} bytes
   */
  async function drawTools(bytes) {
    const { tools } = await import("./decision/tools.js");
    refreshTools = tools(toolbox, {
      folder,
      seq,
      record,
      rpc,
      siteRpc: summary.rpc,
      shown: { ...shown, record: bytes },
      report: () => report,
    });
  }

  draw();
  if (shown.record) drawTools(shown.record).catch((error) => fill(toolbox, notice("warn", messageOf(error))));
  follow(hero, folder, summary, (now) => {
    summary = now;
    draw();
  });
  return [
    nav,
    memory.warning,
    hero,
    oddity(folder.desk, seq, record, shown),
    h("div", { class: "decision" }, panel, story.element, toolbox),
  ];
}

start(async () => {
  const query = new URLSearchParams(location.search);
  const desk = asDesk(query.get("desk"));
  const seq = asSeq(query.get("seq"));
  if (!desk || !seq) {
    return deadEnd(
      "This link is incomplete",
      "A link to a decision needs an agent’s address and a number, as in ?desk=0x…&seq=7.",
    );
  }
  const folder = new Folder(desk);
  const summarising = folder.summary();
  const reading = readDecision(folder, seq);
  // Its failure matters only if the site turns out to have such a record.
  reading.catch(() => {});
  const summary = await summarising;
  if (summary && seq <= summary.records) return decisionPage(folder, summary, seq, reading);
  const explanation = summary
    ? `This site has ${plural(summary.records, "record")} of this agent. Record ${seq} may not be published yet.`
    : "This site gave no files for an agent with that address.";
  const { warning } = new Memory(folder, summary);
  follow(warning, folder, summary, (now) => seq <= now.records && location.reload());
  return [warning, deadEnd("No such record", explanation)];
}).then(preloadVerifier);
