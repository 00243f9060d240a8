// node check.mjs PROOF [RPC...]
import { readFile } from "node:fs/promises";
import { load } from "sealbook";

const [file, ...rpc] = process.argv.slice(2);
const sealbook = await load();
const report = await sealbook.verify(await readFile(file), { rpc });

console.log(`${report.verdict}: ${report.summary}`);
for (const caveat of report.caveats) console.log(`But: ${caveat.text}`);
process.exitCode = report.verdict === "verified" ? 0 : 1;
