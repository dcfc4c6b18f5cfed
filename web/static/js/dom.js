// DOM helpers. Strings always become text nodes and are never parsed as HTML.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

function initializeElement(element, classes, args) {
  if (classes.length) element.setAttribute("class", classes.join(" "));
  const props = args[0]?.constructor === Object ? args.shift() : {};
  for (const [name, value] of Object.entries(props)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true && !name.startsWith("aria-")) element.setAttribute(name, "");
    else if (name.startsWith("aria-") ? value != null : value != null && value !== false) {
      element.setAttribute(name, value);
    }
  }
  return setChildren(element, args);
}

/** Hyperscript: `h("a.button", {href}, "Text")`. Null and false children are omitted. */
export function h(selector, ...args) {
  const [tag, ...classes] = selector.split(".");
  return initializeElement(document.createElement(tag || "div"), classes, args);
}

/** `h` for SVG elements. */
export function svg(selector, ...args) {
  const [tag, ...classes] = selector.split(".");
  return initializeElement(document.createElementNS(SVG_NAMESPACE, tag), classes, args);
}

export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((c) => c != null && c !== false));
  return element;
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const entriesByParent = new WeakMap();

/**
 * Renders `items` as keyed children of `parent`, reusing nodes to preserve focus and selection.
 * A node is recreated when its version changes; `updateNode` runs for every node.
 */
export function reconcileList(parent, items, { getKey, getVersion, createNode, updateNode }) {
  const oldEntries = entriesByParent.get(parent) ?? new Map();
  const newEntries = new Map();
  items.forEach((item, index) => {
    const [key, version] = [getKey(item, index), getVersion?.(item, index) ?? 0];
    const oldEntry = oldEntries.get(key);
    const node = oldEntry?.version === version ? oldEntry.node : createNode(item, index);
    if (!oldEntry && oldEntries.size) node.classList.add("inserted");
    updateNode?.(node, item, index);
    newEntries.set(key, { node, version });
  });
  for (const [key, { node }] of oldEntries) if (newEntries.get(key)?.node !== node) node.remove();
  let nextChild = parent.firstChild;
  for (const { node } of newEntries.values()) {
    if (node === nextChild) nextChild = nextChild.nextSibling;
    else parent.insertBefore(node, nextChild);
  }
  entriesByParent.set(parent, newEntries);
}

export function isScrolledToBottom(element) {
  return element.scrollHeight - element.scrollTop - element.clientHeight < 48;
}

/** Calls `callback` now and every `intervalMs` while the page is visible, until `signal` aborts. */
export async function startPolling(signal, intervalMs, callback) {
  do {
    await callback();
    do await new Promise((resolve) => setTimeout(resolve, intervalMs));
    while (document.hidden && !signal.aborted);
  } while (!signal.aborted);
}

/** Returns null if `name` is not set, or if the browser blocks localStorage. */
export function loadPreference(name) {
  try {
    return JSON.parse(localStorage.getItem(`livegist.${name}`));
  } catch {
    return null;
  }
}

export function savePreference(name, value) {
  try {
    localStorage.setItem(`livegist.${name}`, JSON.stringify(value));
  } catch {
    // The browser blocks localStorage, so the value lasts only until the page is closed.
  }
}
