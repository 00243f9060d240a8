// What a desk holds, each weight drawn against its target.

import { h, svg } from "./dom.js";
import { money, percent, quantity } from "./format.js";
import { table } from "./parts.js";

/** @import { Statement } from "../../verifier/sealbook.js" */
/** @import { Valuation } from "../../types.js" */

/**
 * @param {number} weight
 * @param {number | null} target
 * @param {number} full the weight that fills the bar
 */
function bar(weight, target, full) {
  const at = (/** @type {number} */ bps) => `${Math.min(100, Math.max(0, (100 * bps) / full || 0))}%`;
  return svg(
    "svg",
    { class: "weight", "aria-hidden": "true" },
    svg("rect", { class: "track", y: 3, width: "100%", height: 6, rx: 3 }),
    svg("rect", { class: "held", y: 3, width: at(weight), height: 6, rx: 3 }),
    target !== null && svg("rect", { class: "aim", x: at(target), width: 2, height: 12 }),
  );
}

/**
 * What the chain says that a Desk holds. The chain knows no targets.
 * @param {Statement["holdings"]} holdings
 */
export function holdingsTable(holdings) {
  const full = 1.08 * Math.max(...holdings.map((holding) => holding.weightBps));
  return table(
    "Holdings, with each one's weight",
    ["Asset", "Amount", "USDG", "Weight"],
    holdings.map(({ kind, symbol, amount, valueUsdg, weightBps }) => [
      [{ cash: "Cash", vault: "Savings vault", token: symbol }[kind], bar(weightBps, null, full)],
      kind === "token" && quantity(amount),
      money(valueUsdg),
      percent(weightBps),
    ]),
  );
}

/** @param {Valuation} valuation */
export function weightsTable({ holdings, totalUsdg, cashUsdg, vaultUsdg }) {
  const share = (/** @type {string} */ value) => Math.round((10_000 * Number(value)) / Number(totalUsdg)) || 0;
  const targeted = holdings.reduce((sum, holding) => sum + holding.targetBps, 0);
  const inVault = Number(vaultUsdg) > 0;
  const cash = Number(cashUsdg) + Number(vaultUsdg);
  const rows = [
    ...holdings,
    {
      symbol: inVault ? "Cash and vault" : "Cash",
      valueUsdg: cash,
      weightBps: share(String(cash)),
      targetBps: 10_000 - targeted,
    },
  ];
  const full = 1.08 * Math.max(...rows.flatMap((row) => [row.weightBps, row.targetBps]));
  return [
    table(
      "Holdings, with each one's weight and target",
      ["Asset", "USDG", "Weight", "Target"],
      rows.map((row) => [
        [row.symbol, bar(row.weightBps, row.targetBps, full)],
        money(row.valueUsdg),
        percent(row.weightBps),
        percent(row.targetBps),
      ]),
    ),
    h(
      "p",
      { class: "note" },
      "A weight is an asset’s share of the whole; the upright mark is its target.",
      inVault && ` ${money(vaultUsdg)} USDG of the cash is in a savings vault.`,
    ),
  ];
}
