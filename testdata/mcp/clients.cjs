// Drives calternal with an official client: clients.cjs VERSION, then a URL or a command.
// The clients check each reply against the protocol, and each result against its tool's schema.
const assert = require("node:assert/strict");

const [version, target, ...args] = process.argv.slice(2);
const identity = { name: "test", version: "1" };

function load() {
  if (version === "2025-11-25") {
    const from = (name) => require(`@modelcontextprotocol/sdk/client/${name}.js`);
    return { client: new (from("index").Client)(identity), ...from("streamableHttp"), ...from("stdio") };
  }
  const sdk = require("@modelcontextprotocol/client");
  const events = new (require("@modelcontextprotocol/client/ext/events").EventsClientExtension)({ pollIntervalFloorMs: 10 });
  const client = new sdk.Client(identity, { versionNegotiation: { mode: "auto" }, extensions: [events] });
  return { client, events, ...sdk, ...require("@modelcontextprotocol/client/stdio") };
}

async function useTools(client) {
  const { tools } = await client.listTools();
  const named = (name) => tools.find((tool) => tool.name === name);
  assert.equal(named("trash_note").annotations.destructiveHint, true);
  assert.equal(named("create_token"), undefined);
  assert.equal(named("list_users"), undefined);

  const call = (name, input) => client.callTool({ name, arguments: input });
  const created = await call("create_note", { body: { title: "Plan" } });
  assert.deepEqual(JSON.parse(created.content[0].text), created.structuredContent);
  const { id, etag } = created.structuredContent;
  const edit = { path: { id }, headers: { "If-Match": etag }, body: { body: "Second draft" } };
  assert.ok(!(await call("update_body", edit)).isError);
  const stale = await call("update_body", edit);
  assert.equal(stale.isError, true);
  assert.equal(stale.structuredContent.error.status, 412);
  assert.match((await call("calternal_api_get_note", { path: { id } })).structuredContent.body, /Second draft/);
  assert.equal((await call("list_notes", {})).structuredContent.items.length, 1);
  assert.ok((await call("stream_changes", { poll_ms: 50 })).structuredContent.events);
  await assert.rejects(call("get_note", {}), { code: -32602 });
}

async function useEvents(client, events) {
  assert.ok((await events.list()).events.some((event) => event.name === "note.added"));
  const create = (folder) => client.callTool({ name: "create_note", arguments: { body: { title: "New", folder } } });
  const wanted = { name: "note.added", arguments: { folder: "Inbox" } };
  const first = await events.subscribe(wanted);
  const { cursor } = first;
  await first.cancel();
  await create("Elsewhere");
  await create("Inbox");
  for await (const event of await events.subscribe({ ...wanted, cursor })) {
    assert.equal(event.data.path, "Inbox/New.md");
    break;
  }
  await assert.rejects(events.subscribe({ name: "note.added", arguments: { tag: "a" } }), { kind: "invalidParams" });
}

async function main() {
  const { client, events, StreamableHTTPClientTransport, StdioClientTransport } = load();
  const errors = [];
  client.onerror = (error) => errors.push(error);
  const headers = { Authorization: `Bearer ${process.env.TOKEN}` };
  await client.connect(
    target.startsWith("http")
      ? new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
      : new StdioClientTransport({ command: target, args, env: process.env }),
  );
  try {
    await useTools(client);
    if (events) {
      assert.equal(client.getNegotiatedProtocolVersion(), version);
      await useEvents(client, events);
    }
    assert.deepEqual(errors, []);
  } finally {
    await client.close();
  }
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
