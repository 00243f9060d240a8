// From what a reader pasted to the checks that it calls for.

import { absentWarning } from "../check/absent.js";
import { verifier } from "../check/verifier.js";
import { readDecision } from "../decision/record.js";
import { readDesks } from "../lib/data.js";
import { deskName } from "../lib/desk.js";
import { h } from "../lib/dom.js";
import { Folder } from "../lib/folder.js";
import { plural, short } from "../lib/format.js";
import { note, notice } from "../lib/parts.js";
import { decisionCard, loneSnapshotCard } from "./cards.js";
import { anyHead, findRecord, findSnapshot, offeredBy } from "./find.js";
import { findTransaction } from "./transaction.js";

/** @import { Report, Verdict } from "../../verifier/sealbook.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Found } from "./find.js" */

/**
 * @typedef {object} Choices the reader's
 * @property {import("../check/rpc.js").RPCChoice} rpc
 * @property {URL} site where hashes and files are looked up
 * @property {string} tx
 * @property {(verdict: Verdict | null) => void} tell hears what this comes to
 */

/** @param {URL} site */
export const siteName = (site) => site.host + site.pathname.replace(/\/$/, "");

const parts = {
  snapshot: "the snapshot that this record names",
  mandate: "the mandate that this record names",
  body: "a file that this record names",
  call: "the id of the model call in this record",
};

/**
 * @param {Omit<Found, "part">} found
 * @param {Choices} choices
 * @param {(report: Report) => Child} [beside]
 */
const publishedCard = ({ folder, seq, decision }, choices, beside) =>
  decisionCard(decision, choices, {
    job: (sealbook, watch) => sealbook.verify(folder.page(seq), { ...watch, shown: decision.shown }),
    beside,
  });

/**
 * @param {Found} found
 * @param {string} what was given
 * @param {Choices} choices
 */
export const checkFound = (found, what, choices) => [
  found.part !== "record" &&
    h("p", { id: "found" }, `${what} leads to ${parts[found.part]}. The verdict is the record’s.`),
  publishedCard(found, choices),
];

/**
 * @param {string} txHash
 * @param {Choices} choices
 */
async function checkTransaction(txHash, choices) {
  const listed = await findTransaction(choices.site, txHash);
  if (!listed) return null;
  const { folder, seq } = listed;
  if (!seq) {
    const agent = h("a", { href: folder.link() }, `agent ${short(folder.desk)}`);
    return notice("warn", "The site lists that transaction as an action of ", agent, " that has no record.");
  }
  const decision = await readDecision(folder, seq);
  /** @param {Report} report */
  const beside = ({ verdict, seal }) =>
    verdict === "verified" &&
    (seal?.txHash.toLowerCase() === txHash
      ? h("p", null, "The transaction that you gave is the one that seals it.")
      : notice("warn", "Another transaction seals this record. This verdict says nothing of the one that you gave."));
  return [
    h("p", { id: "found" }, "The site lists that transaction as the seal of this record. The verdict is the record’s."),
    publishedCard({ folder, seq, decision }, choices, beside),
  ];
}

/**
 * @param {string} digits
 * @param {Choices} choices
 */
export async function checkHash(digits, choices) {
  const { site } = choices;
  const sealbook = await verifier();
  const found = await findRecord(sealbook, site, digits);
  if (found) return checkFound(found, "That hash", choices);
  const bytes = await findSnapshot(site, digits);
  if (bytes) {
    return [
      note("The site has a snapshot of that name, but lists no record that names it."),
      await loneSnapshotCard(sealbook, bytes, digits, choices),
    ];
  }
  const unknown = `${siteName(site)} has no record, file or transaction with that hash. It may be another site’s, or newer than this copy.`;
  return (await checkTransaction(`0x${digits}`, choices)) ?? notice("warn", unknown);
}

/**
 * A Desk's statement needs no site. It is looked for on the chain of the reader's RPC, or else on that of the site.
 * @param {string} desk
 * @param {Choices} choices
 */
export async function checkAddress(desk, { site, rpc }) {
  const folder = new Folder(desk, site);
  const [{ statementCard }, own] = await Promise.all([import("../agent/card.js"), folder.head().catch(() => null)]);
  const head = own ?? (await anyHead(site));
  const chainId = rpc.chosen.length === 0 ? head?.chainId : undefined;
  return h(
    "section",
    { id: "statement", class: "card stack" },
    h("h2", null, `The statement of Desk ${short(desk)}`),
    note(
      "Its value and return, from the blockchain alone. ",
      own ? h("a", { href: folder.link() }, "Open this agent’s page") : `${siteName(site)} has no records of it.`,
    ),
    statementCard(desk, { chainId, offeredRpc: offeredBy(head) }, rpc),
  );
}

/** @param {Folder} folder */
const provenance = ({ elsewhere, site }) =>
  elsewhere &&
  h(
    "p",
    { id: "elsewhere", class: "aside" },
    "Published by ",
    h("strong", null, siteName(site)),
    ". Only its data files were read: this page and its checker are ",
    `${location.host}’s.`,
  );

/**
 * @param {Folder} folder
 * @param {number | null} seq
 * @param {Choices} choices
 * @returns {Promise<{ content: Child, wholePage?: boolean }>}
 */
export async function checkDesk(folder, seq, choices) {
  const summary = await folder.summary();
  /** @param {string} problem */
  const lacking = (problem) => ({ content: [absentWarning(folder, summary).warning, notice("warn", problem)] });
  if (!summary) return lacking(`${siteName(folder.site)} gave no files for the agent ${short(folder.desk)}.`);
  if (!seq) {
    const { agentView } = await import("../agent/view.js");
    return { content: [provenance(folder), await agentView(folder, summary, choices.rpc)], wholePage: true };
  }
  if (seq > summary.records) {
    return lacking(
      `That site has ${plural(summary.records, "record")} of this agent. Record ${seq} may not be published yet.`,
    );
  }
  const decision = await readDecision(folder, seq);
  return { content: [provenance(folder), publishedCard({ folder, seq, decision }, choices)] };
}

/**
 * @param {URL} site
 * @param {string[]} offeredRpc
 */
export async function listDesks(site, offeredRpc) {
  const folders = (await readDesks(site)).map((desk) => new Folder(desk, site, offeredRpc));
  if (folders.length === 0)
    throw new Error(`No agent is published at ${site}. Give the address of an agent’s or a decision’s page.`);
  const items = folders.map(async (folder) => {
    const name = deskName((await folder.summary().catch(() => null))?.name, folder.desk);
    return h("li", null, h("a", { href: folder.link() }, name), " ", h("code", { class: "muted" }, short(folder.desk)));
  });
  return h(
    "section",
    { id: "desks", class: "card stack" },
    h("h2", null, `The agents of ${siteName(site)}`),
    h("ul", { class: "bullets" }, await Promise.all(items)),
  );
}
