// Return or value over time against a benchmark, with what happened marked.

import { fill, h, svg } from "../lib/dom.js";
import { change, clock, count, day, moment, plural, shortDay, usdg } from "../lib/format.js";
import { button, note } from "../lib/parts.js";

/** @import { Mark, Sample, Series } from "./series.js" */
/** @typedef {Sample & { own: number, benchmark: number }} Plotted */

const margin = { top: 16, right: 10, bottom: 30 };

/** What the lines can measure. The first opens, since deposits swamp the value. */
const views = /** @type {const} */ ([
  { name: "Return", unit: "%", write: (/** @type {number} */ figure) => change(Math.round(figure * 100)) },
  { name: "Value", unit: "", write: usdg },
]);

/** @typedef {(typeof views)[number]} View */

/**
 * Each shape is drawn around its point. No two differ by colour alone.
 * @type {Record<Mark, { name: string, noun: string, shape: string }>}
 */
const marks = {
  buy: { name: "Buy", noun: "buy", shape: "m0 3l4.5 7.5h-9z" },
  sell: { name: "Sale", noun: "sale", shape: "m0-3l4.5-7.5h-9z" },
  deposit: { name: "Deposit", noun: "deposit", shape: "m-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z" },
  withdrawal: { name: "Withdrawal", noun: "withdrawal", shape: "m-6-2.5h12v5h-12z" },
  owner: { name: "Owner’s own trade", noun: "owner’s trade", shape: "m0-6.5l6.5 6.5-6.5 6.5-6.5-6.5z" },
};
const markKinds = /** @type {Mark[]} */ (Object.keys(marks));

/** @param {number[]} figures */
const range = (figures) =>
  figures
    .filter(Number.isFinite)
    .reduce(([low, high], n) => [Math.min(low, n), Math.max(high, n)], [Infinity, -Infinity]);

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
  const height = width < 480 ? 220 : 280;
  const [least, most] = range(points.flatMap((point) => [point.own, point.benchmark]));
  const levels = ticks(least, most);
  const [low, high] = [levels[0], levels[levels.length - 1]];
  const [from, to] = range(points.map((point) => point.time));
  const label = (/** @type {number} */ level) => count(level || 0) + unit;
  const left = 14 + 7.5 * Math.max(...levels.map((level) => label(level).length));
  const bottom = height - margin.bottom;
  return {
    ...{ width, height, levels, label, from, to, left, bottom },
    x: (/** @type {number} */ time) => left + ((time - from) / (to - from || 1)) * (width - left - margin.right),
    y: (/** @type {number} */ value) => bottom - ((value - low) / (high - low)) * (bottom - margin.top),
  };
}

/** @typedef {ReturnType<typeof layout>} Layout */

/** @param {Layout} plot */
function axes({ width, height, levels, label, from, to, left, x, y }) {
  const hours = (to - from) / 3_600_000;
  /** @type {(time: number) => string} */
  const write =
    hours < 20 ? clock : hours < 48 ? (time) => `${shortDay(time)} ${clock(time)}` : hours < 24 * 300 ? shortDay : day;
  // Labels stand at least one of their smallest unit apart, so that no two read the same.
  const units = Math.floor(hours < 48 ? hours * 60 : hours / 24);
  const parts = Math.min(width < 480 ? 2 : 4, units);
  return [
    levels.map((level) => [
      svg("line", { class: "grid", x1: left, x2: width - margin.right, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 10, y: y(level) + 4, "text-anchor": "end" }, label(level)),
    ]),
    Array.from({ length: parts + 1 }, (_, i) => {
      const time = from + ((to - from) * i) / (parts || 1);
      const anchor = i === 0 ? "start" : i === parts ? "end" : "middle";
      return svg("text", { class: "time", x: x(time), y: height - 4, "text-anchor": anchor }, write(time));
    }),
  ];
}

/**
 * A line that breaks where the desk went from paper to real money or back, since those results never join.
 * @param {string} kind
 * @param {Plotted[]} points
 * @param {"own" | "benchmark"} figure
 * @param {Layout} plot
 */
function line(kind, points, figure, { x, y }) {
  const steps = points
    .filter((point) => Number.isFinite(point[figure]))
    .map(
      (point, i, all) =>
        `${i > 0 && all[i - 1].paper === point.paper ? "L" : "M"}${x(point.time).toFixed(1)} ${y(point[figure]).toFixed(1)}`,
    );
  return steps.length > 0 && svg("path", { class: kind, d: steps.join("") });
}

/**
 * One path for each kind of mark, with those that fall on the same spot drawn once.
 * @param {Plotted[]} points
 * @param {Layout} plot
 */
