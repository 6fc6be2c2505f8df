// The WebAuthn ceremonies: the server's options go to the browser, and the
// browser's answer goes back.

import { call } from "./api.js";

const reasons = {
  NotAllowedError: "The passkey prompt was cancelled or timed out, so nothing has changed. Try again.",
  InvalidStateError: "This device already holds one of your passkeys. Use another device or a security key.",
};

async function answer(verb, parser, { publicKey }) {
  if (!window.PublicKeyCredential?.[parser]) throw new Error("This browser cannot use passkeys here. Update it, or try another.");
  try {
    const credential = await navigator.credentials[verb]({ publicKey: PublicKeyCredential[parser](publicKey) });
    return credential.toJSON();
  } catch (error) {
    throw new Error(reasons[error.name] ?? error.message);
  }
}

const make = (options) => answer("create", "parseCreationOptionsFromJSON", options);
const prove = (options) => answer("get", "parseRequestOptionsFromJSON", options);

export async function signIn() {
  const credential = await prove(await call("begin_sign_in"));
  await call("finish_sign_in", { body: { credential } });
}

// reassert makes the session fresh.
export async function reassert() {
  const credential = await prove(await call("begin_assertion"));
  await call("finish_assertion", { body: { credential } });
}

// join spends a one-time link on a new passkey, and signs in.
export async function join(secret, name) {
  const credential = await make(await call("begin_join", { body: { secret } }));
  await call("finish_join", { body: { secret, name, credential } });
}

export async function addPasskey(name) {
  const credential = await make(await call("begin_passkey"));
  await call("finish_passkey", { body: { name, credential } });
}
