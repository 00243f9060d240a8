// One answer of each API, as its events and as the bytes of a stream, and one request of each.

export const sse = (events, named) =>
  events.map((e) => `${named ? `event: ${e.type}\n` : ""}data: ${typeof e === "string" ? e : JSON.stringify(e)}\n\n`).join("");

export const chunk = (delta, finish_reason = null, index = 0) => ({
  id: "c1", object: "chat.completion.chunk", created: 1, model: "m-1", choices: [{ index, delta, finish_reason }],
});

export const toolChunk = (name, args, more) => chunk({ tool_calls: [{ ...more, function: { name, arguments: args } }] });

export const chatEvents = [
  chunk({ role: "assistant", content: "" }),
  chunk({ role: "assistant", refusal: "I will " }, null, 1),
  chunk({ content: "Trim " }),
  chunk({ content: "a third é😀." }),
  toolChunk("sell", '{"symbol":', { index: 0, id: "a", type: "function" }),
  toolChunk("buy", "", { index: 1, id: "b", type: "function" }),
  toolChunk(undefined, '{"symbol":"SPY"}', { index: 1 }),
  toolChunk(undefined, '"NVDA"}', { index: 0 }),
  chunk({ refusal: "not." }, "stop", 1),
  chunk({}, "tool_calls"),
  { ...chunk({}), choices: [], usage: { prompt_tokens: 90, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 64 } } },
  "[DONE]",
];

const cited = { type: "url_citation", url: "https://example.org/q3", title: "Third quarter", start_index: 0, end_index: 4 };
const thought = { id: "rs", type: "reasoning", summary: [{ type: "summary_text", text: "Margins peak." }] };
const part = { type: "output_text", text: "Trim a third.", annotations: [cited] };
const message = { id: "ms", type: "message", role: "assistant", status: "completed", content: [part] };
const sale = { id: "fc", type: "function_call", call_id: "a", name: "sell", arguments: '{"symbol":"NVDA"}' };
const response = { id: "r1", object: "response", model: "m-1", status: "in_progress", output: [] };
const at = (output_index, type, more) => ({ type: `response.${type}`, output_index, ...more });

export const responsesEvents = [
  { type: "response.created", response },
  at(0, "output_item.added", { item: { ...thought, summary: [] } }),
  at(0, "reasoning_summary_part.added", { summary_index: 0, part: { type: "summary_text", text: "" } }),
  at(0, "reasoning_summary_text.delta", { summary_index: 0, delta: "Margins peak." }),
  at(0, "output_item.done", { item: thought }),
  at(1, "output_item.added", { item: { ...message, status: "in_progress", content: [] } }),
  at(1, "content_part.added", { content_index: 0, part: { ...part, text: "", annotations: [] } }),
  at(1, "output_text.delta", { content_index: 0, delta: "Trim " }),
  at(1, "output_text.delta", { content_index: 0, delta: "a third." }),
  at(1, "output_text.annotation.added", { content_index: 0, annotation_index: 0, annotation: cited }),
  at(1, "output_text.done", { content_index: 0, text: part.text }),
  at(1, "content_part.done", { content_index: 0, part }),
  at(1, "output_item.done", { item: message }),
  at(2, "output_item.added", { item: { ...sale, arguments: "" } }),
  at(2, "function_call_arguments.delta", { delta: '{"symbol":' }),
  at(2, "function_call_arguments.delta", { delta: '"NVDA"}' }),
  at(2, "output_item.done", { item: sale }),
  {
    type: "response.completed",
    response: {
      ...response, status: "completed", output: [thought, message, sale],
      usage: { input_tokens: 90, input_tokens_details: { cached_tokens: 64 }, output_tokens: 7 },
    },
  },
];

const block = (index, content_block, ...deltas) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];

