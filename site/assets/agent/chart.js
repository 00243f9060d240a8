// Value against the benchmark over time, with trades marked.

import { decisionLink } from "../lib/data.js";
import { fill, h, svg } from "../lib/dom.js";
import { change, clock, count, moment, plural, shortDay, usdg } from "../lib/format.js";
import { button, note } from "../lib/parts.js";

/** @import { Point } from "../../types.js" */
/** @typedef {Point & { time: number, value: number, benchmark: number }} Plotted */

const margin = { top: 12, right: 8, bottom: 26 };

/**
 * Round values for an axis, the first at or below `low` and the last at or above `high`.
 * @param {number} low
 * @param {number} high
 */
function ticks(low, high) {
  const rough = Math.max(high - low, Math.abs(high) / 500, 0.04) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const steps = Math.max(1, Math.ceil(high / step) - first);
  return Array.from({ length: steps + 1 }, (_, i) => (first + i) * step);
}

/**
 * @param {Plotted[]} points
 * @param {number} width
 * @param {string} unit
 */
function layout(points, width, unit) {
  const height = width < 480 ? 200 : 270;
  const values = points.flatMap((point) => [point.value, point.benchmark]).filter(Number.isFinite);
  const levels = ticks(Math.min(...values), Math.max(...values));
  const [low, high] = [levels[0], levels[levels.length - 1]];
  const [from, to] = [points[0].time, points[points.length - 1].time];
  const label = (/** @type {number} */ level) => count(level) + unit;
  const left = 12 + 7.5 * Math.max(...levels.map((level) => label(level).length));
  const bottom = height - margin.bottom;
  return {
    width,
    height,
    levels,
    label,
    from,
    to,
    left,
    bottom,
    x: (/** @type {number} */ time) => left + ((time - from) / (to - from || 1)) * (width - left - margin.right),
    y: (/** @type {number} */ value) => bottom - ((value - low) / (high - low)) * (bottom - margin.top),
  };
}

/** @typedef {ReturnType<typeof layout>} Layout */

/** @param {Layout} plot */
function axes({ width, height, levels, label, from, to, left, x, y }) {
  const hours = (to - from) / 3_600_000;
  const parts = Math.max(1, Math.min(width < 480 ? 2 : 5, hours < 48 ? 5 : Math.floor(hours / 24)));
  return [
    levels.map((level) => [
      svg("line", { class: "grid", x1: left, x2: width - margin.right, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 8, y: y(level) + 4, "text-anchor": "end" }, label(level)),
    ]),
    Array.from({ length: parts + 1 }, (_, i) => {
      const time = from + ((to - from) * i) / parts;
      const anchor = i === 0 ? "start" : i === parts ? "end" : "middle";
      return svg("text", { x: x(time), y: height - 6, "text-anchor": anchor }, (hours < 48 ? clock : shortDay)(time));
    }),
  ];
}

/**
 * A line that breaks where the desk went from paper to real money or back, since those results never join.
 * @param {Plotted[]} points
 * @param {"value" | "benchmark"} series
 * @param {Layout} plot
 */
function line(points, series, { x, y }) {
  const steps = points.map((point, i) => {
    if (!Number.isFinite(point[series])) return "";
    const joined = i > 0 && points[i - 1].paper === point.paper && Number.isFinite(points[i - 1][series]);
    return `${joined ? "L" : "M"}${x(point.time).toFixed(1)} ${y(point[series]).toFixed(1)}`;
  });
  return svg("path", { class: series, d: steps.join("") });
}

/**
 * @param {Plotted[]} points
 * @param {Layout} plot
 */
function tradeMarks(points, { x, y, width }) {
  const crowded = points.filter((point) => point.tradeSeq).length > width / 12;
  const size = crowded ? 2.5 : 4.5;
  /**
   * @param {Plotted} point
   * @param {1 | -1} side below the line and pointing up, or the reverse
   */
  const triangle = (point, side) =>
    `M${x(point.time)} ${y(point.value) + 3 * side}l${size} ${1.7 * size * side}h${-2 * size}z`;
  return points.map((point) => [
    Boolean(point.buys) && svg("path", { class: "buy", d: triangle(point, 1) }),
    Boolean(point.sells) && svg("path", { class: "sell", d: triangle(point, -1) }),
  ]);
}

/**
 * @typedef {object} View what the two lines measure
 * @property {string} name
 * @property {string} unit
 * @property {(point: Point) => number[]} figures the desk's and the benchmark's, NaN where there is none
 * @property {(figure: number) => string} write
 */

/** @type {View} */
const valueView = {
  name: "Value",
  unit: "",
  figures: (point) => [Number(point.valueUsdg), Number(point.benchmarkUsdg ?? Number.NaN)],
  write: usdg,
};

/** @type {View} */
const returnView = {
  name: "Return",
  unit: "%",
  figures: (point) => [(point.returnBps ?? Number.NaN) / 100, (point.benchmarkReturnBps ?? Number.NaN) / 100],
  write: (figure) => change(Math.round(figure * 100)),
};

/**
 * @param {Point[]} points
 * @param {View} view
 * @returns {Plotted[]}
 */