const markPaths = (points, { x, y }) =>
  markKinds.map((kind) => {
    const spots = points
      .filter((point) => point.marks[kind])
      .map((point) => `M${Math.round(x(point.time))} ${Math.round(y(point.own))}`);
    return (
      spots.length > 0 &&
      svg("path", { class: `mark ${kind}`, d: [...new Set(spots)].map((spot) => spot + marks[kind].shape).join("") })
    );
  });

/**
 * @param {Sample[]} samples
 * @param {View} view
 * @returns {Plotted[]}
 */
const plotted = (samples, view) =>
  samples
    .map((sample) => ({ ...sample, ...sample[view.name] }))
    .filter((point) => Number.isFinite(point.time) && Number.isFinite(point.own));

/**
 * @param {Series} series
 * @param {View} view
 */
function figure(series, view) {
  const [points, claim] = [plotted(series.samples, view), plotted(series.claim ?? [], view)];
  const everything = [...points, ...claim.map((point) => ({ ...point, benchmark: Number.NaN }))];
  /** @param {Plotted} point */
  const describe = (point) =>
    [
      `${moment(point.time)}: ${view.write(point.own)}${point.paper ? " on paper" : ""}`,
      Number.isFinite(point.benchmark) && `${series.benchmark} ${view.write(point.benchmark)}`,
      ...markKinds.map((kind) => point.marks[kind] && plural(point.marks[kind], marks[kind].noun)),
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
  let plot = layout(everything, 600, view.unit);
  let selected = last;

  /** @param {number} index */
  function select(index) {
    selected = Math.max(0, Math.min(last, index));
    const point = points[selected];
    const [cx, cy] = [plot.x(point.time), plot.y(point.own)];
    fill(cursor, svg("line", { x1: cx, x2: cx, y1: margin.top, y2: plot.bottom }), svg("circle", { cx, cy, r: 4 }));
    fill(readout, describe(point), ". ", point.link?.());
    frame.setAttribute("aria-valuenow", String(selected));
    frame.setAttribute("aria-valuetext", describe(point));
  }

  /** @param {PointerEvent} event */
  function follow(event) {
    const pointer = event.clientX - frame.getBoundingClientRect().left;
    const distances = points.map((point) => Math.abs(plot.x(point.time) - pointer));
    select(distances.lastIndexOf(range(distances)[0]));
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
      plot = layout(everything, drawnAt, view.unit);
      const lines = [
        line("benchmark", points, "benchmark", plot),
        line("claim", claim, "own", plot),
        line("own", points, "own", plot),
      ];
      const box = { viewBox: `0 0 ${plot.width} ${plot.height}`, "aria-hidden": "true" };
      fill(frame, svg("svg", box, axes(plot), lines, markPaths(points, plot), cursor));
      select(selected);
    }),
  ).observe(frame);
  select(last);
  return [frame, legend(series, points, claim.length > 0), readout];
}

/**
 * @param {Series} series
 * @param {Plotted[]} points
 * @param {boolean} claimed
 */
function legend(series, points, claimed) {
  /** @type {(kind: string, d: string, label: string) => HTMLElement} */
  const key = (kind, d, label) =>
    h(
      "li",
      null,
      svg("svg", { viewBox: "-10 -8 20 16", "aria-hidden": "true" }, svg("path", { class: kind, d })),
      label,
    );
  const stroke = "M-10 0h20";
  const centre = { buy: -7, sell: 7, deposit: 0, withdrawal: 0, owner: 0 };
  return h(
    "ul",
    { class: "legend" },
    key("own", stroke, series.name),
    claimed && key("claim", stroke, "The operator’s claim"),
    points.some((point) => Number.isFinite(point.benchmark)) && key("benchmark", stroke, series.benchmark),
    markKinds
      .filter((kind) => points.some((point) => point.marks[kind]))
      .map((kind) => key(`mark ${kind}`, `M0 ${centre[kind]}${marks[kind].shape}`, marks[kind].name)),
  );
}

/** The reader's choice, which outlives a redrawing. */
let chosen = "";

/** @param {Series} series */
export function chart(series) {
  const offered = views.filter((view) => plotted(series.samples, view).length > 1);
  if (offered.length === 0) return note("The chart appears once there are two values.");
  const shown = h("div", { class: "stack tight" });
  const switches = offered.map((view) => button(view.name, () => choose(view), "small"));

  /** @param {View} view */
  function choose(view) {
    chosen = view.name;
    show(view);
  }

  /** @param {View} view */
  function show(view) {
    for (const [i, control] of switches.entries()) control.setAttribute("aria-pressed", String(offered[i] === view));
    fill(shown, figure(series, view));
  }
  show(offered.find((view) => view.name === chosen) ?? offered[0]);
  return [
    h(
      "div",
      { class: "chart-head" },
      h("h3", null, "Over time"),
      h("div", { class: "buttons", role: "group", "aria-label": "What the chart shows" }, switches),
    ),
    shown,
    note(series.explanation),
  ];
}
