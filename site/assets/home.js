// The home page: every agent that this site publishes.

import { desksKeptHere } from "./check/kept.js";
import { Memory } from "./check/memory.js";
import { readDesks } from "./lib/data.js";
import { activity, advisorTag, attributed, claimedFigures, deskName, statesResults, stateTag } from "./lib/desk.js";
import { h } from "./lib/dom.js";
import { Folder } from "./lib/folder.js";
import { day, fromNow, plural, short } from "./lib/format.js";
import { keepFresh, keepTime } from "./lib/fresh.js";
import { speakOfMoney, start } from "./lib/page.js";
import { guarded, messageOf, modeTag, note, notice, tag } from "./lib/parts.js";
import { Store } from "./lib/state.js";
import { modeOf, sealMeaning } from "./lib/words.js";

/** @import { Summary } from "../types.js" */
/** @import { Finding } from "./check/compare.js" */

/** @typedef {{ desk: string, summary: Summary | Error | null }} Listed */

/**
 * @param {Listed} listed
 * @param {Element} warning the memory's
 */
function card({ desk, summary }, warning) {
  // With the address, since any number of agents may have the same name.
  const heading = (/** @type {unknown} */ name) =>
    h(
      "h3",
      null,
      h("a", { href: new Folder(desk).link() }, deskName(name, desk)),
      name === deskName(name, desk) && [" ", h("code", { class: "muted" }, short(desk))],
    );
  if (!summary || summary instanceof Error) {
    return h(
      "li",
      { class: "card agent-card" },
      heading(null),
      note(summary?.message ?? "Its files are not on this site yet."),
      warning,
    );
  }
  const doing = activity(summary);
  return h(
    "li",
    { class: "card agent-card" },
    h(
      "div",
      { class: "stack tight" },
      heading(summary.name),
      attributed(
        "The operator says",
        stateTag(summary.state) ?? (summary.stopped && tag("Stopped", "warn")),
        doing.mode && modeTag(doing.mode),
        advisorTag(summary),
      ),
      note(
        plural(summary.records, statesResults(summary) ? "decision" : "record"),
        summary.firstAt && ` since ${day(summary.firstAt)}`,
        summary.lastAt && `, the latest ${fromNow(summary.lastAt)}`,
      ),
    ),
    guarded(() => claimedFigures(summary)),
    warning,
  );
}

/**
 * Real money first, then paper, then agents that state no result; and then by name. Never by return, which would put the luckiest on top.
 * @param {Listed} listed
 */
function rank({ desk, summary }) {
  const known = summary instanceof Error ? null : summary;
  const group = !known ? 3 : !statesResults(known) ? 2 : modeOf(known.mode).pretend ? 1 : 0;
  return group + deskName(known?.name, desk);
}

/** @param {Listed} listed */
const statesValue = ({ summary }) => summary && !(summary instanceof Error) && statesResults(summary);

/** @type {Map<string, { memory: Memory, warning: Element }>} */
const memories = new Map();

/** @param {string} desk */
function memoryOf(desk) {
  const known = memories.get(desk);
  if (known) return known;
  const memory = new Memory(new Store({ remembered: /** @type {Finding | null} */ (null) }), new Folder(desk));
  const made = { memory, warning: memory.warning() };
  memories.set(desk, made);
  return made;
}

/**
 * Reads each agent's summary, and holds it against the reader's memory. One that cannot be read stays as it was.
 * @param {Listed[]} before
 * @returns {Promise<Listed[]>}
 */
async function readAgents(before) {
  const reading = (await readDesks()).map(async (desk) => {
    const summary = await new Folder(desk).summary().catch((error) => new Error(messageOf(error)));
    if (!(summary instanceof Error)) memoryOf(desk).memory.consult(summary);
    const failed = summary instanceof Error || summary?.bare;
    return (failed && before.find((listed) => listed.desk === desk)) || { desk, summary };
  });
  return (await Promise.all(reading)).sort((a, b) => rank(a).localeCompare(rank(b)));
}

/** @param {{ agents: Listed[] }} state */
const unlisted = ({ agents }) =>
  desksKeptHere()
    .filter((desk) => !agents.some((listed) => listed.desk === desk))
    .map((desk) =>
      notice(
        "warn",
        "You verified a record of ",
        h("a", { href: new Folder(desk).link() }, `agent ${short(desk)}`),
        " here. This copy of the site does not list it.",
      ),
    );

const steps = [
  ["It keeps a record", "Each decision or model call is written down: what the agent saw, and what it was answered."],
  ["It seals the record", `${sealMeaning} Each record holds the fingerprint of the one before.`],
  [
    "You check it",
    "Open an agent or one of its records, and press the Check button. Your own browser asks the blockchain.",
  ],
];

/** @param {{ agents: Listed[] }} state */
function list({ agents }) {
  if (agents.length === 0) {
    return h(
      "p",
      { class: "card" },
      "No agent is published here yet. One appears as soon as it has made its first record.",
    );
  }
  return [
    h(
      "ul",
      { class: "agents" },
      agents.map((listed) => card(listed, memoryOf(listed.desk).warning)),
    ),
    note(
      "Everything in this list is the operator’s word. Open an agent to check it. ",
      agents.some(statesValue) && "The benchmark holds the same assets in equal parts. ",
      "The operator, who runs these agents, also chooses which of them to publish.",
    ),
  ];
}

start(async () => {
  const store = new Store({ agents: await readAgents([]), minute: 0 });
  async function refresh() {
    const agents = await readAgents(store.state.agents);
    if (JSON.stringify(agents) !== JSON.stringify(store.state.agents)) store.set({ agents });
  }
  // A refresh costs two requests a desk.
  keepFresh(refresh, Math.max(15, 3 * store.state.agents.length));
  keepTime(store);
  store.watch(["agents"], ({ agents }) => speakOfMoney(agents.some(statesValue)));
  return [
    h(
      "header",
      { class: "hero" },
      h("h1", null, "Agents that show their work"),
      h("p", { class: "lead" }, "See what each one did and why. Then check it against a public blockchain."),
    ),
    store.draw(h("div", { class: "stack" }), ["agents"], unlisted),
    h(
      "section",
      null,
      h("h2", { class: "unseen" }, "Agents"),
      store.draw(h("div", { id: "agents", class: "stack" }), ["agents", "minute"], list),
    ),
    h(
      "section",
      null,
      h("h2", null, "How it works"),
      h(
        "ol",
        { class: "explainer" },
        steps.map(([title, text]) => h("li", null, h("h3", null, title), h("p", null, text))),
      ),
    ),
  ];
});
