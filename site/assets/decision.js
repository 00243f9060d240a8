// The decision page: one record, told in order, and Check it.

import { awaitRecord } from "./check/absent.js";
import { keyChooser } from "./check/keys.js";
import { Memory } from "./check/memory.js";
import { inFull, verdictIcons, withCautions } from "./check/report.js";
import { RPCChoice } from "./check/rpc.js";
import { Run } from "./check/run.js";
import { prepareCheck } from "./check/verifier.js";
import { followersPart, readFollowers } from "./decision/followers.js";
import { leadPart, readDecision, storyPart, titleOf } from "./decision/record.js";
import { asDesk, asObject, asSeq, parameter } from "./lib/data.js";
import { deskName, statesResults } from "./lib/desk.js";
import { fill, h } from "./lib/dom.js";
import { Folder, fileOf, listedAsSealed } from "./lib/folder.js";
import { plural } from "./lib/format.js";
import { newestVersion, paths } from "./lib/formats.js";
import { follow } from "./lib/fresh.js";
import { deadEnd, setTitle, speakOfMoney, start } from "./lib/page.js";
import { button, icon, messageOf, note, notice, tag } from "./lib/parts.js";
import { Store } from "./lib/state.js";
import { isForecast, sealMeaning, traitsOf } from "./lib/words.js";

/** @import { Report, ScoreReport } from "../verifier/sealbook.js" */
/** @import { Row, Shown, Summary, Unchecked } from "../types.js" */
/** @import { Finding } from "./check/compare.js" */
/** @import { Outcome } from "./check/run.js" */

/**
 * The record and its files are read once, since a verdict is for the very bytes that are drawn.
 * @typedef {object} DecisionState
 * @property {Summary} summary the operator's word
 * @property {Row[]} followers likewise
 * @property {Outcome<Report> | null} check
 * @property {Outcome<ScoreReport> | null} score
 * @property {Finding | null} remembered
 */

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

/** @param {Pick<DecisionState, "check">} state */
const reportOf = ({ check }) => check?.report ?? null;

/**
 * @param {{ start: () => unknown, element: Element }} run
 * @param {RPCChoice} rpc
 */
const checkPanel = (run, rpc) =>
  h(
    "section",
    { id: "check", class: "card panel stack" },
    h("h2", null, "Does it check out?"),
    h(
      "p",
      { class: "intro" },
      "Your own browser can compare this record with its seal. It takes a moment, and needs no wallet.",
    ),
    button("Check it", run.start, "primary"),
    h("div", { class: "intro" }, note(sealMeaning)),
    run.element,
    rpc.chooser(),
    keyChooser(),
  );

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
  const store = new Store(
    /** @type {DecisionState} */ ({ summary, followers: [], check: null, score: null, remembered: null }),
  );
  const memory = new Memory(store, folder, { seq, bytes: shown.record });
  const rpc = new RPCChoice(summary.chainId);
  const run = new Run({ store, rpc, memory }, "check", {
    job: (sealbook, watch) => sealbook.verify(folder.page(seq), { ...watch, shown }),
    // No seal is ever due for a desk with no contract.
    describe: (report, { summary }) =>
      inFull(summary.contract === false ? { ...report, sealDue: null } : report, folder, shown),
    uses: ["summary"],
  });

  const title = (/** @type {Report | null} */ report) => titleOf(decision, report, `${decision.body.noun} ${seq}`);
  const scoring = isForecast(record) ? await import("./score/forecast.js") : undefined;
  const outcome = scoring && (() => scoring.outcomePanel({ store, rpc, memory }, folder, seq));
  const story = storyPart({ ...decision, outcome, result: results?.results?.[seq] });
  store.watch(["check"], (state) => {
    story.update(reportOf(state));
    setTitle(title(reportOf(state)));
  });
  const nav = h("nav", { class: "crumbs", "aria-label": "This agent’s records" });
  store.draw(nav, ["summary"], (state) => crumbs(folder, state.summary, seq, shown));
  const hero = store.draw(h("header", { class: "hero" }), ["summary", "check"], (state) => [
    h("h1", null, title(reportOf(state))),
    leadPart(decision, reportOf(state), standing(state.summary, seq, reportOf(state))),
  ]);

  // They stand at the foot of the page, which need not wait for their code.
  const toolbox = h("section", { id: "tools", class: "stack" });
  async function drawTools(/** @type {Uint8Array} */ bytes) {
    const { tools } = await import("./decision/tools.js");
    const report = () => reportOf(store.state);
    const subject = { folder, seq, record, rpc, memory, report, siteRpc: summary.rpc };
    store.watch(["check"], tools(toolbox, { ...subject, shown: { ...shown, record: bytes } }));
  }
  if (shown.record) drawTools(shown.record).catch((error) => fill(toolbox, notice("warn", messageOf(error))));

  /** @param {Summary} now */
  async function refresh(now) {
    store.set({ summary: now });
    if (traitsOf(record?.schemaVersion).decision) return true;
    const followers = await readFollowers(folder, now, seq).catch(() => null);
    if (followers) store.set({ followers });
    return Boolean(followers);
  }
  speakOfMoney(traitsOf(record?.schemaVersion).decision);
  prepareCheck(folder.page(seq), folder.wayToSeal(summary, seq));
  memory.consult(summary);
  follow(hero, folder, memory, summary, { drawn: await refresh(summary), onChange: refresh });
  const followers = h("section", { id: "followers", class: "stack" });
  store.draw(followers, ["followers"], (state) => followersPart(folder, state.followers));
  return [
    nav,
    memory.warning("contradiction"),
    hero,
    oddity(folder.desk, seq, record, shown),
    h(
      "div",
      { class: "decision" },
      checkPanel(run, rpc),
      story.element,
      h("div", { class: "foot" }, followers, toolbox),
    ),
  ];
}

start(async () => {
  const desk = asDesk(parameter("desk"));
  const seq = asSeq(parameter("seq"));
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
  return [awaitRecord(folder, summary, seq), deadEnd("No such record", explanation)];
});
