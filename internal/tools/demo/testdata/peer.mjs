// Prints the fingerprint of each record in a desk's folder, using no code of Sealbook's,
// and fails unless each snapshot that a record names has that SHA-256.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import canonicalize from "canonicalize";
import { keccak256 } from "viem/utils";

const folder = process.argv[2];
const files = readdirSync(`${folder}/records`).length;
for (let k = 0; k < files; k++) {
  for (const line of readFileSync(`${folder}/records/${k}.jsonl`, "utf8").trimEnd().split("\n")) {
    const record = JSON.parse(line);
    console.log(keccak256(Buffer.from(canonicalize(record))));
    const name = record.snapshot?.sha256;
    if (name) {
      const bytes = readFileSync(`${folder}/snapshots/${name}.json`);
      if (createHash("sha256").update(bytes).digest("hex") !== name) throw new Error(`${name} is misnamed`);
    }
  }
}
