// miniflare.mjs WORKER BUCKET: runs the built Worker in workerd, over an R2 bucket with a folder's files.
import fs from "node:fs";
import path from "node:path";
import { Miniflare } from "miniflare";

const [worker, folder] = process.argv.slice(2);
const config = fs.readFileSync(`${worker}/wrangler.toml`, "utf8");
const setting = (name) => config.match(new RegExp(`^${name} = "(.*)"`, "m"))[1];

const miniflare = new Miniflare({
  host: "127.0.0.1",
  port: 0,
  cf: false, // or it would ask Cloudflare for sample data
  modules: true,
  modulesRoot: worker,
  scriptPath: path.join(worker, setting("main")),
  modulesRules: [
    { type: "ESModule", include: ["**/*.js"] },
    { type: "CompiledWasm", include: ["**/*.wasm"] },
  ],
  compatibilityDate: setting("compatibility_date"),
  r2Buckets: [setting("binding")],
});
const bucket = await miniflare.getR2Bucket(setting("binding"));
for (const name of fs.readdirSync(folder, { recursive: true })) {
  const file = path.join(folder, name);
  if (fs.statSync(file).isFile()) await bucket.put(name, new Uint8Array(fs.readFileSync(file)));
}
console.log(`site: ${await miniflare.ready}`);
