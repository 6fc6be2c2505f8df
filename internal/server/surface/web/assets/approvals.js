// What bots and agents ask to do. Opening the page decides nothing, whatever its
// address says. The server has spelled out the hidden characters of every text.

import { all, call, root } from "./api.js";
import { el, heading, named, panel, problem, show } from "./dom.js";
import { form, submit } from "./forms.js";
import { dated, item, section } from "./sections.js";

const states = {
  pending: "Waiting",
  approved: "Approved, not carried out yet",
  rejected: "Rejected",
  used: "Carried out",
  expired: "Expired",
};

const open = (state) => state === "pending" || state === "approved";
const back = () => el("a", { href: new URL("approvals", root) }, "See all requests");

export function approvalsPage() {
  const id = new URLSearchParams(location.search).get("id");
  return id ? review(id).catch((error) => panel("This request cannot be shown", problem(error), back())) : overview();
}

async function overview() {
  const row = ({ id, state, title, summary, requester, created_at }, control) => item({
    name: title,
    badge: state !== "pending" && states[state].split(",")[0],
    facts: [named(requester), named(summary), dated("asked", created_at)],
    actions: { Review: open(state) && (() => location.assign(`?${new URLSearchParams({ id })}`)) },
  }, control);
  const sections = await Promise.all([
    section({
      title: "Waiting for you",
      about: "Nothing changes until you approve it.",
      empty: "Nothing is waiting.",
      load: () => all("list_approvals"),
      row,
    }),
    section({
      title: "Earlier",
      about: "The latest that were decided or have expired.",
      empty: "None yet.",
      load: earlier,
      row,
    }),
  ]);
  show("Approvals", heading("Approvals"), sections);
}

// earlier has all that can still be taken back, however old, and then the latest of the rest.
async function earlier() {
  const approved = await all("list_approvals", { query: { state: "approved" } });
  const latest = await call("list_approvals", { query: { state: "all" } });
  return [...approved, ...latest.items.filter(({ state }) => !open(state))];
}

// whole reads every part of the diff, so that there is no button before it is all there.
async function whole(id) {
  let diff = "";
  for (let offset = 0; ; ) {
    const part = await call("get_approval", { path: { id }, query: { offset } });
    diff = part.diff && diff + part.diff;
    if (!(offset = part.next_offset)) return { ...part, diff };
  }
}

async function review(id) {
  const { state, title, summary, requester, needs_fresh, expires_at, diff } = await whole(id);
  const decide = async ({ answer }) => {
    const decided = await (answer === "approve" ? call("approve_request", { path: { id } }) : call("reject_request", { path: { id } }));
    panel(states[decided.state], el("p", {}, named(title)), back());
  };
  const reject = (label) => submit(label, { name: "answer", value: "reject", class: "danger" });
  const answers = { pending: [reject("Reject"), submit("Approve", { name: "answer", value: "approve" })], approved: reject("Take back") }[state];
  const fact = (term, detail) => [el("dt", {}, term), el("dd", {}, detail)];
  const name = state === "pending" ? "Approve this change?" : states[state];
  show(name, el("div", { class: "card panel wide" },
    heading(name),
    el("dl", {},
      fact("Change", [named(title), el("small", {}, named(summary))]),
      fact("Asked by", named(requester)),
      answers && fact("Expires", el("time", { datetime: expires_at }, new Date(expires_at).toLocaleString()))),
    diff && el("pre", { class: "diff", dir: "ltr" }, runs(diff)),
    state === "pending" && needs_fresh && el("small", {}, "This is a deletion or a broad change, so you may be asked for your passkey."),
    answers && form([], answers, decide),
    back()));
}

// runs makes one element of each stretch of lines with the same sign, so that a
// diff of many short lines stays light.
function runs(diff) {
  const stretches = [];
  let inHunk = false;
  for (const line of diff.split(/(?<=\n)/)) {
    inHunk ||= line.startsWith("@@");
    const tag = (inHunk && { "+": "ins", "-": "del", "@": "small" }[line[0]]) || "span";
    if (stretches.at(-1)?.tag === tag) stretches.at(-1).text += line;
    else stretches.push({ tag, text: line });
  }
  const fragment = new DocumentFragment();
  for (const { tag, text } of stretches) fragment.append(el(tag, {}, text));
  return fragment;
}
