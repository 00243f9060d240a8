import { load, type Verdict } from "sealbook";
import "sealbook/sealbook-check.js";

const sealbook = await load();
export const verdict: Verdict = (await sealbook.verify(new Uint8Array(), { rpc: [], finality: "safe" })).verdict;
export const sealed: number = (await sealbook.audit("data/0x", { onProgress: ({ done }) => done + 1 })).sealedThrough;
export const csv: string = await sealbook.statementCsv(await sealbook.statement("0x", { chainId: 1 }));
document.querySelector("sealbook-check")?.check();
document.addEventListener("sealbook-report", (event) => event.detail.caveats.length);
// @ts-expect-error A parsed proof has lost its duplicate keys.
sealbook.verify({ proof: 1 });
