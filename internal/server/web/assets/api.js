// The only place that makes requests. Callers name the operation with a literal
// ID and group its input as the registry does: {path, query, body}.

import { routes } from "./server.js";

export const root = new URL("..", import.meta.url);

// Refusal is the server's own account of a failure.
class Refusal extends Error {
  constructor({ code, message, details }) {
    super(message);
    this.code = code;
    this.hint = details?.hint;
  }
}

// hooks let the shell answer for a session that is stale or has ended.
export const hooks = { stale: null, ended: null };

// call runs an operation. If the server wants a fresh assertion it gets one,
// and the request, which changed nothing, is sent once more.
export async function call(id, input = {}) {
  try {
    return await send(id, input);
  } catch (error) {
    if (error.code === "unauthenticated") hooks.ended?.();
    if (error.code !== "fresh_auth_required" || !hooks.stale) throw error;
  }
  await hooks.stale();
  return send(id, input);
}

// all returns the items of every page of a list.
export async function all(id, input = {}) {
  const items = [];
  let cursor;
  do {
    const page = await call(id, { ...input, query: { ...input.query, limit: 1000, ...(cursor && { cursor }) } });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

async function send(id, { path, query, body }) {
  const [method, template] = routes[id];
  const url = new URL(`.${template.replace(/\{(\w+)\}/g, (_, name) => segment(path[name]))}`, root);
  url.search = new URLSearchParams(query);
  // Without the first header the server ignores the cookie; no other site can send it.
  const headers = { "X-Requested-With": "calternal", ...(body && { "Content-Type": "application/json" }) };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body), redirect: "error" }).catch(() => {
    throw new Error("The server did not answer. Check your connection, and reload to see whether anything changed.");
  });
  if (response.status === 204) return null;
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  // What a proxy sends in the server's place is never shown.
  throw reply?.error?.code ? new Refusal(reply.error) : new Error(`The server gave an unexpected reply (status ${response.status}). Try again later.`);
}

// segment refuses what a URL would resolve to another route.
function segment(value) {
  if (/^\.{0,2}$/.test(value)) throw new Error(`"${value}" is not a valid code or ID.`);
  return encodeURIComponent(value);
}
