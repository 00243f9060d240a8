// Serves chain.json on loopback, as an RPC that keeps every block and log but only the newest state.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * @typedef {object} Chain
 * @property {string} chainId
 * @property {{ number: string }[]} blocks From block 0.
 * @property {{ transactionHash: string, blockNumber: string }[]} receipts Without their logs.
 * @property {{ address: string, topics: string[], blockNumber: string, transactionHash: string }[]} logs
 * @property {{ code: string, addresses: string[] }[]} contracts
 * @property {Record<string, Record<string, string | null>>} calls By address and call data; null for a revert.
 */

const MULTICALL = "0xca11bde05977b3631167028862be2a173976ca11";

/**
 * @param {string} message
 * @param {number} code
 * @returns {never}
 */
function refuse(message, code = -32000) {
  throw Object.assign(new Error(message), { code });
}

/** @param {number} n */
const word = (n) => n.toString(16).padStart(64, "0");

/**
 * Multicall3's aggregate3((address,bool,bytes)[]), which returns (bool,bytes)[].
 * @param {string} data
 * @param {(to: string, data: string) => string | null} call
 */
function aggregate(data, call) {
  const hex = data.slice(10);
  const slice = (/** @type {number} */ at, /** @type {number} */ bytes) => hex.slice(2 * at, 2 * (at + bytes));
  const number = (/** @type {number} */ at) => Number.parseInt(slice(at, 32), 16);
  const list = number(0) + 32;
  const count = number(list - 32);
  let offsets = "";
  let items = "";
  for (let i = 0; i < count; i++) {
    const item = list + number(list + 32 * i);
    const input = item + number(item + 64);
    const output = call(`0x${slice(item + 12, 20)}`, `0x${slice(input + 32, number(input))}`);
    const bytes = output?.slice(2) ?? "";
    offsets += word(32 * count + items.length / 2);
    items += word(output === null ? 0 : 1) + word(64) + word(bytes.length / 2);
    items += bytes.padEnd(64 * Math.ceil(bytes.length / 64), "0");
  }
  return `0x${word(32)}${word(count)}${offsets}${items}`;
}

/**
 * @param {Chain} chain
 * @returns {Record<string, (...params: any[]) => unknown>}
 */
function methods({ chainId, blocks, receipts, logs, contracts, calls }) {
  const newest = blocks.length - 1;
  /** @param {string} block */
  const numberOf = (block = "latest") => (block.startsWith("0x") ? Number(block) : block === "earliest" ? 0 : newest);
  /** @param {string} block */
  const needState = (block) => numberOf(block) === newest || refuse("missing trie node");
  /** @param {Chain["receipts"][number]} r */
  const withLogs = (r) => ({ ...r, logs: logs.filter((log) => log.transactionHash === r.transactionHash) });
  /** @type {(wanted: string | string[] | null | undefined, value: string) => boolean} */
  const matches = (wanted, value) => wanted == null || [wanted].flat().some((one) => one.toLowerCase() === value);
  /** @type {(to: string, data: string) => string | null} */
  const call = (to, data) => {
    const output = to === MULTICALL ? aggregate(data, call) : calls[to]?.[data];
    return output === undefined ? refuse(`the vectors have no answer to ${data} at ${to}`) : output;
  };
  return {
    eth_chainId: () => chainId,
    eth_blockNumber: () => `0x${newest.toString(16)}`,
    eth_getBlockByNumber: (block) => blocks[numberOf(block)] ?? null,
    eth_getTransactionReceipt: (hash) =>
      receipts.filter((r) => matches(hash, r.transactionHash)).map(withLogs)[0] ?? null,
    eth_getLogs: ({ address, topics = [], fromBlock, toBlock }) =>
      logs.filter(
        (log) =>
          Number(log.blockNumber) >= numberOf(fromBlock) &&
          Number(log.blockNumber) <= numberOf(toBlock) &&
          matches(address, log.address) &&
          topics.every((/** @type {string} */ topic, /** @type {number} */ i) => matches(topic, log.topics[i] ?? "")),
      ),
    eth_getCode: (address, block) =>
      needState(block) && (contracts.find((c) => matches(c.addresses, address.toLowerCase()))?.code ?? "0x"),
    eth_call: ({ to, data, input }, block) =>
      needState(block) && (call(to.toLowerCase(), (data ?? input).toLowerCase()) ?? refuse("execution reverted", 3)),
  };
}

/**
 * @param {Chain} chain
 * @param {number} port
 * @returns {Promise<string>} its URL
 */
export function serve(chain, port) {
  const known = new Map(Object.entries(methods(chain)));
  /** @param {any} request */
  const answer = (request) => {
    const id = request?.id ?? null;
    try {
      const method = known.get(request?.method) ?? refuse("no such method", -32601);
      return { jsonrpc: "2.0", id, result: method(...(request.params ?? [])) };
    } catch (error) {
      const { code = -32602, message } = /** @type {Error & { code?: number }} */ (error);
      return { jsonrpc: "2.0", id, error: { code, message } };
    }
  };
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => null);
    response.setHeader("Content-Type", "application/json");
    response.end(JSON.stringify(Array.isArray(body) ? body.map(answer) : answer(body)));
  });
  return new Promise((resolve) =>
    server.listen(port, "127.0.0.1", () => {
      resolve(`http://127.0.0.1:${/** @type {{ port: number }} */ (server.address()).port}`);
    }),
  );
}
