// From what a reader pasted to the checks that it calls for.

import { verifier } from "../check/verifier.js";
import { readDecision } from "../decision/record.js";
import { readDesks } from "../lib/data.js";
import { deskName } from "../lib/desk.js";
import { fill, h } from "../lib/dom.js";
import { Folder } from "../lib/folder.js";
import { plural } from "../lib/format.js";
import { messageOf, note, notice } from "../lib/parts.js";
import { decisionCard, snapshotCard } from "./cards.js";
import { findRecord, findSnapshot } from "./find.js";

/** @import { Sealbook } from "../../verifier/sealbook.js" */
/** @import { Decision } from "../decision/record.js" */
/** @import { Found } from "./find.js" */

/**
 * @typedef {object} Choices the reader's
 * @property {import("../check/rpc.js").RPCChoice} rpc
 * @property {URL} site where hashes and files are looked up
 * @property {string} tx
 */

/** @param {URL} site */
export const siteName = (site) => site.host + site.pathname.replace(/\/$/, "");

/**
 * A record's card, followed by that of its snapshot once there is a verdict on the record.
 * @param {Sealbook} sealbook
 * @param {Decision} decision
 * @param {ReturnType<typeof decisionCard>} card
 */
export function withSnapshot(sealbook, { record, shown: { snapshot } }, { element, report }) {
  const named = record?.snapshot?.sha256;
  const place = h("div", { class: "stack" });
  if (snapshot && typeof named === "string") {
    report
      .then((found) => found && snapshotCard(sealbook, snapshot, named, found))
      .catch((error) => notice("warn", messageOf(error)))
      .then((card) => fill(place, card));
  }
  return [element, place];
}

const parts = {
  snapshot: "the snapshot that this record names",
  mandate: "the mandate that this record names",
  body: "a file that this record names",
  call: "the id of the model call in this record",
};

/**
 * @param {Sealbook} sealbook
 * @param {Found} found
 * @param {string} what was given
 * @param {Choices} choices
 */
export function checkFound(sealbook, { folder, seq, decision, part }, what, { rpc }) {
  const card = decisionCard(decision, (_, watch) =>
    sealbook.verify(folder.page(seq), { ...watch, rpc: rpc.chosen, shown: decision.shown }),
  );
  return [
    part !== "record" && h("p", { id: "found" }, `${what} leads to ${parts[part]}. The verdict is the record’s.`),
    withSnapshot(sealbook, decision, card),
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
  if (found) return checkFound(sealbook, found, "That hash", choices);
  const bytes = await findSnapshot(site, digits);
  if (bytes)
    return [
      note("The site has a snapshot of that name, but lists no record that names it."),
      await snapshotCard(sealbook, bytes, digits, null),
    ];
  return notice(
    "warn",
    `${siteName(site)} has no record or file with that hash. It may be another site’s, or newer than this copy.`,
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
 * @returns {Promise<{ content: import("../lib/dom.js").Child, wholePage?: boolean }>}
 */
export async function checkDesk(folder, seq, choices) {
  const summary = await folder.summary();
  if (!summary) throw new Error(`${siteName(folder.site)} gave no files for the agent ${folder.desk}.`);
  if (!seq) {
    const { agentView } = await import("../agent/view.js");
    return { content: [provenance(folder), await agentView(folder, summary, choices.rpc)], wholePage: true };
  }
  if (seq > summary.records) {
    throw new Error(
      `That site has ${plural(summary.records, "record")} of this agent. Record ${seq} may not be published yet.`,
    );
  }
  const [sealbook, decision] = await Promise.all([verifier(), readDecision(folder, seq)]);
  return {
    content: [provenance(folder), checkFound(sealbook, { folder, seq, decision, part: "record" }, "", choices)],
  };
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
    return h("li", null, h("a", { href: folder.link() }, name), " ", h("code", { class: "muted" }, folder.desk));
  });
  return h(
    "section",
    { id: "desks", class: "card stack" },
    h("h2", null, `The agents of ${siteName(site)}`),
    h("ul", { class: "bullets" }, await Promise.all(items)),
  );
}
