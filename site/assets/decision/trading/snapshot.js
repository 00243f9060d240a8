// The snapshot: the one file that a record says its advisor was given.

import { asObject, asText } from "../../lib/data.js";
import { h } from "../../lib/dom.js";
import { change, money } from "../../lib/format.js";
import { fold, guarded, hexLine, note, table, verbatim } from "../../lib/parts.js";

/** @import { Unchecked } from "../../../types.js" */

/** @param {unknown} percentage */
const moved = (percentage) => change(typeof percentage === "number" ? Math.round(percentage * 100) : null);

/** @param {Unchecked[]} assets */
const prices = (assets) =>
  table(
    "Prices in the snapshot, and how they had moved",
    ["Asset", "Price", "1 hour", "1 day", "3 days"],
    assets.map(({ sym, priceUsd, changePct }) => [
      sym,
      money(priceUsd),
      moved(changePct?.h1),
      moved(changePct?.d1),
      moved(changePct?.d3),
    ]),
  );

/**
 * @param {string} sha256 its name in the record
 * @param {Uint8Array | undefined} bytes
 */
export function snapshotPart(sha256, bytes) {
  const assets = asObject(bytes ?? null)?.assets;
  return [
    Array.isArray(assets) && guarded(() => [h("h3", null, "Prices, and how they had moved"), prices(assets)]),
    bytes
      ? fold("The snapshot: what the record says the advisor was given", () => [
          note("The record names this file by its SHA-256, a fingerprint of its exact bytes."),
          hexLine(sha256, "the snapshot’s hash"),
          verbatim("The snapshot", asText(bytes)),
        ])
      : note("The record names a snapshot that is not here: ", h("code", null, sha256)),
  ];
}
