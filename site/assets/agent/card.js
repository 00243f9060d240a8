// The statement of any Desk, from its address alone.

import { Memory } from "../check/memory.js";
import { rpcsPart } from "../check/report.js";
import { Run } from "../check/run.js";
import { Store } from "../lib/state.js";
import { FeedChoice } from "./feeds.js";
import { roles } from "./roles.js";
import { factSheet, statementWords } from "./statement.js";

/** @import { Statement } from "../../verifier/sealbook.js" */
/** @import { Finding } from "../check/compare.js" */
/** @import { RPCChoice } from "../check/rpc.js" */
/** @import { Outcome } from "../check/run.js" */

/**
 * Begins at once.
 * @param {string} desk
 * @param {{ chainId?: number, offeredRpc: string[] }} chain
 * @param {RPCChoice} rpc
 */
export function statementCard(desk, { chainId, offeredRpc }, rpc) {
  /** @type {{ statement: Outcome<Statement> | null, remembered: Finding | null }} */
  const state = { statement: null, remembered: null };
  const store = new Store(state);
  const feeds = new FeedChoice();
  /** @type {Run<typeof state, "statement">} */
  const run = new Run({ store, rpc, memory: new Memory(store, null) }, "statement", {
    job: (sealbook, watch) => sealbook.statement(desk, { ...watch, chainId, offeredRpc, trustFeed: feeds.accepted }),
    describe: (statement) => ({
      ...statementWords(statement),
      below: [
        feeds.offer(statement, run.start),
        statement.verdict === "verified" && [factSheet(statement, { rpc, offeredRpc }), roles(statement)],
        rpcsPart(statement),
      ],
    }),
  });
  run.start();
  return run.element;
}
