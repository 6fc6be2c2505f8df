// The page of a one-time link. Opening it spends nothing, so a chat program's
// preview cannot use the link up.

import { call, root } from "./api.js";
import { el, named, panel, problem } from "./dom.js";
import { form, input, submit } from "./forms.js";
import { join } from "./passkey.js";

const purposes = {
  setup: ["Set up your server", "Create a passkey to sign in as ", ". It uses your fingerprint, face or PIN, so there is no password to remember."],
  invitation: ["You are invited", "Create a passkey to join this server as ", ". You get a Home of your own, and no password to remember."],
  recovery: ["Replace your passkey", "Create a new passkey for ", ". The old passkeys stop working, and other browsers are signed out."],
};

export const passkeyName = () => input("Passkey name", { name: "name", maxlength: 100, placeholder: "Passkey" }, "Optional. It tells your passkeys apart later.");

export async function joinPage() {
  // Another link, pasted over this one, differs only in its fragment.
  addEventListener("hashchange", () => location.reload());
  const secret = location.hash.slice(1);
  let link;
  try {
    if (!secret) throw new Error("The link is cut short. Copy all of it, with the part after the #.");
    link = await call("inspect_join", { body: { secret } });
  } catch (error) {
    return panel("This link does not work", problem(error), el("a", { href: root }, "Sign in with a passkey that you have"));
  }
  const [title, before, after] = purposes[link.purpose];
  panel(title,
    el("p", { class: "soft" }, before, el("strong", {}, named(link.name)), after),
    form(passkeyName(), submit("Create a passkey", { "data-intent": "account.join" }), ({ name }) => join(secret, name).then(() => location.replace(root))));
}
