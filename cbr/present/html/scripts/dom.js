// Building elements. Users' text only ever becomes a text node or an attribute.

const $ = (selector) => document.querySelector(selector);

function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. Lists are flattened, and false or null stands for nothing. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const grouped = (number) => number.toLocaleString("en");
const count = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const joined = (parts, separator = ", ") => parts.map((part, at) => [at > 0 && separator, part]);
const address = (entries) => `#${new URLSearchParams(entries)}`;
const caseLink = (row) => el("a", { class: "id", href: address({ case: idOf(row) }) }, idOf(row));
const option = (value, label, chosen) => el("option", { value, selected: value === chosen }, label);
const breakable = (name) => name.split(/(?<=[_/])|(?<=[a-z])(?=[A-Z])/).map((part) => [part, el("wbr", {})]);
const scrolling = (table) => el("div", { class: "scroll", tabindex: table.matches(".cases") && 0 }, table);

/** An outcome with its column, as in "deny: yes". */
const outcomeText = (grade) => data.outcomes[grade];

/** A long list, a page at a time. The page is kept in the history, so Back returns to it. */
function paged(key, items, size, noun, draw) {
  const status = el("span", { role: "status" }), body = el("div", {});
  const step = (label, by) => el("button", { type: "button", click: () => show(start + by) }, label);
  const previous = step("Previous", -size), next = step("Next", size);
  let start = 0;
  function show(wanted) {
    start = wanted < items.length ? wanted : 0;
    if (start !== (history.state?.[key] ?? 0)) remember({ [key]: start });
    const page = items.slice(start, start + size);
    fill(status, `${noun} ${page.length ? `${grouped(start + 1)}–${grouped(start + page.length)}` : 0} of ${grouped(items.length)}`);
    fill(body, draw(page));
    const focused = document.activeElement;
    previous.disabled = !start;
    next.disabled = start + size >= items.length;
    if (focused.disabled) (focused === next ? previous : next).focus();
  }
  show(history.state?.[key] ?? 0);
  return el("div", { id: key }, el("p", { class: "pager" }, status, items.length > size && [previous, next]), body);
}

/** Keep some state in this step of the history. A view's new address is also where its tab leads back to. */
function remember(state, hash) {
  history.replaceState({ ...history.state, ...state }, "", hash);
  if (hash) $("header [aria-current]").href = hash;
}
