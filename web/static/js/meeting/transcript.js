// The transcript, as a virtualised list: the DOM holds at most WINDOW_SIZE utterances.

import {
  h,
  isScrolledToBottom,
  loadPreference,
  reconcileList,
  savePreference,
  setText,
} from "../dom.js";
import { formatTimestamp } from "../format.js";
import { createButton, createCheckbox, createEmptyState } from "../widgets.js";
import { createSpeakerName, createTimeLink } from "./lines.js";

const WINDOW_SIZE = 180;
const WINDOW_STEP = 60;
const SCROLL_THRESHOLD_PX = 600;
const TAG_LABELS = {
  filler: "filled pause",
  marker: "discourse marker",
  edit: "editing term",
  conj: "empty conjunction",
  reparandum: "repeated or repaired",
  false_start: "false start",
};

function createVerbatimNodes(utterance) {
  return utterance.words.map(({ word, tag }) => [
    tag === "fluent" ? word : h("s", { title: TAG_LABELS[tag] }, word),
    " ",
  ]);
}

function createCaptionsView(model) {
  const element = h(".captions", { "aria-label": "Live captions", role: "group" });
  function render() {
    const captions = [...model.captionsBySpeaker.values()].sort((a, b) => a.start - b.start);
    reconcileList(element, captions, {
      getKey: (caption) => caption.speaker,
      getVersion: () => model.namesVersion,
      createNode({ speaker }) {
        const paragraph = h("p", { dir: "auto" }, h("span"), " ", h("span.interim"));
        return h(".caption", createSpeakerName(model, speaker), paragraph);
      },
      updateNode(node, caption) {
        setText(node.lastChild.firstChild, caption.text);
        setText(node.lastChild.lastChild, caption.interim);
      },
    });
  }
  return { element, render };
}

export function createTranscriptView(model) {
  // While `autoScroll` is true, the window tracks the end of the transcript.
  let [windowStart, autoScroll, highlightedId, assignedScrollTop] = [0, null, null, -1];
  const [list, captions] = [h(".utterances"), createCaptionsView(model)];
  const emptyState = createEmptyState(
    "speech",
    "Nothing said yet",
    "Words appear here as they are spoken.",
  );
  const bodyProps = { tabindex: 0, role: "group", "aria-label": "What was said" };
  const body = h(".pane-body.transcript", bodyProps, emptyState, list, captions.element);
  const latestButton = createButton("Latest", "down", enableAutoScroll, ".latest");
  const disfluencyCheckbox = createCheckbox("Disfluencies", {
    checked: loadPreference("disfluencies") === true,
    onchange() {
      savePreference("disfluencies", isVerbatim());
      renderPreservingScroll();
    },
  });
  const isVerbatim = () => disfluencyCheckbox.firstChild.checked;
  const toggleDisfluencies = () => disfluencyCheckbox.firstChild.click();
  const getMaxWindowStart = () => Math.max(0, model.utterances.length - WINDOW_SIZE);

  function createUtteranceRow(utterance, startsTurn) {
    const { id, speaker, start, text } = utterance;
    const timeLink = createTimeLink(model, "a.timestamp", start, formatTimestamp(start));
    timeLink.tabIndex = -1;
    return h(
      startsTurn ? ".utterance.turn-start" : ".utterance",
      { "data-id": id, tabindex: -1 },
      startsTurn && createSpeakerName(model, speaker),
      timeLink,
      h("p", { dir: "auto" }, isVerbatim() ? createVerbatimNodes(utterance) : text),
    );
  }

  function render() {
    if (autoScroll === null && model.status) autoScroll = model.isLive;
    windowStart = autoScroll ? getMaxWindowStart() : Math.min(windowStart, getMaxWindowStart());
    const utterances = model.utterances
      .slice(windowStart, windowStart + WINDOW_SIZE)
      .filter(({ id, text }) => text || isVerbatim() || id === highlightedId);
    const startsTurn = (index) => utterances[index - 1]?.speaker !== utterances[index].speaker;
    reconcileList(list, utterances, {
      getKey: (utterance) => utterance.id,
      getVersion: ({ revision }, index) =>
        `${model.namesVersion} ${revision} ${isVerbatim()} ${startsTurn(index)}`,
      createNode: (utterance, index) => createUtteranceRow(utterance, startsTurn(index)),
      updateNode: (node, { id }) => node.classList.toggle("current", id === highlightedId),
    });
    captions.render();
    captions.element.hidden = windowStart < getMaxWindowStart();
    emptyState.hidden = model.utterances.length + model.captionsBySpeaker.size > 0 || !model.isLive;
    latestButton.hidden = autoScroll !== false || !model.isLive;
    if (autoScroll) setScrollTop(body.scrollHeight);
  }

  /** Records the position, so that `onScroll` can tell this scroll from the user's. */
  function setScrollTop(top) {
    body.scrollTop = top;
    assignedScrollTop = body.scrollTop;
  }

  function renderPreservingScroll() {
    const anchor = [...list.children].find((node) => node.offsetTop >= body.scrollTop);
    const anchorOffset = anchor && anchor.offsetTop - body.scrollTop;
    render();
    const newAnchor = anchor && list.querySelector(`[data-id="${anchor.dataset.id}"]`);
    if (newAnchor && !autoScroll) setScrollTop(newAnchor.offsetTop - anchorOffset);
  }

  function enableAutoScroll() {
    autoScroll = true;
    render();
  }

  /** If `shouldScroll`, also scrolls to `utterance` and returns its node. */
  function highlightUtterance(utterance, shouldScroll) {
    highlightedId = utterance.id;
    if (!shouldScroll) return render();
    const index = model.findUtteranceIndex(utterance.start);
    const margin = WINDOW_STEP / 2;
    if (index < windowStart + margin || index > windowStart + WINDOW_SIZE - margin)
      windowStart = Math.max(0, index - WINDOW_SIZE / 2);
    autoScroll = false;
    render();
    const node = list.querySelector(".current");
    if (node) setScrollTop(node.offsetTop - body.clientHeight / 3);
    return node;
  }

  function onScroll() {
    if (body.scrollTop === assignedScrollTop || !body.clientHeight) return;
    const previousStart = windowStart;
    autoScroll = model.isLive && windowStart >= getMaxWindowStart() && isScrolledToBottom(body);
    if (body.scrollTop < SCROLL_THRESHOLD_PX && !autoScroll)
      windowStart = Math.max(0, windowStart - WINDOW_STEP);
    else if (body.scrollHeight - body.scrollTop - body.clientHeight < SCROLL_THRESHOLD_PX)
      windowStart = Math.min(getMaxWindowStart(), windowStart + WINDOW_STEP);
    latestButton.hidden = autoScroll || !model.isLive;
    assignedScrollTop = -1;
    if (windowStart !== previousStart) renderPreservingScroll();
  }

  body.addEventListener("scroll", onScroll, { passive: true });
  new ResizeObserver(() => autoScroll && setScrollTop(body.scrollHeight)).observe(body);
  model.subscribe(["utterance", "caption", "status"], render);
  return {
    body,
    latestButton,
    disfluencyCheckbox,
    highlightUtterance,
    enableAutoScroll,
    toggleDisfluencies,
  };
}
