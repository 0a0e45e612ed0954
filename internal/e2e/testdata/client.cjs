// Lists and calls tools with the official MCP client. Reads a script on stdin,
// and prints what came of it.
const { sdk, url, token, calls } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const load = require("node:module").createRequire(`${sdk}/package.json`);
const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = load("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function call(client, { name, args, timeout, patient }) {
  try {
    const options = { timeout, resetTimeoutOnProgress: patient, onprogress() {} };
    const result = await client.callTool({ name, arguments: args }, undefined, options);
    return (result.isError ? "error: " : "") + result.content[0].text;
  } catch (error) {
    return `thrown: ${error.message}`;
  }
}

async function main() {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  try {
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  } catch (error) {
    return { refused: error.code };
  }
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const results = [];
  for (const c of calls) results.push(await call(client, c));
  await client.close();
  return { tools, results };
}

main().then((report) => console.log(JSON.stringify(report)));
