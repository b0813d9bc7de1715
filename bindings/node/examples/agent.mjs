// A coding agent for the current folder: node agent.mjs MODEL TASK
import { anthropic } from "@ai-sdk/anthropic";
import { jsonSchema, stepCountIs, streamText, tool } from "ai";
import { Engine } from "gixedit";

const [model, prompt] = process.argv.slice(2);
const engine = await Engine.open(".", { agent: "bot", deny: [".env"] });
const session = await engine.session("agent");

const tools = session.tools.map(({ name, description, inputSchema }) => [
  name,
  tool({
    description,
    inputSchema: jsonSchema(inputSchema),
    execute: async (input, { abortSignal: signal }) => (await session.call(name, input, { signal })).text,
  }),
]);

const { textStream } = streamText({
  model: anthropic(model),
  system: session.instructions,
  tools: Object.fromEntries(tools),
  stopWhen: stepCountIs(50),
  prompt,
});
for await (const text of textStream) process.stdout.write(text);
