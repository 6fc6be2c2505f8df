// A recovered owner behind a path prefix, whose assertion grows old. FRONT
// serves the folder DATA under /home, and ages every assertion on POST /later.

const assert = require("node:assert/strict");
const { calternal, run } = require("./harness.cjs");

const { FRONT, DATA } = process.env;

run(async (person) => {
  const link = await calternal(["--local", DATA, "action", "passkeys", "recover", "--user", "owner", "--confirm", "--jq", ".url"]).printed(/\/join#[\w-]+(?=\W)/);
  const owner = await person();
  const requests = [];
  owner.page.on("request", (request) => requests.push(new URL(request.url()).pathname));
  await owner.page.goto(`${FRONT}/home${link}`);
  await owner.at("Replace your passkey");
  await owner.press("button", "Create a passkey");
  await owner.at("Apps & Devices");

  // Without the passkey, the switch stays where it was.
  await fetch(`${FRONT}/later`, { method: "POST" });
  await owner.verifies(false);
  await owner.press("switch", "MCP");
  await owner.sees("nothing has changed");
  assert(await owner.role("switch", "MCP").isChecked());
  await owner.page.reload();
  assert(await owner.role("switch", "MCP").isChecked());

  // With it, one press is enough, and the change is made once.
  await owner.verifies(true);
  await owner.press("button", "New App Password");
  await owner.type("Name", "scanner");
  await owner.press("button", "Create");
  await owner.at("Password for scanner");
  await owner.press("button", "Done");
  await owner.role("button", "Revoke scanner").waitFor();
  assert.equal(requests.filter((path) => path.endsWith("/assert/finish")).length, 1);

  // A proxy's own error page is not shown.
  await owner.page.route("**/switches", (route) => route.fulfill({ status: 502, contentType: "text/html", body: "<h1>Bad Gateway</h1>" }), { times: 1 });
  await owner.press("switch", "MCP");
  await owner.sees("unexpected reply (status 502)");

  await owner.press("link", "Admin");
  await owner.at("Administration");
  await owner.press("button", "Sign out");
  await owner.at("Sign in");
  assert.deepEqual(requests.filter((path) => !path.startsWith("/home/")), []);
});
