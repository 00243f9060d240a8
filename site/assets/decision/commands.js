// The terminal commands that check a decision without this page.

import { decisionTarget } from "../check/verifier.js";
import { absolute, fileOf, perFile, snapshotPath } from "../lib/data.js";

/** @import { Report } from "../../verifier/sealbook.js" */

/**
 * One word for a POSIX shell. An RPC's address comes from the publisher, and will be pasted into a terminal.
 * @param {string | URL} word
 */
const quoted = (word) =>
  `'${String(word).replace(/[^ -~]|['\\]/gu, (c) => (c === "'" ? "%27" : encodeURIComponent(c)))}'`;

/**
 * @param {string} desk
 * @param {number} seq
 * @param {string[]} rpcs the reader's own
 */
export function withSealbook(desk, seq, rpcs) {
  const flags = rpcs.map((rpc) => ` --rpc ${quoted(rpc)}`).join("");
  return `sealbook verify ${quoted(decisionTarget(desk, seq))}${flags}`;
}

/**
 * The same links and seal, with curl, jq and Foundry's cast.
 * @param {object} decision
 * @param {string} decision.desk
 * @param {number} decision.seq
 * @param {unknown} decision.snapshot its name in the record
 * @param {Report | null} report
 * @param {string[]} rpcs the reader's own
 */
export function withoutSealbook({ desk, seq, snapshot }, report, rpcs) {
  const last = Number(report?.walk.at(-1)?.seq ?? seq);
  const files = Array.from({ length: fileOf(last) - fileOf(seq) + 1 }, (_, i) =>
    quoted(absolute(`data/${desk}/records/${fileOf(seq) + i}.jsonl`)),
  );
  const first = seq - fileOf(seq) * perFile;
  const path = snapshotPath(desk, snapshot);
  // A report cuts short an RPC's address that may hold a secret.
  const known = rpcs[0] ?? report?.rpcs.find(({ url }) => !url.includes("…"))?.url;
  const rpc = known ? quoted(known) : '"$RPC"';
  const lines = [
    last > seq
      ? "# The fingerprints from this record to the sealed one. Each must be the prevHash on the next line."
      : "# The prevHash of the record, and then its fingerprint.",
    `curl -s ${files.join(" ")} | sed -n '${first},${first + last - seq}p' |`,
    "  while IFS= read -r record; do",
    `    echo "$(printf %s "$record" | jq -r .prevHash) $(cast keccak "$record")"`,
    "  done",
    ...(report?.seal
      ? [
          `# A log from ${desk} must have the last fingerprint as its last topic.`,
          `cast receipt ${quoted(report.seal.txHash)} --rpc-url ${rpc}`,
        ]
      : []),
    ...(path
      ? [
          "# The SHA-256 of the snapshot must be its name.",
          `curl -s ${quoted(absolute(`data/${path}`))} | shasum -a 256`,
        ]
      : []),
  ];
  return lines.join("\n");
}
