import assert from "node:assert/strict";
import { createServer } from "node:http";
import { after, test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { TwoReadings } from "../assets/conversation/json.js";
import { readAnswer, readRequest } from "../assets/conversation/read.js";
import * as samples from "./conversation.samples.mjs";

const { sse, chunk, toolChunk, chatEvents, responsesEvents, anthropicEvents, geminiEvents, ollamaEvents, requests } = samples;

let served = "";
const provider = createServer((_, reply) => reply.writeHead(200, { "Content-Type": "text/event-stream" }).end(served));
await new Promise((listening) => provider.listen(0, "127.0.0.1", listening));
after(() => provider.close().closeAllConnections());
const baseURL = `http://127.0.0.1:${provider.address().port}`;
const options = { baseURL, apiKey: "none" };
const ask = { model: "m-1", max_tokens: 9, messages: [] };

const partsOf = (read, type) => read.turns.flatMap((turn) => turn.parts).filter((part) => part.type === type);
const textOf = (read, type = "text") => partsOf(read, type).map((part) => part.text).join("");
const callsOf = (read) => partsOf(read, "call").map(({ name, text }) => [name, JSON.parse(text)]);
const gist = (read) => read.turns.map(({ role, stop, parts }) => [role, stop, parts.map(({ rest, ...part }) => part)]);

/** Reads a stream, which must come to the same as the client's own whole answer. */
function readLike(whole) {
  const read = readAnswer(served);
  assert.deepEqual(gist(read), gist(readAnswer(JSON.stringify(whole))));
  assert.deepEqual(read.stream, { finished: true, unread: [], after: [] });
  assert.deepEqual([read.model, read.tokens.input, read.tokens.cached, read.tokens.output], ["m-1", 90, 64, 7]);
  return read;
}

for (const [name, lineEnd] of [["LF", "\n"], ["CRLF", "\r\n"]]) {
  const serve = (events, named) => (served = sse(events, named).replaceAll("\n", lineEnd));

  test(`OpenAI's chat, with ${name}`, async () => {
    serve([...chatEvents, chunk({ content: " And buy." })]);
    const whole = await new OpenAI(options).chat.completions.stream(ask).finalChatCompletion();
    assert.equal(readAnswer(served).stream.after.length, 1);
    assert.equal(textOf(readAnswer(served)), whole.choices[0].message.content);
    serve(chatEvents);
    const read = readLike(whole);
    assert.equal(textOf(read, "refusal"), whole.choices[1].message.refusal);
    assert.deepEqual(callsOf(read), whole.choices[0].message.tool_calls.map(({ function: f }) => [f.name, JSON.parse(f.arguments)]));
  });

  test(`OpenAI's responses, with ${name}`, async () => {
    serve(responsesEvents, true);
    const whole = await new OpenAI(options).responses.stream({ model: "m-1", input: "" }).finalResponse();
    const read = readLike(whole);
    assert.equal(textOf(read), whole.output[1].content[0].text);
    assert.deepEqual([textOf(read, "reasoning"), partsOf(read, "citation")[0].name], ["Margins peak.", "Third quarter"]);
    assert.deepEqual(callsOf(read), [["sell", JSON.parse(whole.output[2].arguments)]]);
  });

  test(`Anthropic's messages, with ${name}`, async () => {
    serve(anthropicEvents, true);
    const whole = await new Anthropic(options).messages.stream(ask).finalMessage();
    const read = readLike(whole);
    assert.deepEqual([textOf(read, "reasoning"), textOf(read)], [whole.content[0].thinking, whole.content[1].text]);
    assert.equal(textOf(read, "citation"), whole.content[1].citations[0].cited_text);
    assert.deepEqual(callsOf(read), [["sell", whole.content[2].input]]);
  });

  test(`Gemini, with ${name}`, async () => {
    serve(geminiEvents);
    const client = new GoogleGenAI({ apiKey: "none", httpOptions: { baseUrl: baseURL } });
    const [texts, calls] = [[], []];
    for await (const piece of await client.models.generateContentStream({ model: "m-1", contents: "Well?" })) {
      texts.push(piece.text ?? "");
      calls.push(...(piece.functionCalls ?? []).map(({ name, args }) => [name, args]));
    }
    const read = readLike(geminiEvents);
    assert.deepEqual([textOf(read), callsOf(read), textOf(read, "reasoning")], [texts.join(""), calls, "Margins peak."]);
  });
}

const lines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join("");

test("Ollama's lines", () => {
  const read = readAnswer(lines(ollamaEvents));
  assert.deepEqual([textOf(read, "reasoning"), textOf(read), read.tokens.input], ["Margins peak.", "Trim a third.", 90]);
  assert.deepEqual(callsOf(read), [["sell", { symbol: "NVDA" }], ["sell", { symbol: "SPY" }]]);
  const thoughts = ["No", ", no", ", no"].map((thinking) => ({ response: "", thinking, done: false }));
  const generated = readAnswer(lines([...thoughts, { response: "Hold.", done: true }]));
  assert.deepEqual([textOf(generated, "reasoning"), textOf(generated)], ["No, no, no", "Hold."]);
});

test("tool calls with one index, or with none", () => {
  const [sell, buy] = [["sell", { of: 1 }], ["buy", { of: 2 }]];
  for (const [pieces, want] of [
    [[toolChunk("sell", '{"of":1}', { index: 0, id: "a" }), toolChunk("buy", '{"of":2}', { index: 0, id: "b" })], [sell, buy]],
    [[toolChunk("sell", '{"of":1}', { index: 0, id: "a" }), toolChunk("buy", '{"of":2}', { index: 0, id: "a" })], [sell, buy]],
    [[toolChunk("sell", '{"of":1}', { index: 0 }), toolChunk("sell", '{"of":1}', { index: 0 })], [sell, sell]],
    [[toolChunk("sell", '{"of":', { id: "a" }), toolChunk(undefined, "1}"), toolChunk("buy", '{"of":2}')], [sell, buy]],
    [[toolChunk("sell", '{"of":', { index: 0, id: "a" }), toolChunk("sell", "1}", { index: 0, id: "a" })], [sell]],
    [[toolChunk("sell", '{"of":', { index: 0, id: "a" }), toolChunk("", "1}", { index: 0, id: "" })], [sell]],
    [[toolChunk("sell", '{"of":', { index: 0, id: "a" }), toolChunk(undefined, "1}", { index: 0, id: "b" })], [sell]],
  ]) {
    assert.deepEqual(callsOf(readAnswer(sse(pieces))), want, sse(pieces));
  }
});

test("answers that are not plain text", () => {
  const thought = (text) => chunk({ content: [{ type: "thinking", thinking: [{ type: "text", text }] }] });
  const thinking = readAnswer(sse([thought("Margins "), thought("peak."), chunk({ content: "Trim." })]));
  assert.deepEqual(thinking.turns[0].parts.map((part) => [part.type, part.text]), [["reasoning", "Margins peak."], ["text", "Trim."]]);
  assert.equal(textOf(readAnswer(sse(["Trim", " it."].map((text) => ({ choices: [{ text }] }))))), "Trim it.");
  const spoken = readAnswer(sse([chunk({ audio: { id: "a", transcript: "Trim" } }), chunk({ audio: { transcript: " it.", data: "AAAA" } })]));
  assert.deepEqual([textOf(spoken), partsOf(spoken, "media")[0].data], ["Trim it.", "AAAA"]);
});

test("a stream that ends early says so, and keeps what came", () => {
  for (const [events, keep] of [[chatEvents, 4], [responsesEvents, 9], [anthropicEvents, 9], [geminiEvents, 3]]) {
    const read = readAnswer(sse(events.slice(0, keep)));
    assert.equal(read.stream.finished, false);
    assert.match(textOf(read), /^Trim a third/);
  }
  const failed = readAnswer(sse([...anthropicEvents.slice(0, 9), { type: "error", error: { message: "Overloaded" } }], true));
  assert.deepEqual([textOf(failed), failed.error.error.message], ["Trim a third.", "Overloaded"]);
});

test("what follows an error or a padded end is no part of the answer", async () => {
  for (const end of [{ error: { message: "Overloaded" } }, "[DONE] ", "[DONE]x"]) {
    served = sse([chunk({ content: "Do not" }), end, chunk({ content: " wait." }, "stop")]);
    let had = "";
    const reading = async () => {
      for await (const piece of await new OpenAI(options).chat.completions.create({ ...ask, stream: true })) had += piece.choices[0].delta.content;
    };
    await (end.error ? assert.rejects(reading, /Overloaded/) : reading());
    const read = readAnswer(served);
    assert.deepEqual([textOf(read), had, read.stream.after.at(-1).choices[0].delta.content], ["Do not", "Do not", " wait."]);
  }
  assert.equal(textOf(readAnswer(sse(["Hold", " on."].map((content) => ({ ...chunk({ content }), error: false }))))), "Hold on.");
});

test("who said what, and which call a result answers", () => {
  const read = Object.fromEntries(Object.entries(requests).map(([api, body]) => [api, readRequest(JSON.stringify(body))]));
  const roles = (api) => read[api].turns.map((turn) => turn.role);
  const answered = (api) => partsOf(read[api], "result").map(({ answers }) => answers && `${answers.name} ${answers.text}`);
  assert.deepEqual(answered("chat"), ["news 2", "price 1", "sell 3", undefined]);
  assert.equal(read.chat.turns[1].name, "risk");
  assert.deepEqual(roles("anthropic"), ["system", "assistant", "tool", "user"]);
  assert.deepEqual(partsOf(read.anthropic, "result").map(({ failed, parts }) => [failed, parts[0].type]), [[true, "media"]]);
  assert.deepEqual(roles("responses"), ["system", "assistant", "tool", null]);
  assert.deepEqual(roles("gemini"), ["system", "user", "assistant", "tool"]);
  assert.deepEqual(answered("gemini"), ['price {"of":"SPY"}', 'price {"of":"NVDA"}']);
});

test("a body with two readings has none here", () => {
  for (const body of ['{"messages":[],"messages":[]}', '{"messages":[],"input":"Buy"}', '{"messages":[{"role":"user"}],"prompt":"Buy"}']) {
    assert.throws(() => readRequest(body), TwoReadings, body);
  }
  for (const body of [
    '{"choices":[{"message":{"content":"Buy","c\\u006fntent":"Sell"}}]}',
    '{"choices":[],"content":[]}',
    sse([...chatEvents.slice(0, 3), ...anthropicEvents]),
    sse(responsesEvents).replace('"delta":"Trim "', '"delta":"Add "'),
    sse(anthropicEvents, true).replace("event: content_block_delta", "event: ping"),
    sse([toolChunk("buy", "{", { index: 0 }), toolChunk("sell", "}", { index: 0 })]),
  ]) {
    assert.throws(() => readAnswer(body), TwoReadings, body);
  }
});

// The fuzz target. A mark is put at a random place in a body, which must then be shown raw or still hold the mark.
test("nothing is dropped in silence", () => {
  let seed = 1;
  const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const pick = (list) => list[random(list.length)];
  const containers = (value) => (typeof value === "object" && value ? [value, ...Object.values(value).flatMap(containers)] : []);
  const mark = "MARK";
  // A stream's counters, of which only the last counts, and the names of places and of kinds of piece.
  const bookkeeping = /^(usage|created|done|type|index|\w+_index|status|role)$/;
  const bodies = [
    ...Object.values(requests).map((body) => [body, JSON.stringify, readRequest]),
    ...[chatEvents, responsesEvents, anthropicEvents, geminiEvents].map((events) => [events, sse, readAnswer]),
    [ollamaEvents, lines, readAnswer],
    [responsesEvents.at(-1).response, JSON.stringify, readAnswer],
  ];
  const rounds = Number(process.env.ROUNDS ?? 6000);
  let drawn = 0;
  for (let round = 0; round < rounds; round++) {
    const [sample, write, read] = pick(bodies);
    const body = JSON.parse(JSON.stringify(sample));
    const place = pick(containers(body));
    const fresh = Array.isArray(place) ? place.length : pick(["extra", "constructor", "text", "content", "name", "id", "error", "url", "data"]);
    const key = random(2) ? fresh : (pick(Object.keys(place)) ?? fresh);
    if (bookkeeping.test(key) || "output_tokens" in place) continue;
    place[key] = pick([mark, [mark], { [mark]: 1 }, [{ type: "text", text: mark }]]);
    let conversation = null;
    try {
      conversation = read(write(body));
    } catch (error) {
      assert.ok(error instanceof TwoReadings, `${error.stack}\n${write(body)}`);
    }
    if (conversation) drawn++;
    assert.ok(!conversation || JSON.stringify(conversation).includes(mark), `${key} in ${JSON.stringify(place)}`);
  }
  assert.ok(drawn > rounds / 3, `only ${drawn} were drawn`);
});
