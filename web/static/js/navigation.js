// Lets a page ask for confirmation before the router leaves it.

import { h } from "./dom.js";
import { openDialog } from "./widgets.js";

let getPrompt = null;

/**
 * Until `signal` aborts, `callback` is called before each navigation. It returns
 * `{title, text, submitLabel}` to ask the user, or a false value to allow it.
 */
export function guardNavigation(callback, signal) {
  getPrompt = callback;
  signal.addEventListener("abort", () => getPrompt === callback && (getPrompt = null));
}

/** Returns whether to follow a `hashchange` event. If not, it restores the URL and asks. */
export function confirmNavigation({ oldURL, newURL }) {
  const prompt = getPrompt?.();
  if (!prompt) return true;
  history.pushState(null, "", oldURL);
  openDialog(prompt.title, h("p", prompt.text), {
    submitLabel: prompt.submitLabel,
    onSubmit() {
      getPrompt = null;
      location.replace(newURL);
    },
  });
  return false;
}
