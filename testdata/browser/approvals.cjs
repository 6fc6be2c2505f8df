// The owner decides a bot's two requests: an edit with hidden characters, and a
// long deletion. FRONT and DATA are as in stale.cjs.

const assert = require("node:assert/strict");
const { calternal, run } = require("./harness.cjs");

const { FRONT, DATA } = process.env;
const local = (...args) => calternal(["--local", DATA, ...args]);
const printed = async (...args) => (await local(...args).done).output.trim();
const states = () => printed("approvals", "list", "--state", "all", "--jq", '[.items[].state] | join(" ")');

run(async (person) => {
  const link = await local("action", "passkeys", "recover", "--user", "owner", "--confirm", "--jq", ".url").printed(/\/join#[\w-]+(?=\W)/);
  const owner = await person();
  let assertions = 0;
  owner.page.on("request", (request) => (assertions += request.url().endsWith("/assert/finish")));
  await owner.page.goto(`${FRONT}/home${link}`);
  await owner.press("button", "Create a passkey");
  await owner.at("Apps & Devices");
  await owner.sees("calendar:read in tasks");
  await fetch(`${FRONT}/later`, { method: "POST" });

  await owner.press("link", "Approvals");
  await owner.at("Waiting for you");
  await owner.shoot("approvals");
  await owner.press("button", "Review Update /Team/Plan.md");
  await owner.at("Approve this change?");
  assert.equal(await owner.page.locator("del").textContent(), "-Pay 10\n");
  assert((await owner.page.locator("ins").textContent()).startsWith("+Pay ⟨U+202E⟩01⟨U+001B⟩[2K <img src=x>\n"));
  await owner.shoot("approval");
  assert.equal(await states(), "pending pending");

  // A small edit takes no passkey, and can be taken back until it is used.
  await owner.press("button", "Approve");
  await owner.at("Approved, not carried out yet");
  assert.deepEqual([await states(), assertions], ["pending approved", 0]);
  await owner.page.reload();
  await owner.press("button", "Take back");
  await owner.at("Rejected");

  // A deletion is shown to its end, and is not approved without the passkey.
  await owner.press("link", "See all requests");
  await owner.press("button", "Review Delete /Team/Old.md");
  assert.equal(await owner.page.locator("del").textContent(), `${"-old\n".repeat(20_000)}-the last line\n`);
  await owner.verifies(false);
  await owner.press("button", "Approve");
  await owner.sees("nothing has changed");
  assert.equal(await states(), "pending rejected");
  await owner.verifies(true);
  await owner.press("button", "Approve");
  await owner.at("Approved, not carried out yet");
  assert.deepEqual([await states(), assertions], ["approved rejected", 1]);

  await owner.page.goto(`${FRONT}/home/approvals?id=none`);
  await owner.at("This request cannot be shown");
});