export const anthropicEvents = [
  {
    type: "message_start",
    message: {
      id: "m", type: "message", role: "assistant", model: "m-1", content: [], stop_reason: null,
      usage: { input_tokens: 26, cache_read_input_tokens: 64, output_tokens: 1 },
    },
  },
  ...block(0, { type: "thinking", thinking: "" }, { type: "thinking_delta", thinking: "Margins peak." }, { type: "signature_delta", signature: "c2ln" }),
  { type: "ping" },
  ...block(1, { type: "text", text: "" }, { type: "text_delta", text: "Trim " }, { type: "text_delta", text: "a third." },
    { type: "citations_delta", citation: { type: "web_search_result_location", url: cited.url, title: cited.title, cited_text: "Margins fell." } }),
  ...block(2, { type: "tool_use", id: "a", name: "sell", input: {} },
    { type: "input_json_delta", partial_json: '{"symbol":' }, { type: "input_json_delta", partial_json: '"NVDA"}' }),
  { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 7 } },
  { type: "message_stop" },
];

const candidate = (parts, more) => ({ candidates: [{ content: { role: "model", parts }, ...more }], modelVersion: "m-1" });

export const geminiEvents = [
  candidate([{ text: "Margins peak.", thought: true }]),
  candidate([{ text: "Trim " }]),
  candidate([{ text: "a third." }, { functionCall: { name: "sell", args: { symbol: "NVDA" } }, thoughtSignature: "c2ln" }]),
  {
    ...candidate([{ functionCall: { name: "buy", args: { symbol: "SPY" } } }], { finishReason: "STOP" }),
    usageMetadata: { promptTokenCount: 90, cachedContentTokenCount: 64, candidatesTokenCount: 7 },
  },
];

export const ollamaEvents = [
  { model: "m-1", message: { role: "assistant", content: "", thinking: "Margins peak." }, done: false },
  { model: "m-1", message: { role: "assistant", content: "Trim a third." }, done: false },
  ...["NVDA", "SPY"].map((symbol) => ({
    model: "m-1", message: { role: "assistant", content: "", tool_calls: [{ function: { name: "sell", arguments: { symbol } } }] }, done: false,
  })),
  { model: "m-1", message: { role: "assistant", content: "" }, done: true, done_reason: "stop", prompt_eval_count: 90, eval_count: 7 },
];

const made = (id, name, args) => ({ id, type: "function", function: { name, arguments: args } });

export const requests = {
  chat: {
    model: "m-1",
    messages: [
      { role: "developer", content: "Be brief." },
      { role: "user", name: "risk", content: [{ type: "text", text: "Well?" }, { type: "image_url", image_url: { url: "data:image/png;base64,AAAA", detail: "low" } }] },
      { role: "assistant", content: null, tool_calls: [made("a", "price", "1"), made("b", "news", "2")] },
      { role: "tool", tool_call_id: "b", content: "Calm" },
      { role: "tool", tool_call_id: "a", content: "181" },
      { role: "assistant", tool_calls: [made("a", "sell", "3")] },
      { role: "tool", tool_call_id: "a", content: "Sold" },
      { role: "assistant", tool_calls: [made("z", "buy", "4"), made("z", "sell", "5")] },
      { role: "tool", tool_call_id: "z", content: "Done" },
    ],
  },
  anthropic: {
    system: [{ type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } }],
    messages: [
      { role: "assistant", content: [{ type: "tool_use", id: "a", name: "price", input: { of: "SPY" } }] },
      {
        role: "user",
        content: [
          { type: "tool_result", tool_use_id: "a", is_error: true, content: [{ type: "image", source: { type: "base64", media_type: "image/png", data: "AAAA" } }] },
          { type: "text", text: "Try again." },
        ],
      },
    ],
  },
  responses: {
    instructions: "Be brief.",
    input: [
      { type: "shell_call", call_id: "s", action: { commands: ["ls"] } },
      { type: "shell_call_output", call_id: "s", output: [{ stdout: "BUY", outcome: { type: "exit" } }] },
      { type: "mcp_approval_response", approval_request_id: "q", approve: true },
    ],
  },
  gemini: {
    system_instruction: { role: "user", parts: [{ text: "Be brief." }] },
    contents: [
      { parts: [{ inline_data: { mime_type: "image/png", data: "AAAA" } }] },
      { role: "model", parts: ["SPY", "NVDA"].map((of) => ({ functionCall: { name: "price", args: { of } } })) },
      { role: "user", parts: [1, 2].map((usd) => ({ functionResponse: { name: "price", response: { usd } } })) },
    ],
  },
};
