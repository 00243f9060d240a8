// Check the return: the operator's claim at first, and then the statement that the reader's browser works out.

import { rpcsPart, verdictPart } from "../check/report.js";
import { Run } from "../check/run.js";
import { claimedFigures } from "../lib/desk.js";
import { fill, h } from "../lib/dom.js";
import { change, moment } from "../lib/format.js";
import { button, facts, guarded, note, notice } from "../lib/parts.js";
import { chart } from "./chart.js";
import { claimTimes, claimWarning, claimWords, compareClaim } from "./claim.js";
import { claimOf, offeredRpcs, onPaper, trades, verifiedStatement } from "./facts.js";
import { FeedChoice } from "./feeds.js";
import { checkNewestSealed } from "./sealed.js";
import { claimedSeries } from "./series.js";
import { factSheet, statementWords } from "./statement.js";

/** @import { AgentPage, AgentState } from "./facts.js" */

/** @param {Pick<AgentState, "folder" | "summary" | "valued" | "sealed" | "points">} state */
function claimed(state) {
  const { folder, summary, points } = state;
  const claim = claimOf(state);
  if (!claim) return note("Its records state no value.");
  return [
    claimedFigures({ ...summary, mode: claim.paper ? "paper" : null }),
    h(
      "p",
      { class: "note", id: "whose-figures" },
      h("strong", null, claim.paper ? "The operator’s figures, on paper. " : "The operator’s figures, not checked. "),
      "The return is that of ",
      h("a", { href: folder.link(claim.seq) }, `decision ${claim.seq}`),
      `, ${moment(claim.at)}.`,
    ),
    chart(claimedSeries(folder, points)),
  ];
}

/**
 * The claim beside a statement. It has the operator's benchmark, so that a check does not merely swap one for the other.
 * @param {AgentState["folder"]} folder
 * @param {NonNullable<import("./claim.js").Compared>} compared
 */
function claimPart(folder, compared) {
  const { seq, at, performance } = compared.claim;
  return h(
    "div",
    { id: "claim", class: "aside stack tight" },
    h("h3", null, "What the operator claims"),
    performance &&
      facts([
        ["Its return", change(performance.returnBps)],
        ["Its benchmark, not checked: the same assets in equal parts", change(performance.benchmarkReturnBps)],
      ]),
    note(
      "That is the claim of ",
      h("a", { href: folder.link(seq) }, `decision ${seq}`),
      `, ${moment(at)}. `,
      claimWords(compared),
    ),
  );
}

/**
 * @param {Pick<AgentState, "folder" | "summary" | "newest" | "valued" | "sealed" | "points" | "statement">} state
 * @param {AgentPage["rpc"]} rpc
 */
function figures(state, rpc) {
  const statement = verifiedStatement(state);
  if (!statement) return claimed(state);
  const { folder, points } = state;
  const compared = compareClaim(state, statement);
  const real = points.filter((point) => !point.paper);
  const claim = compared && {
    part: guarded(() => claimPart(folder, compared)),
    samples: compared.returns || compared.value ? claimedSeries(folder, real).samples : undefined,
  };
  return [
    factSheet(statement, { rpc, offeredRpc: offeredRpcs(state) }, claim),
    onPaper(state) && h("div", { class: "paper stack" }, h("h3", null, "On paper, and not checked"), claimed(state)),
    rpcsPart(statement),
  ];
}

/** @param {Pick<AgentState, "summary" | "newest" | "valued" | "sealed">} state */
function invitation(state) {
  if (onPaper(state)) {
    return [
      h("strong", null, "A paper return cannot be checked. "),
      "No money moved, so the blockchain has nothing to work it out from.",
    ];
  }
  return [
    "Your browser can work out the return from the blockchain alone, using none of the operator’s figures. It needs no wallet.",
    state.summary.contract === false && " The operator says that this agent has no Desk there.",
  ];
}

/** @param {Pick<AgentState, "folder" | "sealed" | "statement" | "movedSeenAt">} state */
function alarms(state) {
  const { folder, sealed, statement, movedSeenAt } = state;
  return [
    sealed?.verdict === "failed" &&
      notice(
        "bad",
        h("a", { href: folder.link(sealed.seq) }, `Record ${sealed.seq}`),
        ", which the site lists as its newest sealed one, failed its check. Trust nothing here that is the operator’s word.",
      ),
    verifiedStatement(state) &&
      movedSeenAt > Number(statement?.at) &&
      notice("warn", "The site reports activity since your check. Check again to bring these figures up to date."),
  ];
}

/**
 * Works out the statement, and then checks the newest sealed record.
 * @param {AgentPage} page
 */
export function statementRun(page) {
  const feeds = new FeedChoice();
  /** @type {Run<AgentState, "statement", "summary" | "newest" | "valued" | "sealed" | "statement">} */
  const run = new Run(page, "statement", {
    uses: ["summary", "newest", "valued", "sealed", "statement"],
    async job(sealbook, { onCheck, ...watch }) {
      const { folder } = page.store.state;
      const options = { ...watch, offeredRpc: folder.offeredRpc };
      const statement = await sealbook.statement(folder.url(), {
        ...options,
        desk: folder.desk,
        trustFeed: feeds.accepted,
        at: claimTimes(page.store.state),
      });
      await checkNewestSealed(sealbook, page, options).catch(() => {});
      return statement;
    },
    describe(statement, state) {
      if (statement.verdict !== "verified") return { below: [feeds.offer(statement, run.start), rpcsPart(statement)] };
      if (!trades(state) && statement.state === "seal_only") {
        const summary = "This Desk only seals records, and cannot trade.";
        return {
          instead: verdictPart({ ...statement, summary }, { plainName: "Seals only" }),
          below: rpcsPart(statement),
        };
      }
      return {
        above: guarded(() => claimWarning(compareClaim(state, statement))),
        ...statementWords(statement),
        below: !trades(state) && rpcsPart(statement),
      };
    },
  });
  return run;
}

/**
 * @param {AgentPage} page
 * @param {{ start: () => unknown }} run the statement's
 */
export function returnPanel({ store, rpc }, run) {
  const slot = h("div", { class: "stack" });
  const intro = h("p", { id: "invitation" });
  const press = button("", run.start, "primary");
  store.watch(["summary", "newest", "valued", "sealed"], (state) => {
    const paper = onPaper(state);
    fill(intro, invitation(state)).className = paper ? "" : "intro";
    fill(press, paper ? "Check the return on real money" : "Check the return").classList.toggle("quiet", paper);
  });
  const element = h(
    "section",
    { id: "performance", class: "card panel stack" },
    h("h2", null, "What did it return?"),
    intro,
    press,
    store.draw(h("div", { class: "stack" }), ["folder", "sealed", "statement", "movedSeenAt"], alarms),
    slot,
    store.draw(
      h("div", { id: "figures", class: "stack" }),
      ["folder", "summary", "newest", "valued", "sealed", "points", "statement"],
      (state) => guarded(() => figures(state, rpc)),
    ),
    rpc.chooser("return-rpc"),
  );
  store.watch(["statement"], ({ statement }) => statement && element.classList.add("used"));
  return { element, slot };
}
