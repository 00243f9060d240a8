// The home page: every agent that this site publishes.

import { rememberedDesks } from "./check/memory.js";
import { agentLink, readDesks, readSummary } from "./lib/data.js";
import { deskFigures, deskName, deskTags } from "./lib/desk.js";
import { h } from "./lib/dom.js";
import { day, fromNow, plural, short } from "./lib/format.js";
import { start } from "./lib/page.js";
import { guarded, messageOf, note, notice } from "./lib/parts.js";
import { modeOf, sealMeaning } from "./lib/words.js";

/** @import { Summary } from "../types.js" */

/**
 * @param {string} desk
 * @param {Summary | Error | null} summary
 */
function card(desk, summary) {
  const heading = (/** @type {unknown} */ name) =>
    h("h3", null, h("a", { href: agentLink(desk) }, deskName(name, desk)));
  if (!summary || summary instanceof Error) {
    return h(
      "li",
      { class: "card agent-card" },
      heading(null),
      note(summary?.message ?? "Its files are not on this site yet."),
    );
  }
  return h(
    "li",
    { class: "card agent-card" },
    h(
      "div",
      { class: "stack tight" },
      heading(summary.name),
      deskTags(summary),
      note(
        plural(summary.records, "decision"),
        summary.firstAt && ` since ${day(summary.firstAt)}`,
        summary.lastAt && `, the latest ${fromNow(summary.lastAt)}`,
      ),
    ),
    guarded(() => deskFigures(summary, summary.valued)),
  );
}

/**
 * Real money first, and then by name. Never by return, which would put the luckiest on top.
 * @param {string[]} desks
 */
async function cards(desks) {
  const listed = await Promise.all(
    desks.map(async (desk) => {
      const summary = await readSummary(desk).catch((error) => new Error(messageOf(error)));
      const rank =
        summary instanceof Error || !summary ? "2" : `${modeOf(summary.mode).pretend ? 1 : 0}${summary.name}`;
      return { rank, element: card(desk, summary) };
    }),
  );
  return listed.sort((a, b) => a.rank.localeCompare(b.rank)).map((item) => item.element);
}

const steps = [
  [
    "It writes everything down",
    "Each decision is a record: what the agent saw, what it was advised, and what its limits allowed.",
  ],
  ["It seals the record", `${sealMeaning} Each record holds the fingerprint of the one before.`],
  ["You check it", "Open any decision and press Check it. Your own browser compares the record with the blockchain."],
];

start(async () => {
  const desks = await readDesks();
  const gone = rememberedDesks().filter((desk) => !desks.includes(desk));
  return [
    h(
      "header",
      { class: "hero" },
      h("h1", null, "Trading agents that show their work"),
      h(
        "p",
        { class: "lead" },
        "See what each one did and why. Then check for yourself that nobody has changed the story since.",
      ),
    ),
    gone.map((desk) =>
      notice(
        "warn",
        "You verified a record of ",
        h("a", { href: agentLink(desk) }, `agent ${short(desk)}`),
        " here. This site no longer lists it.",
      ),
    ),
    h(
      "section",
      null,
      h("h2", { class: "unseen" }, "Agents"),
      desks.length > 0
        ? [
            h("ul", { class: "agents" }, await cards(desks)),
            note(
              "Value and return are the operator’s figures, not yet checked by you. The benchmark holds the same assets in equal parts. ",
              "The operator, who runs these agents, also chooses which of them to publish.",
            ),
          ]
        : h(
            "p",
            { class: "card" },
            "No agent is published here yet. One appears as soon as it has made its first decision.",
          ),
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
