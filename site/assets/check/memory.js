// The reader's memory of one desk. Every verdict feeds it, and every page consults it as it loads and refreshes.

import { asDesk, asText } from "../lib/data.js";
import { h, save } from "../lib/dom.js";
import { moment, plural } from "../lib/format.js";
import { button, icon, notice } from "../lib/parts.js";
import { compare, fingerprintOf, fingerprintsBefore, gravest } from "./compare.js";
import { forget, keep, keyOf, keyOfFile, recall, seqsOf } from "./kept.js";

/** @import { AuditReport, Report } from "../../verifier/sealbook.js" */
/** @import { Head } from "../../types.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Folder } from "../lib/folder.js" */
/** @import { Store } from "../lib/state.js" */
/** @import { Drawn, Finding } from "./compare.js" */
/** @import { Kept } from "./kept.js" */

/** @typedef {Partial<Report> & Partial<Pick<AuditReport, "sealedThrough" | "sealedFingerprint">>} Verdict */

/**
 * The records that a verdict vouches for by their fingerprints, lowest first.
 * @param {Verdict} report
 */
function vouchedFor({ verdict, walk = [], sealedThrough, sealedFingerprint }) {
  if (verdict !== "verified") return [];
  return sealedThrough && sealedFingerprint ? [{ seq: sealedThrough, fingerprint: sealedFingerprint }] : walk;
}

/**
 * Whether all that the site has was found to be the history that is kept.
 * @param {Finding | null} finding
 */
const agrees = (finding) =>
  !finding || finding.kind === "same" || (finding.kind === "shorter" && finding.seq === finding.records);

/** @param {Finding} finding */
function contradiction({ kept, seq }) {
  const which = seq === kept.seq ? "" : `, whose links to its seal also fix record ${seq}`;
  return [
    `On ${moment(kept.at)} you verified record ${kept.seq}${which}, with the fingerprint `,
    h("code", null, kept.fingerprints[seq]),
    ". There is now a different record in its place.",
  ];
}

/** @param {Finding} finding */
function absence({ kind, seq, records = 0 }) {
  if (kind === "unread") {
    return `Record ${seq} could not be read, so it was not compared. The site may be down, or the record may have been removed.`;
  }
  const length = `This copy ends after ${plural(records, "record")}. `;
  if (seq === records) {
    return `${length}Its last is the one that your check covered, so it is an older copy, or the newer records were taken down.`;
  }
  const compared = seq > 0 ? `It agrees at record ${seq}, but nothing later` : "None of them";
  return `${length}${compared} could be compared. It may be an older copy, or the history may have been written again.`;
}

/**
 * @param {Finding} finding
 * @returns {[tone: "warn" | "bad", title: string, account: Child]}
 */
function warningWords(finding) {
  const { kind, kept, seq } = finding;
  if (kind === "different") return ["bad", "This contradicts what you verified earlier.", contradiction(finding)];
  const missing = kind === "unread" ? seq : seq < kept.seq ? kept.seq : seqsOf(kept).at(-1);
  return [
    "warn",
    `Record ${missing}, which your check of ${moment(kept.at)} covered, is not here now.`,
    absence(finding),
  ];
}

export class Memory {
  #store;
  #folder;
  #drawn;
  /** @type {Head | null} */
  #head = null;
  /** One thing at a time, or two verdicts could each store over the other. */
  #queue = Promise.resolve();

  /**
   * @param {Pick<Store<{ remembered: Finding | null }>, "state" | "set" | "draw">} store the page's
   * @param {Folder | null} folder where the desk is published, if that is known
   * @param {Drawn} [drawn]
   */
  constructor(store, folder, drawn) {
    this.#store = store;
    this.#folder = folder;
    this.#drawn = drawn;
  }

