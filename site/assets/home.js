// The home page: every agent that this site publishes.

import { rememberedDesks } from "./check/memory.js";
import { readDesks } from "./lib/data.js";
import { activity, advisorTag, attributed, claimedFigures, deskName, statesResults } from "./lib/desk.js";
import { fill, h } from "./lib/dom.js";
import { Folder } from "./lib/folder.js";
import { day, fromNow, plural, short } from "./lib/format.js";
import { keepFresh } from "./lib/fresh.js";
import { start } from "./lib/page.js";
import { guarded, messageOf, modeTag, note, notice } from "./lib/parts.js";
import { modeOf, sealMeaning } from "./lib/words.js";

/** @import { Summary } from "../types.js" */

/**
 * @param {string} desk
 * @param {Summary | Error | null} summary
 */
function card(desk, summary) {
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
      attributed("The operator says", doing.stateTag, doing.mode && modeTag(doing.mode), advisorTag(summary)),
      note(
        plural(summary.records, statesResults(summary) ? "decision" : "record"),
        summary.firstAt && ` since ${day(summary.firstAt)}`,
        summary.lastAt && `, the latest ${fromNow(summary.lastAt)}`,
      ),
    ),
    guarded(() => claimedFigures(summary)),
  );
}

/**
 * Real money first, then paper, then agents that state no result; and then by name. Never by return, which would put the luckiest on top.
 * @param {string[]} desks
 */
async function cards(desks) {
  const listed = await Promise.all(
    desks.map(async (desk) => {
      const summary = await new Folder(desk).summary().catch((error) => new Error(messageOf(error)));
      const known = summary instanceof Error ? null : summary;
      const group = !known ? 3 : !statesResults(known) ? 2 : modeOf(known.mode).pretend ? 1 : 0;
      const rank = group + deskName(known?.name, desk);
      return { rank, element: card(desk, summary) };
    }),
  );
  return listed.sort((a, b) => a.rank.localeCompare(b.rank)).map((item) => item.element);
}

const steps = [
  [
    "It keeps a record",
    "Each decision is written down: what the agent saw, what it was advised, and what its limits allowed.",
  ],
  ["It seals the record", `${sealMeaning} Each record holds the fingerprint of the one before.`],
  [
    "You check it",
    "Press Check it on a decision, or Check the return on an agent. Your own browser asks the blockchain.",
  ],
];

/** @param {string[]} desks */
async function list(desks) {
  if (desks.length === 0) {
    return h(
      "p",
      { class: "card" },
      "No agent is published here yet. One appears as soon as it has made its first record.",
    );
  }
  return [
    h("ul", { class: "agents" }, await cards(desks)),
    note(
      "Everything in this list is the operator’s word. Open an agent to check it. The benchmark holds the same assets in equal parts. ",
      "The operator, who runs these agents, also chooses which of them to publish.",
    ),
  ];
}

start(async () => {
  const desks = await readDesks();
  const agents = h("div", { id: "agents", class: "stack" }, await list(desks));
  async function refresh() {
    const newer = h("div", null, await list(await readDesks()));
    if (newer.textContent !== agents.textContent) fill(agents, [...newer.childNodes]);
  }
  // A refresh costs two requests a desk.
  keepFresh(refresh, Math.max(15, 3 * desks.length));
  const gone = rememberedDesks().filter((desk) => !desks.includes(desk));
  return [
    h(
      "header",
      { class: "hero" },
      h("h1", null, "Agents that show their work"),
      h(
        "p",
        { class: "lead" },
        "See what each one did and why. Then check the record, and the return, against a public blockchain.",
      ),
    ),
    gone.map((desk) =>
      notice(
        "warn",
        "You verified a record of ",
        h("a", { href: new Folder(desk).link() }, `agent ${short(desk)}`),
        " here. This copy of the site does not list it.",
      ),
    ),
    h("section", null, h("h2", { class: "unseen" }, "Agents"), agents),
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
