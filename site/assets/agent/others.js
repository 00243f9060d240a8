// The other Desks that were made by someone who has signed for this one, so that hiding a loser leaves a trace.

import { rpcsPart } from "../check/report.js";
import { Run } from "../check/run.js";
import { h } from "../lib/dom.js";
import { Folder } from "../lib/folder.js";
import { short } from "../lib/format.js";
import { button, fold, note } from "../lib/parts.js";
import { statementCard } from "./card.js";
import { offeredRpcs } from "./facts.js";

/** @import { OtherDesks } from "../../verifier/sealbook.js" */
/** @import { AgentPage } from "./facts.js" */

/**
 * @param {AgentPage} page
 * @param {OtherDesks} found
 * @param {string} desk
 */
function otherDesk({ store, rpc }, { chainId }, desk) {
  const folder = new Folder(desk, store.state.folder.site);
  async function statement() {
    const published = await folder.head().catch(() => null);
    return [
      note(published ? h("a", { href: folder.link() }, "Open its page") : "This site does not show its records."),
      statementCard(desk, { chainId: chainId ?? undefined, offeredRpc: offeredRpcs(store.state) }, rpc),
    ];
  }
  return h(
    "li",
    { "data-desk": desk },
    fold(["The statement of Desk ", h("code", { title: desk }, short(desk))], statement),
  );
}

/** @param {AgentPage} page */
export function othersPart(page) {
  const { folder } = page.store.state;
  const run = new Run(page, "others", {
    job: (sealbook, { onCheck, ...watch }) =>
      sealbook.otherDesks(folder.url(), { ...watch, desk: folder.desk, offeredRpc: folder.offeredRpc }),
    // Finding none proves little, so the search has no green box.
    describe: (found) => ({
      instead: found.verdict === "verified" && [h("p", null, found.summary), note(found.limit)],
      below: [
        found.desks.length > 0 &&
          h(
            "ul",
            null,
            found.desks.map(({ desk }) => otherDesk(page, found, desk)),
          ),
        rpcsPart(found),
      ],
    }),
  });
  return h(
    "div",
    { id: "others", class: "stack" },
    note("An operator can run many agents, and show only those that did well."),
    button("Look for its other Desks", run.start),
    run.element,
  );
}
