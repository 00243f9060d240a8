// The terminal commands that check a decision without this page. They hold no comments, which an interactive zsh
// would try to run.

import { trustedKeys } from "../check/keys.js";
import { verifier } from "../check/verifier.js";
import { asObject, asSHA256 } from "../lib/data.js";
import { h } from "../lib/dom.js";
import { fileOf } from "../lib/folder.js";
import { paths, perFile } from "../lib/formats.js";
import { copyButton, note, verbatim } from "../lib/parts.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Subject } from "./tools.js" */

/**
 * One word for a POSIX shell. An RPC's address comes from the publisher, and will be pasted into a terminal.
 * @param {string | URL} word
 */
const quoted = (word) =>
  `'${String(word).replace(/[^ -~]|['\\]/gu, (c) => (c === "'" ? "%27" : encodeURIComponent(c)))}'`;

/**
 * The record whose fingerprint should be on the chain, and the transaction that should carry it.
 * @param {Subject} subject
 * @returns {Promise<{ last: number, txHash?: string }>}
 */
async function wayToSeal({ folder, seq, report }) {
  const found = report();
  if (!found) return { last: seq };
  if (found.seal) return { last: found.walk.at(-1)?.seq ?? seq, txHash: found.seal.txHash };
  // No seal was confirmed, which is when a reader most wants to look for themselves at the one that is offered.
  const proof = asObject(await (await verifier()).proof(folder.page(seq)).catch(() => null));
  return { last: seq + (proof?.records.length ?? 1) - 1, txHash: proof?.seal?.txHash ?? found.txHash ?? undefined };
}

/**
 * The whole address of the RPC that a check would use. A report cuts short any that has a path, which may hold a key.
 * @param {Subject} subject
 */
function rpcAddress({ folder, rpc, siteRpc, report }) {
  const builtIn = report()?.rpcs.find(({ chosenBy }) => chosenBy === "built-in")?.url;
  return [...rpc.chosen, builtIn, ...folder.offeredRpc, siteRpc].find(
    (url) => typeof url === "string" && /^https?:\/\//.test(url),
  );
}

/**
 * @param {Child} explanation
 * @param {string} what
 * @param {string} text
 */
const command = (explanation, what, text) =>
  h(
    "div",
    { class: "stack tight" },
    note(explanation),
    verbatim(`The command for ${what}`, text),
    copyButton(text, `the command for ${what}`),
  );

/** @param {Subject} subject */
export async function commandsPart(subject) {
  const { folder, seq, record, shown, rpc, report } = subject;
  const { last, txHash } = await wayToSeal(subject);
  const files = Array.from({ length: fileOf(last) - fileOf(seq) + 1 }, (_, i) =>
    quoted(folder.url(paths.records(fileOf(seq) + i))),
  );
  const first = seq - fileOf(seq) * perFile;
  const address = rpcAddress(subject);
  const named = [
    ...(asSHA256(record?.snapshot?.sha256) ? [paths.snapshot(record.snapshot.sha256)] : []),
    ...Object.keys(shown.bodies ?? {}).map((sha256) => `bodies/${sha256}`),
  ];
  const flags = [
    ...rpc.chosen.map((url) => `--rpc ${quoted(url)}`),
    ...trustedKeys().map((key) => `--trust-key ${quoted(key)}`),
  ];
  return [
    command(
      "This page came from the publisher too. To rely on it no further, run the check on your own machine:",
      "Sealbook",
      ["sealbook verify", quoted(folder.page(seq)), ...flags].join(" "),
    ),
    command(
      [
        "Or use no Sealbook code at all, but curl, jq and Foundry’s cast. ",
        last > seq
          ? "This prints each record’s prevHash and fingerprint, up to the sealed one. Each fingerprint must be the prevHash on the next line."
          : "This prints the record’s prevHash, and then its fingerprint.",
        !report() && " Press Check it to have the way to the seal filled in.",
      ],
      "the fingerprints",
      [
        `curl -s ${files.join(" ")} | sed -n '${first},${first + last - seq}p' |`,
        "  while IFS= read -r record; do",
        `    echo "$(printf %s "$record" | jq -r .prevHash) $(cast keccak "$record")"`,
        "  done",
      ].join("\n"),
    ),
    txHash &&
      command(
        [
          "A log from ",
          h("code", null, folder.desk),
          " must have the last fingerprint as its last topic.",
          !address && " First set ETH_RPC_URL to an RPC of this chain.",
        ],
        "the seal",
        `cast receipt ${quoted(txHash)}${address ? ` --rpc-url ${quoted(address)}` : ""}`,
      ),
    named.length > 0 &&
      command(
        "The SHA-256 of each file that the record names must be the hash in its address.",
        "the files",
        named.map((path) => `curl -s ${quoted(folder.url(path))} | shasum -a 256`).join("\n"),
      ),
  ];
}
