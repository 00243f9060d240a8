#!/usr/bin/env node
// Runs the cases in cases.json. README.md describes them.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { serve } from "./rpc.mjs";

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {"hash" | "verify" | "audit" | "statement"} command
 * @property {string} target A path in this folder, or a desk's address.
 * @property {boolean} [deep]
 * @property {boolean} [recordsOnly]
 * @property {Record<string, unknown>} want Members that the result must have.
 * @property {string[]} [caveats] Ids that must be among the result's.
 */
/** @typedef {(c: Case, rpc: string) => Promise<any>} Implementation */

/** @param {string} path */
const here = (path) => new URL(path, import.meta.url);

/**
 * @param {string} program
 * @returns {Implementation}
 */
function command(program) {
  return async (c, rpc) => {
    const args = [c.command, c.command === "statement" ? c.target : fileURLToPath(here(c.target))];
    if (c.command !== "hash") args.push("--rpc", rpc, "--json");
    if (c.deep) args.push("--deep");
    if (c.recordsOnly) args.push("--records-only");
    // The exit code is the verdict's, which the report repeats.
    const output = await new Promise((resolve) => execFile(program, args, (_, stdout) => resolve(stdout)));
    return c.command === "hash" ? { fingerprint: output.trim() || null } : JSON.parse(output);
  };
}

/**
 * @param {string} loader
 * @returns {Promise<Implementation>}
 */
async function module(loader) {
  const sealbook = await (await import(pathToFileURL(loader).href)).load();
  return async (c, rpc) => {
    const options = { rpc: [rpc], deep: c.deep, recordsOnly: c.recordsOnly };
    if (c.command === "statement") return sealbook.statement(c.target, options);
    if (c.command === "audit") return sealbook.audit(here(c.target), options);
    const bytes = await readFile(here(c.target));
    if (c.command === "verify") return sealbook.verify(bytes, { ...options, name: c.target });
    return { fingerprint: await sealbook.hash(bytes).catch(() => null) };
  };
}

/**
 * @param {Case} c
 * @param {any} result
 */
function differences(c, result) {
  const wrong = Object.entries(c.want).filter(([member, value]) => !isDeepStrictEqual(result[member], value));
  const ids = (result.caveats ?? []).map((/** @type {{ id: string }} */ caveat) => caveat.id);
  return [
    ...wrong.map(([member, value]) => `${member} is ${JSON.stringify(result[member])}, not ${JSON.stringify(value)}`),
    ...(c.caveats ?? []).filter((id) => !ids.includes(id)).map((id) => `the caveat ${id} is missing`),
  ];
}

const { values } = parseArgs({
  options: { bin: { type: "string" }, module: { type: "string" }, serve: { type: "string" } },
});
if (Object.keys(values).length !== 1) {
  console.error("usage: node run.mjs --bin PROGRAM | --module sealbook.js | --serve PORT");
  process.exit(2);
}
const rpc = await serve(JSON.parse(await readFile(here("chain.json"), "utf8")), Number(values.serve ?? 0));
if (values.serve) {
  console.log(`rpc: ${rpc}`);
} else {
  const run = values.bin ? command(values.bin) : await module(String(values.module));
  /** @type {Case[]} */
  const cases = JSON.parse(await readFile(here("cases.json"), "utf8"));
  const results = await Promise.all(cases.map((c) => run(c, rpc).catch((error) => ({ summary: String(error) }))));
  let failed = 0;
  for (const [i, c] of cases.entries()) {
    const result = results[i];
    const wrong = differences(c, result);
    if (wrong.length === 0) continue;
    failed++;
    console.log(`${c.name}: ${wrong.join("; ")}. ${result.summary ?? ""}`);
  }
  console.log(`${cases.length - failed} passed, ${failed} failed`);
  process.exit(failed > 0 ? 1 : 0);
}