const plotted = (points, view) =>
  points
    .map((point) => {
      const [value, benchmark] = view.figures(point);
      return { ...point, time: Date.parse(point.at), value, benchmark };
    })
    .filter((point) => Number.isFinite(point.time) && Number.isFinite(point.value));

/**
 * @param {string} desk
 * @param {Plotted[]} points
 * @param {View} view
 */
function figure(desk, points, view) {
  /** @param {Plotted} point */
  const describe = (point) =>
    [
      `${moment(point.time)}: ${view.write(point.value)}${point.paper ? " on paper" : ""}`,
      Number.isFinite(point.benchmark) && `benchmark ${view.write(point.benchmark)}`,
      point.buys && plural(point.buys, "buy"),
      point.sells && plural(point.sells, "sale"),
    ]
      .filter(Boolean)
      .join(", ");

  const last = points.length - 1;
  const frame = h("div", {
    class: "chart",
    role: "slider",
    tabindex: 0,
    "aria-label": `${view.name} over time. The arrow keys move through it.`,
    "aria-valuemin": 0,
    "aria-valuemax": last,
  });
  const readout = h("p", { class: "readout" });
  const cursor = svg("g", { class: "cursor" });
  let plot = layout(points, 600, view.unit);
  let selected = last;

  /** @param {number} index */
  function select(index) {
    selected = Math.max(0, Math.min(last, index));
    const point = points[selected];
    const [cx, cy] = [plot.x(point.time), plot.y(point.value)];
    const seq = point.tradeSeq ?? point.seq;
    fill(cursor, svg("line", { x1: cx, x2: cx, y1: margin.top, y2: plot.bottom }), svg("circle", { cx, cy, r: 4 }));
    fill(readout, describe(point), ". ", h("a", { href: decisionLink(desk, seq) }, `Decision\u00a0${seq}`));
    frame.setAttribute("aria-valuenow", String(selected));
    frame.setAttribute("aria-valuetext", describe(point));
  }

  /** @param {PointerEvent} event */
  function follow(event) {
    const pointer = event.clientX - frame.getBoundingClientRect().left;
    const distances = points.map((point) => Math.abs(plot.x(point.time) - pointer));
    select(distances.indexOf(Math.min(...distances)));
  }
  frame.addEventListener("pointermove", follow);
  frame.addEventListener("pointerdown", follow);
  frame.addEventListener("keydown", (event) => {
    const by = {
      ArrowLeft: -1,
      ArrowDown: -1,
      ArrowRight: 1,
      ArrowUp: 1,
      PageDown: -24,
      PageUp: 24,
      Home: -last,
      End: last,
    }[event.key];
    if (by === undefined) return;
    event.preventDefault();
    select(selected + by);
  });

  let drawnAt = 0;
  // Drawn at its real width, so that its text is the same size on a phone.
  new ResizeObserver(() =>
    requestAnimationFrame(() => {
      if (!frame.clientWidth || frame.clientWidth === drawnAt) return;
      drawnAt = frame.clientWidth;
      plot = layout(points, drawnAt, view.unit);
      const marks = [
        axes(plot),
        line(points, "benchmark", plot),
        line(points, "value", plot),
        tradeMarks(points, plot),
      ];
      fill(frame, svg("svg", { viewBox: `0 0 ${plot.width} ${plot.height}`, "aria-hidden": "true" }, marks, cursor));
      select(selected);
    }),
  ).observe(frame);
  select(last);
  return [frame, readout];
}

/**
 * @param {string} desk
 * @param {Point[]} points
 */
export function chart(desk, points) {
  const views = [valueView, returnView].filter((view) => plotted(points, view).length > 1);
  if (views.length === 0) return note("The chart appears once two decisions have stated a value.");
  const shown = h("div", { class: "stack" });
  const switches = views.map((view) => button(view.name, () => show(view), "small"));

  /** @param {View} view */
  function show(view) {
    for (const [i, control] of switches.entries()) control.setAttribute("aria-pressed", String(views[i] === view));
    fill(shown, figure(desk, plotted(points, view), view));
  }
  show(views[0]);

  const benchmarked = points.some((point) => point.benchmarkUsdg);
  const paper = points.filter((point) => point.paper).length;
  const key = (/** @type {string} */ kind, /** @type {string} */ label) => h("li", { class: `key ${kind}` }, label);
  return [
    h(
      "div",
      { class: "chart-head" },
      h(
        "ul",
        { class: "legend" },
        key("value", paper === points.length ? "On paper" : "Agent"),
        benchmarked && key("benchmark", "Benchmark"),
        key("buy", "Buy"),
        key("sell", "Sale"),
      ),
      views.length > 1 && h("div", { class: "buttons", role: "group", "aria-label": "What the chart shows" }, switches),
    ),
    shown,
    note(
      benchmarked && "The benchmark is the same money held in equal parts of the same assets. ",
      "Deposits and withdrawals move the value, but count as neither gain nor loss. ",
      paper > 0 &&
        paper < points.length &&
        "The line breaks between paper trading and real money: their results never join.",
    ),
  ];
}
