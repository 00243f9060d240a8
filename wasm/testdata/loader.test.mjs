// The loader in Node. node_test.go supplies WORLD.
import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import { once } from "node:events";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import zlib from "node:zlib";

const world = JSON.parse(process.env.WORLD);
const rpc = [world.RPC];
const proof = fs.readFileSync(`${world.Dir}/proof.json`);
const forged = fs.readFileSync(`${world.Dir}/forged/proof.json`);

// Node defines some globals on first use.
await (await fetch(world.Site)).arrayBuffer();
const globals = Reflect.ownKeys(globalThis);
const { load } = await import(pathToFileURL(`${world.Dir}/verifier/sealbook.js`));
const sealbook = await load();
const verdict = async (...args) => (await sealbook.verify(...args)).verdict;

async function serve(t, handler) {
  const server = http.createServer(handler).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

test("every form of a proof gives one report", async () => {
  const want = await sealbook.verify(proof, { rpc });
  assert.equal(want.verdict, "verified");
  const padded = Buffer.concat([Buffer.from("xx"), proof, Buffer.from("xx")]);
  for (const form of [
    proof.toString(),
    new Uint8Array(proof).buffer,
    padded.subarray(2, -2),
    Buffer.from(`\ufeff${proof}\r\n`, "utf16le"),
    new URL(`${world.Site}/proof.json`),
    pathToFileURL(`${world.Dir}/proof.json`),
  ]) {
    assert.deepEqual(await sealbook.verify(form, { rpc }), want);
  }
});

test("checks that overlap keep apart", async () => {
  const verdicts = await Promise.all([proof, forged, proof, forged].map((one) => verdict(one, { rpc })));
  assert.deepEqual(verdicts, ["verified", "failed", "verified", "failed"]);
  // More than there is room for, if each took a wasm memory.
  const numbers = Array.from({ length: 2000 }, (_, n) => String(n));
  assert.deepEqual(await Promise.all(numbers.map(async (n) => Buffer.from(await sealbook.canon(n)).toString())), numbers);
});

test("what is judged is what was passed", async () => {
  const bytes = new Uint8Array(proof);
  const later = verdict(bytes, { rpc });
  bytes.fill(0);
  assert.equal(await later, "verified");
});

test("options reach the verifier", async () => {
  const last = JSON.parse(proof).records.at(-1);
  assert.equal(await verdict(JSON.stringify(last), { rpc }), "unsealed");
  assert.equal(await verdict(JSON.stringify(last), { rpc, tx: world.Tx }), "verified");
  assert.equal(await verdict(proof, { rpc, desk: `0x${"11".repeat(20)}` }), "failed");
  const offered = await sealbook.verify(proof, { offeredRpc: rpc });
  assert.equal(offered.rpcs[0].chosenBy, "publisher");

  const page = new URL(`${world.Site}/decision.html?desk=${world.Desk}&seq=${last.seq}#top`);
  const heard = [];
  const report = await sealbook.verify(page, { rpc, onCheck: (check) => heard.push(check) });
  assert.equal(report.verdict, "verified");
  assert.deepEqual(heard, report.checks);
  assert.equal(await verdict(page, { rpc, shown: { record: JSON.stringify({ ...last, mode: "x" }) } }), "failed");
  assert.equal(await verdict(await sealbook.proof(page), { rpc }), "verified");
  assert.equal(await sealbook.hash(JSON.stringify(last, null, 2)), report.fingerprint);
  assert.equal(Buffer.from(await sealbook.canon('{ "b": 1.0, "a": "\\u00e9" }')).toString(), '{"a":"é","b":1}');
});

test("bad input is an InputError that names its cause", async () => {
  for (const [call, cause] of [
    [() => sealbook.verify("<!doctype html>"), /HTML/],
    [() => sealbook.verify(""), /./],
    [() => sealbook.verify('{"a":1,"a":2}'), /duplicate|twice|repeated/],
    [() => sealbook.verify('{"a":"\ud800"}'), /surrogate/],
    [() => sealbook.verify(JSON.parse(proof)), /Uint8Array/],
    [() => sealbook.verify(`${world.Site}/proof.json`), /new URL/],
    [() => sealbook.verify(new Uint8Array((64 << 20) + 1)), /64 MiB/],
    [() => sealbook.verify(proof, { rpc: [5] }), /rpc/],
    [() => sealbook.verify(proof, { rpc, finality: "soon" }), /finality/],
    [() => sealbook.audit(pathToFileURL(world.Dir).href), /http/],
    [() => sealbook.audit(world.Folder, { threads: 0 }), /threads/],
    [() => sealbook.statement("0x12", { rpc }), /40 hex digits/],
    [() => sealbook.statement(world.Desk, { rpc, chainId: -1 }), /chainId/],
    [() => sealbook.statement(world.Desk, { rpc, trustFeed: ["NVDA"] }), /a feed to trust/],
    [() => sealbook.statement(world.Desk, { rpc, at: [{ time: "noon" }] }), /needs a time/],
    [() => sealbook.statementCsv({ verdict: "verified", chainId: 1, entries: [] }, { for: "x" }), /koinly/],
    [() => sealbook.statementCsv({ verdict: "inconclusive" }, { rpc }), /verified statement/],
    [() => sealbook.canon("{"), /line 1/],
  ]) {
    await assert.rejects(call, { name: "InputError", message: cause });
  }
  await assert.rejects(sealbook.hash('{"schemaVersion":1}'), { name: "InvalidRecordError" });
  await assert.rejects(sealbook.hash('{"schemaVersion":99}'), { name: "NewerVersionError" });
});

test("an audit reports progress, from a URL or a folder", async () => {
  let newest;
  const report = await sealbook.audit(world.Folder, { rpc, onProgress: (progress) => (newest = progress) });
  assert.equal(report.verdict, "verified");
  assert.equal(report.sealedThrough, world.Records);
  assert.deepEqual(newest, { phase: "records", done: world.Records, total: world.Records });
  assert.deepEqual(await sealbook.audit(pathToFileURL(`${world.Dir}/data/${world.Desk}/`), { rpc }), report);
});

test("aborting stops the work, and harms no other check", async (t) => {
  const controller = new AbortController();
  let closed;
  const silent = await serve(t, (_, response) => {
    closed = once(response, "close");
    controller.abort();
  });
  const beside = sealbook.audit(world.Folder, { rpc });
  await assert.rejects(sealbook.verify(proof, { rpc: [silent], signal: controller.signal }), { name: "AbortError" });
  await closed;
  assert.equal((await beside).verdict, "verified");
  await assert.rejects(sealbook.audit(world.Folder, { rpc, signal: controller.signal }), { name: "AbortError" });
  const onProgress = () => assert.fail("the caller's own");
  await assert.rejects(sealbook.audit(world.Folder, { rpc, onProgress }), /the caller's own/);
  assert.equal(await verdict(proof, { rpc }), "verified");
});

test("an endless answer and a gzip bomb meet the limit", async (t) => {
  const bomb = zlib.gzipSync(Buffer.alloc(70 << 20, " "), { level: 1 });
  const spaces = Buffer.alloc(1 << 20, " ");
  const host = await serve(t, (request, response) => {
    if (request.url === "/bomb") return response.writeHead(200, { "content-encoding": "gzip" }).end(bomb);
    response.on("drain", () => response.write(spaces)).write(spaces);
  });
  for (const url of [`${host}/bomb`, `${host}/endless`]) {
    await assert.rejects(sealbook.verify(new URL(url)), { name: "InputError", message: /64 MiB/ });
    const report = await sealbook.verify(proof, { rpc: [url] });
    assert.equal(report.verdict, "inconclusive");
    assert.match(JSON.stringify(report), /32 MiB/);
  }
});

test("an RPC's password is sent, and never reported", async (t) => {
  const host = await serve(t, async (request, response) => {
    assert.equal(request.headers.authorization, `Basic ${btoa("me:hun ter2")}`);
    const init = { method: "POST", body: request, duplex: "half", headers: { "content-type": "application/json" } };
    response.end(await (await fetch(world.RPC, init)).text());
  });
  const report = await sealbook.verify(proof, { rpc: [host.replace("//", "//me:hun%20ter2@")] });
  assert.equal(report.verdict, "verified");
  assert.doesNotMatch(JSON.stringify(report), /ter2/);
});

test("a ready module serves, and another program's does not", async () => {
  const module = new WebAssembly.Module(zlib.gunzipSync(fs.readFileSync(`${world.Dir}/verifier/sealbook.wasm.gz`)));
  assert.equal((await (await load(module)).verify(proof, { rpc })).verdict, "verified");
  const empty = new WebAssembly.Module(Buffer.from("\0asm\x01\0\0\0"));
  await assert.rejects(async () => (await load(empty)).canon("1"), /not Sealbook's verifier/);
});

test("it loads once, and adds no global", async () => {
  assert.equal(await load(), sealbook);
  assert.deepEqual(Reflect.ownKeys(globalThis), globals);
});
