// One of a page's checks. It shows its own progress, and its outcome goes into the page's state and is drawn from there.

import { fill, h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { button, messageOf, note, notice } from "../lib/parts.js";
import { lookUp } from "../lib/words.js";
import { trustedKeys } from "./keys.js";
import { stepItem, verdictPart } from "./report.js";
import { verifier } from "./verifier.js";

/** @import { Check, Report, Sealbook } from "../../verifier/sealbook.js" */
/** @import { Store } from "../lib/state.js" */
/** @import { Memory } from "./memory.js" */
/** @import { Description } from "./report.js" */
/** @import { RPCChoice } from "./rpc.js" */

/**
 * What the parts of a page share.
 * @template {object} S
 * @typedef {{ store: Store<S>, rpc: RPCChoice, memory: Memory }} Page
 */

/**
 * How a check ended. It is null in the state before the first and during each.
 * @template R
 * @typedef {object} Outcome
 * @property {R} [report]
 * @property {string} [problem] why there is no report, unless the reader stopped it
 * @property {number} at when it began, by the reader's clock
 */

/**
 * What a job hands to the verifier.
 * @typedef {object} Watch
 * @property {AbortSignal} signal
 * @property {string[]} rpc the reader's choice
 * @property {string[]} trustKey likewise
 * @property {(check: Check) => void} onCheck
 * @property {(progress: { phase: string, done: number, total: number }) => void} onProgress
 * @property {(waiting: { rpc: string, waited: number, limit: number }) => void} onWaiting
 */

/** @typedef {Parameters<typeof verdictPart>[0] & Partial<Report> & { unaskedRpc?: string | null }} AnyReport */

const phases = { records: "Checking records", files: "Checking the files that the records name" };

/** @param {Parameters<Watch["onProgress"]>[0]} progress */
function progressWords({ phase, done, total }) {
  const doing = lookUp(phases, phase) ?? "Reading the blockchain";
  return total > 0 ? `${doing}: ${count(done)} of ${count(total)}` : `${doing}…`;
}

/** @param {Parameters<Watch["onWaiting"]>[0]} waiting */
const waitingWords = ({ rpc, waited, limit }) =>
  `The RPC at ${rpc} is not answering, and may have shut you out for a while for asking too often. ` +
  `The check has waited ${duration(waited)} of at most ${duration(limit)}. You can stop and choose another RPC.`;

/**
 * @param {string} url
 * @param {() => void} accept
 */
const offerPart = (url, accept) =>
  h(
    "div",
    { class: "aside offer stack tight" },
    h("p", null, "The publisher offers this RPC, a service that answers for the blockchain: ", h("code", null, url)),
    note("It could invent the whole blockchain, so use it only if you trust whoever runs it."),
    button("Check through this RPC", accept),
  );

/**
 * @template {object} S
 * @template {keyof S} K the member of the state that holds the outcome
 * @template {keyof S} [U=never]
 */
export class Run {
  #steps = h("ol", { class: "steps", "aria-label": "Steps of the check" });
  #working = h("div", { class: "working" });
  /** @type {AbortController | undefined} */
  #current;
  #page;
  #key;
  #job;

  /**
   * @param {Page<S>} page
   * @param {K} key
   * @param {object} check
   * @param {(sealbook: Sealbook, watch: Watch) => Promise<ReportIn<S[K]>>} check.job
   * @param {(report: ReportIn<S[K]>, state: Pick<S, U>) => Description} check.describe
   * @param {boolean} [check.steps] whether its steps are listed, as they are unless this is false
   * @param {U[]} [check.uses] the other members that `describe` reads
   */
  constructor(page, key, { job, describe, steps = true, uses = [] }) {
    this.#page = page;
    this.#key = key;
    this.#job = job;
    const { store } = page;
    const outcomeIn = (/** @type {Pick<S, K>} */ state) => /** @type {Outcome<any> | null} */ (state[key]);
    const verdict = store.draw(h("div", { class: "stack", "aria-live": "polite" }), [key, ...uses], (state) => {
      const outcome = outcomeIn(state);
      if (outcome?.report) return this.#verdict(outcome.report, describe(outcome.report, state));
      if (outcome?.problem) return notice("bad", h("strong", null, "There is no verdict. "), outcome.problem);
      return outcome && note("Stopped before there was a verdict.");
    });
    store.draw(this.#steps, [key], (state) => outcomeIn(state)?.report?.checks?.map(stepItem));
    const rest = store.draw(h("div", { class: "stack" }), [key, ...uses], (state) => {
      const report = outcomeIn(state)?.report;
      return report && describe(report, state).below;
    });
    this.element = h("div", { class: "run stack" }, verdict, steps && this.#steps, this.#working, rest);
  }

  /**
   * @param {AnyReport} report
   * @param {Description} description
   */
  #verdict(report, description) {
    const { unaskedRpc } = report;
    if (!unaskedRpc) return verdictPart(report, description);
    const accept = () => {
      this.#page.rpc.accept(unaskedRpc);
      this.start();
    };
    // The report's own next step is to type that address.
    return [verdictPart({ ...report, next: "" }, description), offerPart(unaskedRpc, accept)];
  }

  /**
   * Stops what is running, and puts this in the place of its outcome.
   * @param {Outcome<ReportIn<S[K]>> | null} [outcome]
   */
  settle(outcome = null) {
    this.#current?.abort();
    fill(this.#working);
    fill(this.#steps);
    this.#page.store.set(/** @type {Partial<S>} */ ({ [this.#key]: outcome }));
  }

  /** Runs the check. It never rejects. */
  start = async () => {
    this.settle();
    this.#current = new AbortController();
    const { signal } = this.#current;
    const at = Date.now();
    const progress = this.#showProgress(() => this.settle({ at }));
    this.element.closest(".panel")?.classList.add("used");
    try {
      progress("Loading the checker…", 0, 0);
      const sealbook = await verifier({ onProgress: (done, total) => progress("Loading the checker…", done, total) });
      signal.throwIfAborted();
      progress("Checking…", 0, 0);
      const report = await this.#job(sealbook, {
        signal,
        rpc: this.#page.rpc.chosen,
        trustKey: trustedKeys(),
        onCheck: (check) => this.#steps.append(stepItem(check)),
        onProgress: (now) => progress(progressWords(now), now.done, now.total),
        onWaiting: (now) => progress(waitingWords(now), now.waited, now.limit),
      });
      signal.throwIfAborted();
      this.settle({ report, at });
      await this.#page.memory.learn(report);
    } catch (error) {
      if (!signal.aborted) this.settle({ problem: messageOf(error), at });
    }
  };

  /** @param {() => void} stop */
  #showProgress(stop) {
    const label = h("span", { class: "note" });
    const bar = h("progress", { max: 1, "aria-label": "Progress" });
    fill(this.#working, h("div", null, label, bar), button("Stop", stop, "small"));
    return (/** @type {string} */ text, /** @type {number} */ done, /** @type {number} */ total) => {
      fill(label, text);
      if (total > 0) bar.value = done / total;
      else bar.removeAttribute("value");
    };
  }
}

/**
 * @template O
 * @typedef {NonNullable<O> extends Outcome<infer R> ? R : never} ReportIn
 */
