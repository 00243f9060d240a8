// One run of the verifier on screen: its steps as they complete, and then its report.

import { fill, h } from "../lib/dom.js";
import { fromNow, moment } from "../lib/format.js";
import { button, messageOf, notice } from "../lib/parts.js";
import { rpcsPart, scopePart, stepItem, verdictPart, walkPart } from "./report.js";
import { verifier } from "./verifier.js";

/** @import { AuditReport, Check, Report, Sealbook, Statement } from "../../verifier/sealbook.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Child } from "../lib/dom.js" */

/**
 * What a job hands to the verifier.
 * @typedef {object} Watch
 * @property {AbortSignal} signal
 * @property {(check: Check) => void} onCheck
 * @property {(label: string, share?: number) => void} progress
 */

/** @typedef {{ beside?: Child, onward?: Child, below?: Child }} Description what a page adds to a report */

export class Run {
  #outcome = h("div", { class: "stack", "aria-live": "polite" });
  #steps = h("ol", { class: "steps", "aria-label": "Steps of the check" });
  #working = h("div", { class: "working" });
  #rest = h("div", { class: "stack" });
  /** @type {AbortController | undefined} */
  #current;

  element = h("div", { class: "run stack" }, this.#outcome, this.#steps, this.#working, this.#rest);

  /** Stops what is running, and takes its verdict off the page. */
  clear() {
    this.#current?.abort();
    for (const part of [this.#outcome, this.#steps, this.#working, this.#rest]) fill(part);
  }

  /**
   * @param {Report | AuditReport | Statement} report
   * @param {Description} description
   */
  show(report, { beside, onward, below }) {
    fill(this.#outcome, verdictPart(report, beside, onward));
    fill(this.#steps, "checks" in report && report.checks.map(stepItem));
    fill(this.#rest, below);
  }

  /**
   * @template {Report | AuditReport | Statement} R
   * @param {(sealbook: Sealbook, watch: Watch) => Promise<R>} job
   * @param {(report: R) => Description} describe
   * @returns {Promise<R | null>} null when it was stopped, or gave no verdict
   */
  async start(job, describe) {
    this.clear();
    this.#current = new AbortController();
    const { signal } = this.#current;
    const label = h("span", { class: "note" });
    const bar = h("progress", { max: 1, "aria-label": "Progress" });
    /** @type {Watch["progress"]} */
    const progress = (text, share) => {
      fill(label, text);
      if (share === undefined) bar.removeAttribute("value");
      else bar.value = share;
    };
    const stop = () => {
      this.clear();
      fill(this.#outcome, h("p", { class: "note" }, "Stopped before there was a verdict."));
    };
    fill(this.#working, h("div", null, label, bar), button("Stop", stop, "small"));

    try {
      progress("Loading the checker…");
      const sealbook = await verifier({
        onProgress: (loaded, total) => progress("Loading the checker…", total > 0 ? loaded / total : undefined),
      });
      signal.throwIfAborted();
      progress("Checking…");
      const report = await job(sealbook, { signal, progress, onCheck: (check) => this.#steps.append(stepItem(check)) });
      signal.throwIfAborted();
      this.show(report, describe(report));
      return report;
    } catch (error) {
      if (signal.aborted) return null;
      fill(this.#steps);
      fill(this.#outcome, notice("bad", h("strong", null, "There is no verdict. "), messageOf(error)));
      return null;
    } finally {
      if (!signal.aborted) fill(this.#working);
    }
  }
}

/** @param {string} due */
const dueWords = (due) =>
  Date.parse(due) > Date.now()
    ? `Its seal is due by ${moment(due)} (${fromNow(due)}).`
    : `Its seal was due by ${moment(due)} (${fromNow(due)}). This copy of the site may be old, or the agent may have stopped.`;

/**
 * All that there is to say of one record's report.
 * @param {Report} report
 * @param {Folder | null} folder where the record is published, if that is known
 */
export const inFull = (report, folder) => ({
  beside: report.verdict === "unsealed" && report.sealDue && h("p", { id: "due" }, dueWords(report.sealDue)),
  onward: folder && report.verdict === "verified" && h("a", { href: `${folder.link()}#audit` }, "Go to the audit"),
  below: [walkPart(report, folder), rpcsPart(report), scopePart(report)],
});
