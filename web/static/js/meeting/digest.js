// The "Catch me up" tab: a digest of the meeting from a selected start time.

import { fetchJson, getMeetingPath } from "../api.js";
import { h, setChildren, setText } from "../dom.js";
import { formatDuration, formatTimestamp } from "../format.js";
import { createButton, createEmptyState, runWithErrorToast } from "../widgets.js";
import { renderLines } from "./lines.js";

const WORD_LIMITS = [
  [60, "Brief"],
  [150, "Usual"],
  [400, "Thorough"],
];
const MIN_HIDDEN_MS = 30000;
const DEBOUNCE_MS = 80;

export function createDigestView(model, signal) {
  let [requestController, debounceTimer] = [null, 0];
  // The meeting time at which the tab was hidden, once it has stayed hidden for MIN_HIDDEN_MS.
  let [lastViewedTime, hiddenAt] = [null, null];
  const slider = h("input", {
    type: "range",
    min: 0,
    value: 0,
    "aria-label": "Since",
    oninput: () => setStartTime(slider.valueAsNumber),
  });
  const lengthSelect = h(
    "select",
    { "aria-label": "Length", onchange: () => render() },
    WORD_LIMITS.map(([value, text]) => h("option", { value, selected: value === 150 }, text)),
  );
  const [label, presetButtons, list] = [h("strong"), h(".chips"), h("ul.lines.spaced")];
  const emptyState = createEmptyState(
    "history",
    "Nothing to catch up on",
    "No line of the summary comes after this moment.",
  );
  const controls = h(
    ".digest-controls",
    h(".space-between", label, lengthSelect),
    slider,
    presetButtons,
  );
  const element = h(".pane-body", { hidden: true }, controls, emptyState, list);

  function setStartTime(seconds) {
    slider.value = seconds;
    const startTime = slider.valueAsNumber;
    const [timestamp, duration] = [
      formatTimestamp(startTime),
      formatDuration(model.duration - startTime),
    ];
    setText(label, startTime ? `Since ${timestamp}, the last ${duration}` : "From the start");
    slider.ariaValueText = timestamp;
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(() => runWithErrorToast(loadDigest), DEBOUNCE_MS);
  }

  async function loadDigest() {
    requestController?.abort();
    requestController = new AbortController();
    const query = { since: slider.value, words: lengthSelect.value };
    const lines = model.segmentsById.size
      ? await fetchJson(`${getMeetingPath(model.id)}/digest`, query, requestController.signal)
      : [];
    emptyState.hidden = lines.length > 0;
    renderLines(model, list, lines);
  }

  function render() {
    if (element.hidden) return;
    slider.max = Math.floor(model.duration);
    const createPreset = (minutes) => [`Last ${minutes} min`, () => model.duration - minutes * 60];
    const presets = [
      lastViewedTime !== null && ["Since I looked away", () => lastViewedTime],
      ...[2, 5, 15, 60].filter((minutes) => minutes * 60 < model.duration).map(createPreset),
      ["From the start", () => 0],
    ].filter(Boolean);
    if (presetButtons.textContent !== presets.map(([text]) => text).join("")) {
      const buttons = presets.map(([text, getStartTime]) =>
        createButton(text, null, () => setStartTime(getStartTime()), ".chip"),
      );
      setChildren(presetButtons, buttons);
    }
    setStartTime(slider.valueAsNumber);
  }

  function onVisibilityChange() {
    if (document.hidden) {
      hiddenAt = { wallTime: Date.now(), meetingTime: model.isLive ? model.duration : null };
    } else if (hiddenAt?.meetingTime != null && Date.now() - hiddenAt.wallTime > MIN_HIDDEN_MS) {
      slider.max = Math.ceil(hiddenAt.meetingTime);
      slider.value = lastViewedTime = hiddenAt.meetingTime;
    }
  }
  document.addEventListener("visibilitychange", onVisibilityChange, { signal });
  model.subscribe(["segment"], render);
  return { element, render };
}
