// The only place that makes elements. A string always becomes a text node.

export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

// fill replaces an element's children, leaving out those that are false or empty.
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

// named holds a user's text, whose writing direction must not reorder the words around it.
export const named = (text) => el("bdi", {}, text);

let ids = 0;
export const newID = () => `id-${++ids}`;

// show makes content the page, and moves the focus to where reading should start.
export function show(title, ...content) {
  document.title = `${title} · calternal`;
  const main = fill(document.querySelector("main"), content);
  (main.querySelector("[autofocus]") ?? main.querySelector("h1")).focus();
}

export const heading = (title) => el("h1", { tabindex: -1 }, title);

// panel shows a page that has one thing to say or ask.
export function panel(title, ...content) {
  show(title, el("div", { class: "card panel" }, heading(title), content));
}

let fading;

// announce says that something worked, on the screen and to a screen reader.
export function announce(...text) {
  const status = fill(document.querySelector("#status"), text);
  clearTimeout(fading);
  fading = setTimeout(() => fill(status), 5000);
}

// problem shows an error, with the commands that the server quotes set as code.
export function problem(error) {
  const line = (text) => el("p", {}, text.split(/'(calternal [^']+)'/).map((part, i) => (i % 2 ? el("code", {}, part) : part)));
  return el("div", { class: "problem", role: "alert" }, line(error.message), error.hint && line(error.hint));
}

// attempt runs work unless host is still busy, and shows a failure in host. It
// disables nothing, because a disabled control would lose the focus.
export async function attempt(host, work) {
  if (host.ariaBusy) return;
  host.ariaBusy = "true";
  host.querySelector(":scope > .problem")?.remove();
  try {
    await work();
  } catch (error) {
    const shown = problem(error);
    host.lastElementChild.before(shown);
    shown.scrollIntoView({ block: "nearest" });
  } finally {
    host.ariaBusy = null;
  }
}
