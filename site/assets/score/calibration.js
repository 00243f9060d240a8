// How often the price rose, against how likely the forecaster said that was.

import { h, svg } from "../lib/dom.js";
import { percent, plural } from "../lib/format.js";
import { fold, note, table } from "../lib/parts.js";

/** @import { Forecast } from "../../verifier/sealbook.js" */

const groups = 5;
const [width, height, left, bottom, margin] = [320, 250, 44, 42, 14];
const x = (/** @type {number} */ bps) => left + ((width - left - margin) * bps) / 10_000;
const y = (/** @type {number} */ bps) => height - bottom - ((height - bottom - margin) * bps) / 10_000;

/**
 * The scored forecasts whose probability is shown, in groups of like probability.
 * @param {Forecast[]} forecasts
 */
function grouped(forecasts) {
  const sums = Array.from({ length: groups }, () => ({ n: 0, said: 0, rose: 0 }));
  for (const { status, upBps, rose } of forecasts) {
    if (upBps === null || status === "void" || status === "open") continue;
    const sum = sums[Math.min(Math.floor((upBps * groups) / 10_000), groups - 1)];
    sum.n++;
    sum.said += upBps;
    sum.rose += rose ? 10_000 : 0;
  }
  return sums
    .filter(({ n }) => n > 0)
    .map(({ n, said, rose }) => ({ n, said: Math.round(said / n), rose: Math.round(rose / n) }));
}

/**
 * @param {Forecast[]} forecasts
 * @param {number} hidden
 */
export function calibration(forecasts, hidden) {
  const points = grouped(forecasts);
  if (points.length === 0) return null;
  const most = Math.max(...points.map(({ n }) => n));
  const chart = svg(
    "svg",
    {
      class: "calibration",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "A chart of the table below",
    },
    [0, 5000, 10_000].map((bps) => [
      svg("line", { x1: x(0), x2: x(10_000), y1: y(bps), y2: y(bps) }),
      svg("text", { x: left - 6, y: y(bps) + 4, "text-anchor": "end" }, percent(bps)),
      svg("text", { x: x(bps), y: y(0) + 20, "text-anchor": bps === 10_000 ? "end" : "middle" }, percent(bps)),
    ]),
    svg("line", { class: "ideal", x1: x(0), y1: y(0), x2: x(10_000), y2: y(10_000) }),
    points.map(({ n, said, rose }) => svg("circle", { cx: x(said), cy: y(rose), r: 3 + 6 * Math.sqrt(n / most) })),
    svg("text", { x: x(5000), y: height - 4, "text-anchor": "middle" }, "The chance of a rise that it gave"),
  );
  const rows = points.map(({ n, said, rose }) => [percent(said), percent(rose), n]);
  return h(
    "div",
    { class: "stack tight" },
    h("h3", null, "How often the price really rose"),
    chart,
    note(
      "Each dot is a group of forecasts, and a larger dot has more. Those of a forecaster who knows the odds lie near the dashed line.",
      hidden > 0 && ` The chart flatters, since it cannot place ${plural(hidden, "hidden forecast")}.`,
    ),
    fold("The same as a table", table("Calibration", ["Chance given", "Rose", "Forecasts"], rows)),
  );
}
