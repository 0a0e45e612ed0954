// Usage: node client.cjs SDK_FOLDER CALLS COMMAND...
// Prints the server's tools and the result of each call, as one JSON object.
const [sdk, calls, command, ...args] = process.argv.slice(2);
const { Client } = require(`${sdk}/dist/cjs/client/index.js`);
const { StdioClientTransport } = require(`${sdk}/dist/cjs/client/stdio.js`);
const { ElicitRequestSchema } = require(`${sdk}/dist/cjs/types.js`);

(async () => {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
  client.onerror = (error) => {
    throw error;
  };
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { decision: "once" } }));
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  const { tools } = await client.listTools();
  const results = [];
  for (const call of JSON.parse(calls)) results.push((await client.callTool(call)).content[0].text);
  console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
  await client.close();
})();