  /**
   * Holds the warning, if there is one to give.
   * @param {string} [id]
   */
  warning(id) {
    return this.#store.draw(h("div", { id, class: "contradiction stack" }), ["remembered"], ({ remembered }) => {
      if (!remembered || remembered.kind === "same") return null;
      const { kept } = remembered;
      const [tone, title, account] = warningWords(remembered);
      const saveIt = () => save(`record-${kept.seq}.json`, "application/json", [kept.text]);
      const forgetIt = () => {
        forget(kept);
        this.#store.set({ remembered: null });
        this.consult(this.#head);
      };
      const choices = [
        button("Save the record that I verified", saveIt, "small"),
        button("Forget it", forgetIt, "small"),
      ];
      return notice(
        tone,
        h("p", null, h("strong", null, title)),
        h("p", null, account),
        h("div", { class: "buttons" }, choices),
      );
    });
  }

  /** Holds a line saying what is remembered, while the site agrees with it. */
  assurance() {
    return this.#store.draw(h("div", { id: "remembered", class: "stack" }), ["remembered"], ({ remembered }) => {
      if (remembered?.kind !== "same") return null;
      const { seq, at } = remembered.kept;
      const link = h("a", { href: this.#folder?.link(seq) }, `record ${seq}`);
      const rest = ` on ${moment(at)}. This browser will warn you if the site shows another record in its place.`;
      return h("p", { class: "note marked" }, icon("tick"), h("span", null, "You verified ", link, rest));
    });
  }

  /**
   * Compares the site with what is kept.
   * @param {Head | null} head
   */
  consult(head) {
    this.#head = head;
    return this.#inTurn(() => this.#compare());
  }

  /**
   * Keeps what a verdict vouches for, unless that or the site disagrees with what is kept.
   * @param {unknown} report of any check
   */
  learn(report) {
    // A score vouches for records by the audit that it rests on.
    const { audit } = /** @type {{ audit?: Verdict }} */ (report);
    return this.#inTurn(() => this.#learn(audit ?? /** @type {Verdict} */ (report)));
  }

  /** @param {() => Promise<void>} work whose failure leaves the memory as it was */
  #inTurn(work) {
    this.#queue = this.#queue.then(work).catch(() => {});
    return this.#queue;
  }

  /** @param {Finding | null} finding */
  #show(finding) {
    if (JSON.stringify(finding) !== JSON.stringify(this.#store.state.remembered))
      this.#store.set({ remembered: finding });
  }

  async #compare() {
    const [folder, head, was] = [this.#folder, this.#head, this.#store.state.remembered];
    if (!folder) return;
    const findings = recall(keyOf(folder), folder.desk, head?.chainId).map((kept) =>
      // A request that fails is no news, unless the page has nothing else to say.
      compare(folder, head, kept, this.#drawn).catch(
        () => was ?? /** @type {Finding} */ ({ kind: "unread", kept, seq: kept.seq }),
      ),
    );
    const found = gravest(await Promise.all(findings));
    // A site that goes quiet or honest again does not take back what it has shown.
    if (was?.kind !== "different" || !found) this.#show(found);
  }

  /** @param {Verdict} report */
  async #learn(report) {
    const [links, desk, folder] = [vouchedFor(report), asDesk(report.desk), this.#folder];
    if (links.length === 0 || !desk) return;
    const key = folder ? keyOf(folder) : keyOfFile(report.chainId ?? null, desk);
    const all = recall(key, desk, report.chainId);
    const [first, last] = [links[0], links[links.length - 1]];
    const bytes = await this.#bytesOf(first);
    if (!bytes) return;
    /** @type {Record<number, string>} */
    const fingerprints = {
      ...(folder && (await fingerprintsBefore(folder, first.seq, bytes))),
      ...Object.fromEntries(links.map(({ seq, fingerprint }) => [seq, fingerprint])),
    };
    for (const kept of all) {
      const seq = seqsOf(kept).find((at) => fingerprints[at] && fingerprints[at] !== kept.fingerprints[at]);
      if (seq) return this.#show({ kind: "different", kept, seq });
    }

    this.#head = (await folder?.head()) ?? null;
    await this.#compare();
    const own = all.find((kept) => kept.key === key);
    // Only a history that is known to agree with the kept one may be joined to it.
    if (own && !agrees(this.#store.state.remembered)) return;
    const fresh = { key, ...first, text: asText(bytes), at: new Date().toISOString() };
    const lastBytes = last.seq >= Math.max(...(own ? seqsOf(own) : [])) && (await this.#bytesOf(last));
    /** @type {Kept} */
    const kept = {
      ...(own && own.seq > first.seq ? own : fresh),
      fingerprints: { ...own?.fingerprints, ...fingerprints },
      lastText: lastBytes ? asText(lastBytes) : own?.lastText,
    };
    if (keep(kept)) await this.#compare();
  }

  /**
   * A record in bytes that have this fingerprint, whatever the site gives now.
   * @param {{ seq: number, fingerprint: string }} link
   */
  async #bytesOf({ seq, fingerprint }) {
    const bytes = (this.#drawn?.seq === seq && this.#drawn.bytes) || (await this.#folder?.record(seq));
    return bytes && (await fingerprintOf(bytes)) === fingerprint ? bytes : null;
  }
}
