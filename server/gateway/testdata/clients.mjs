// Drives npm's openai and ai packages through a gateway. Only the base URL is not their default.
import assert from "node:assert/strict";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { z } from "zod";

const baseURL = process.argv[2];
const model = "m-1";
const said = "It is sunny in Oslo.";
const greeting = "Tell me about Oslo.";
const question = "What is the weather in Oslo?";

const openai = new OpenAI({ baseURL });
const messages = (content) => [{ role: "user", content }];
const plain = await openai.chat.completions.create({ model, messages: messages(greeting) }).withResponse();
assert.equal(plain.data.choices[0].message.content, said);
assert.match(plain.response.headers.get("sealbook-call"), /^[0-9a-f]{64}$/);

const pieces = [];
for await (const chunk of await openai.chat.completions.create({ model, messages: messages(greeting), stream: true })) {
  pieces.push(chunk.choices[0].delta.content ?? "");
}
assert.equal(pieces.join(""), said);

const cities = [];
const weather = ({ city }) => {
  cities.push(city);
  return "21 degrees";
};
const parameters = { type: "object", properties: { city: { type: "string" } } };
const tools = [{ type: "function", function: { name: "weather", parameters, parse: JSON.parse, function: weather } }];
for (const stream of [false, true]) {
  const runner = openai.chat.completions.runTools({ model, messages: messages(question), tools, stream });
  assert.equal(await runner.finalContent(), said);
}
assert.equal((await openai.responses.create({ model, input: greeting })).output_text, said);
assert.equal((await openai.responses.stream({ model, input: greeting }).finalResponse()).output[0].content[0].text, said);

const provider = createOpenAI({ baseURL });
const withTools = {
  prompt: question,
  tools: { weather: tool({ inputSchema: z.object({ city: z.string() }), execute: weather }) },
  stopWhen: stepCountIs(2),
};
for (const model of [provider.chat("m-1"), provider("m-1")]) {
  for (const call of [generateText, streamText]) {
    for (const options of [{ prompt: greeting }, withTools]) {
      assert.equal(await (await call({ model, ...options })).text, said);
    }
  }
}
assert.deepEqual(cities, Array(6).fill("Oslo"));
