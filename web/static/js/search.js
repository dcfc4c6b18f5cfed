// A search box and its results, for one meeting or for all meetings.

import { fetchJson } from "./api.js";
import { h, setChildren } from "./dom.js";
import { formatCount } from "./format.js";
import { createIcon } from "./icons.js";
import { runWithErrorToast } from "./widgets.js";

const MAX_RESULTS = 100;
const DEBOUNCE_MS = 120;

function highlightMatches(text, query) {
  const terms = query.split(/\s+/).map((term) => term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  const parts = text.split(new RegExp(`(${terms.join("|")})`, "i"));
  return parts.map((part, index) => (index % 2 ? h("mark", part) : part));
}

/** `createRow(hit, content)` renders a result; `onToggle(hasQuery)` runs on each search. */
export function createSearch(path, label, createRow, onToggle) {
  const results = h(".results", { hidden: true });
  const input = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    maxlength: 200,
  });
  let requestController, debounceTimer;

  async function runSearch() {
    const query = input.value.trim();
    requestController?.abort();
    const { signal } = (requestController = new AbortController());
    const hits = query ? await fetchJson(path, { q: query, limit: MAX_RESULTS }, signal) : [];
    const countLabel =
      hits.length === MAX_RESULTS
        ? `The latest ${MAX_RESULTS} results`
        : formatCount(hits.length, "result");
    const rows = hits.map((hit) => createRow(hit, highlightMatches(hit.text, query)));
    setChildren(results, h("p.hint", { role: "status" }, countLabel), rows);
    results.hidden = !query;
    onToggle(Boolean(query));
  }

  function clearQuery() {
    requestController?.abort();
    input.value = "";
    results.hidden = true;
    onToggle(false);
  }

  input.addEventListener("input", () => {
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(() => runWithErrorToast(runSearch), DEBOUNCE_MS);
  });
  input.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    clearQuery();
    input.blur();
  });
  const box = h(".search", { role: "search" }, createIcon("search"), input, h("kbd", "/"));
  return { box, results, clearQuery, focus: () => input.focus() };
}
