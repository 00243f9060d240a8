// Compiles the Solidity sources into the artefacts that Go embeds.
// With --check it writes nothing, and fails if one is out of date.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";

const require = createRequire(import.meta.url);
const solc = require("solc");
const root = new URL("..", import.meta.url);

const sources = ["contracts/Desk.sol", "contracts/testdata/Hostile.sol", "internal/tools/devnet/StandIns.sol"];

// With no metadata, the code depends on the source's meaning alone, not on its comments or paths.
const settings = {
  evmVersion: "cancun",
  optimizer: { enabled: true, runs: 200 },
  metadata: { appendCBOR: false, bytecodeHash: "none" },
  outputSelection: { "*": { "*": ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"] } },
};

/**
 * @param {string} source a path from the repository's root
 * @returns {string} the artefact: each contract's ABI, creation code and runtime code
 */
function compile(source) {
  const name = basename(source);
  const content = readFileSync(new URL(source, root), "utf8");
  const input = JSON.stringify({ language: "Solidity", sources: { [name]: { content } }, settings });
  /** @param {string} path */
  const read = (path) => ({ contents: readFileSync(require.resolve(path), "utf8") });
  const output = JSON.parse(solc.compile(input, { import: read }));
  for (const { severity, formattedMessage } of output.errors ?? []) {
    if (severity === "error") throw new Error(formattedMessage);
  }
  const contracts = Object.entries(output.contracts[name])
    .filter(([, { evm }]) => evm.bytecode.object)
    .map(([contract, { abi, evm }]) => [
      contract,
      { abi, bytecode: `0x${evm.bytecode.object}`, deployedBytecode: `0x${evm.deployedBytecode.object}` },
    ]);
  return `${JSON.stringify(Object.fromEntries(contracts))}\n`;
}

for (const source of sources) {
  const target = new URL(source.replace(/\.sol$/, ".artefact.json"), root);
  const artefact = compile(source);
  if (!process.argv.includes("--check")) {
    writeFileSync(target, artefact);
  } else if (readFileSync(target, "utf8") !== artefact) {
    console.error(`The artefact of ${source} is out of date: run make generate-contracts`);
    process.exitCode = 1;
  }
}
