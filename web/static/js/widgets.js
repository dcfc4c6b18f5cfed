// Buttons, menus, dialogs and notifications that several pages share.

import { getErrorMessage } from "./api.js";
import { h, setChildren, setText } from "./dom.js";
import { createIcon } from "./icons.js";

export function showToast(message, { isError = false } = {}) {
  const toast = h(isError ? ".toast.error" : ".toast", message);
  document.getElementById("toasts").append(toast);
  setTimeout(() => toast.remove(), isError ? 8000 : 3500);
}

export async function runWithErrorToast(callback) {
  try {
    await callback();
  } catch (error) {
    if (error.name !== "AbortError") showToast(getErrorMessage(error), { isError: true });
  }
}

export function createButton(label, iconName, onclick, classes = "") {
  const props = { type: "button", onclick, "aria-label": label };
  return h(`button.button${classes}`, props, iconName && createIcon(iconName), h("span", label));
}

export function createIconButton(label, iconName, onclick) {
  const props = { type: "button", onclick, "aria-label": label, title: label };
  return h("button.button.plain.square", props, createIcon(iconName));
}

/** A dropdown menu. `getItems` returns `[label, handler, classes]` tuples each time it opens. */
export function createMenu(label, iconName, getItems, classes = "") {
  const list = h(".menu-list");
  const content = [createIcon(iconName), h("span", label)];
  const trigger = h(`summary.button${classes}`, { "aria-label": label }, content);
  const element = h("details.menu", trigger, list);
  function closeMenu() {
    element.open = false;
    trigger.focus();
  }
  function createItem([itemLabel, handler, itemClasses = ""]) {
    const onclick = () => {
      closeMenu();
      runWithErrorToast(handler);
    };
    return h(`button${itemClasses}`, { type: "button", onclick }, itemLabel);
  }
  trigger.addEventListener("click", () =>
    setChildren(list, getItems().filter(Boolean).map(createItem)),
  );
  element.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const items = [...list.children];
    if (event.key === "Escape") closeMenu();
    if (step && element.open) {
      event.preventDefault();
      items.at((items.indexOf(document.activeElement) + step) % items.length).focus();
    }
  });
  return element;
}

for (const type of ["pointerdown", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
  });
}

export function createField(label, name, props = {}) {
  const input = h("input", { name, required: true, maxlength: 200, autocomplete: "off", ...props });
  return h("label.field", h("span", label), input);
}

export function createCheckbox(label, props) {
  return h("label.checkbox", h("input", { type: "checkbox", ...props }), label);
}

/**
 * A modal form. It closes when `onSubmit(values, signal)` resolves, and shows the error if it
 * rejects. `signal` aborts when the dialog closes.
 */
export function openDialog(title, content, { submitLabel, isDestructive, onSubmit } = {}) {
  const controller = new AbortController();
  const errorLabel = h("p.form-error", { role: "alert" });
  const submitButton =
    submitLabel && h(`button.button.${isDestructive ? "danger" : "primary"}`, submitLabel);
  const closeButton = createButton(submitLabel ? "Cancel" : "Close", null, () => element.close());
  const onsubmit = async (event) => {
    event.preventDefault();
    if (!submitButton) return;
    submitButton.disabled = true;
    try {
      await onSubmit(Object.fromEntries(new FormData(event.target)), controller.signal);
      element.close();
    } catch (error) {
      if (error.name !== "AbortError") setText(errorLabel, getErrorMessage(error));
    }
    submitButton.disabled = false;
  };
  const buttons = h(".actions", closeButton, submitButton);
  const form = h("form", { onsubmit }, h("h2", title), content, errorLabel, buttons);
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, form);
  element.addEventListener("close", () => controller.abort());
  document.body.append(element);
  element.showModal();
  element.querySelector("input:not([type=checkbox])")?.select();
}

/** A status banner. Only the heading is a live region, because the detail changes every second. */
export function createBanner() {
  const [heading, detail, progressBar] = [
    h("strong", { role: "status" }),
    h("span"),
    h("progress"),
  ];
  const content = [createIcon("warning"), h("p", heading, " ", detail), progressBar];
  const element = h(".banner", { hidden: true }, content);
  function setMessage(message) {
    element.hidden = !message;
    element.dataset.severity = message?.severity ?? "";
    setText(heading, message?.heading ?? "");
    setText(detail, message?.detail ?? "");
    progressBar.hidden = message?.progress === undefined;
    if (message?.progress) progressBar.value = message.progress;
    else progressBar.removeAttribute("value");
  }
  return { element, setMessage };
}

export function createEmptyState(iconName, heading, ...content) {
  return h(".empty", createIcon(iconName), h("strong", heading), h("p", content));
}

export const DISCONNECTED = {
  severity: "error",
  heading: "Disconnected.",
  detail: "The server cannot be reached, so this page is out of date. Trying again…",
};
