// Drives the providers' own npm packages, and ai, through one gateway. Only the base URL and the key are not their default.
import assert from "node:assert/strict";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI, { AzureOpenAI } from "openai";
import { z } from "zod";

const gateway = process.argv[2];
const baseURL = `${gateway}/v1`;
const apiKey = process.env.OPENAI_API_KEY;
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

for (let poll = 0; poll < 2; poll++) {
  assert.equal((await openai.responses.retrieve("resp_1")).status, "completed");
}
const azure = new AzureOpenAI({ endpoint: `${gateway}/to/azure`, apiKey, apiVersion: "2024-10-21" });
assert.equal((await azure.chat.completions.create({ model, messages: messages(greeting) })).choices[0].message.content, said);

const anthropic = new Anthropic({ baseURL: `${gateway}/to/anthropic`, apiKey });
const asked = { model, max_tokens: 100, messages: messages(question) };
assert.equal((await anthropic.messages.create(asked)).content[0].text, said);
asked.tools = [{ name: "weather", input_schema: parameters }];
const { content } = await anthropic.messages.stream(asked).finalMessage();
asked.messages.push(
  { role: "assistant", content },
  { role: "user", content: [{ type: "tool_result", tool_use_id: content[0].id, content: weather(content[0].input) }] },
);
assert.equal(await anthropic.messages.stream(asked).finalText(), said);

const google = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: `${gateway}/to/gemini` } });
assert.equal((await google.models.generateContent({ model, contents: greeting })).text, said);
let streamed = "";
for await (const chunk of await google.models.generateContentStream({ model, contents: greeting })) streamed += chunk.text;
assert.equal(streamed, said);
const chat = google.chats.create({ model, config: { tools: [{ functionDeclarations: [{ name: "weather" }] }] } });
const [{ name, args }] = (await chat.sendMessage({ message: question })).functionCalls;
const result = { functionResponse: { name, response: { output: weather(args) } } };
assert.equal((await chat.sendMessage({ message: result })).text, said);
assert.deepEqual(cities, Array(8).fill("Oslo"));
