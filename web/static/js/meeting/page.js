// The meeting page: composes the views, and handles navigation between them.

import { getMeetingPath, session } from "../api.js";
import { h } from "../dom.js";
import { createIcon } from "../icons.js";
import { createSearch } from "../search.js";
import { createBanner } from "../widgets.js";
import { connectModel } from "./connection.js";
import { createDigestView } from "./digest.js";
import { createHeader } from "./header.js";
import { createLine } from "./lines.js";
import { createMicrophoneControls } from "./microphone-controls.js";
import { MeetingModel } from "./model.js";
import { createOutcomesView } from "./outcomes.js";
import { createPlayer } from "./player.js";
import { getBannerMessage } from "./status-banner.js";
import { createTimeline } from "./timeline.js";
import { createQuestionsView, createTopicsView } from "./topics.js";
import { createTranscriptView } from "./transcript.js";

/** Toggle buttons of which exactly one is pressed. Each of `options` is `[name, ...content]`. */
function createToggleGroup(selector, label, options, onSelect) {
  function select(selectedName) {
    options.forEach(([name], index) => (buttons[index].ariaPressed = name === selectedName));
    onSelect(selectedName);
  }
  const buttons = options.map(([name, ...content]) =>
    h("button", { type: "button", onclick: () => select(name) }, content),
  );
  select(options[0][0]);
  return { element: h(selector, { role: "group", "aria-label": label }, buttons), select };
}

export function createMeetingPage(signal, meetingId, params) {
  const model = new MeetingModel(meetingId);
  const panes = h(".panes");
  // Selects the visible pane on viewports too narrow for all three.
  const bottomNav = createToggleGroup(
    ".bottom-nav",
    "Pane shown",
    [
      ["summary", createIcon("lines"), "Summary"],
      ["outcomes", createIcon("decision"), "Outcomes"],
      ["transcript", createIcon("speech"), "Transcript"],
    ],
    (name) => (panes.dataset.active = name),
  );

  const tabViews = {
    topics: createTopicsView(model),
    digest: createDigestView(model, signal),
    questions: createQuestionsView(model),
  };
  const tabs = createToggleGroup(
    ".tabs",
    "Summary shown",
    [
      ["topics", "Summary"],
      ["digest", "Catch me up"],
      ["questions", "Q&A"],
    ],
    (selectedName) => {
      for (const [name, view] of Object.entries(tabViews))
        view.element.hidden = name !== selectedName;
      tabViews[selectedName].render?.();
      bottomNav.select("summary");
    },
  );

  const outcomes = createOutcomesView(model);
  const transcript = createTranscriptView(model);
  const search = createSearch(
    `${getMeetingPath(meetingId)}/search`,
    "Search",
    (hit, content) => createLine(model, hit, content),
    (hasQuery) => (transcript.body.hidden = hasQuery),
  );
  search.results.classList.add("pane-body");

  let currentUtterance = null;
  const getUtteranceAt = (seconds) =>
    model.utterances[Math.max(0, model.findUtteranceIndex(seconds + 1e-3) - 1)];
  const player = createPlayer(model, signal, (seconds) => {
    const utterance = getUtteranceAt(seconds);
    timeline.setPlayhead(seconds);
    if (!utterance || utterance === currentUtterance) return;
    currentUtterance = utterance;
    transcript.highlightUtterance(utterance, !transcript.body.matches(":hover"));
  });

  function seekTo(seconds, utterance = getUtteranceAt(seconds), shouldPlay = true) {
    search.clearQuery();
    bottomNav.select("transcript");
    timeline.setPlayhead(seconds);
    const node = utterance && transcript.highlightUtterance((currentUtterance = utterance), true);
    // If the clicked element is now hidden, move the keyboard focus to the utterance.
    if (!document.activeElement.closest("a, button")?.checkVisibility())
      node?.focus({ preventScroll: true });
    if (shouldPlay) player.playFrom(seconds);
  }

  const timeline = createTimeline(model, {
    onSeek: seekTo,
    onSelectTopic(segmentId) {
      tabs.select("topics");
      tabViews.topics.scrollToTopic(segmentId);
    },
  });
  const microphoneControls = createMicrophoneControls(model, signal);
  const banner = createBanner();
  model.subscribe(["presence", "status", "caption"], () =>
    banner.setMessage(getBannerMessage(model, microphoneControls.microphone)),
  );

  panes.append(
    h(
      "section.card.pane.summary-pane",
      { "aria-label": "Summary" },
      h("header.pane-header", tabs.element),
      Object.values(tabViews).map((view) => view.element),
    ),
    h("aside.pane.outcomes-pane", { "aria-label": "Outcomes" }, outcomes),
    h(
      "section.card.pane.transcript-pane",
      { "aria-label": "Transcript" },
      h("header.pane-header", search.box, transcript.disfluencyCheckbox),
      search.results,
      transcript.body,
      transcript.latestButton,
      player.element,
    ),
  );
  const header = createHeader(model, microphoneControls.element);
  const element = h(".meeting", header, banner.element, timeline.element, panes, bottomNav.element);
  element.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-time]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (getSelection().isCollapsed || !link.contains(getSelection().anchorNode)) {
      seekTo(Number(link.dataset.time), model.utterancesById.get(Number(link.dataset.utterance)));
    }
  });

  let initialTime = params.has("at") ? Number(params.get("at")) || 0 : null;
  connectModel(model, signal, () => {
    if (initialTime !== null) seekTo(initialTime, undefined, false);
    initialTime = null;
  });

  const focusPane = (pane) => Object.assign(pane, { tabIndex: 0 }).focus();
  function focusTab(name) {
    tabs.select(name);
    focusPane(tabViews[name].element);
  }
  function focusSearch() {
    bottomNav.select("transcript");
    search.focus();
  }
  function focusOutcomes() {
    bottomNav.select("outcomes");
    focusPane(outcomes);
  }
  function focusLatestWords() {
    search.clearQuery();
    bottomNav.select("transcript");
    transcript.enableAutoScroll();
    focusPane(transcript.body);
  }
  const canSpeak = session.write || session.invitation;
  const shortcuts = {
    "/": ["Search this meeting", focusSearch],
    s: ["Summary", () => focusTab("topics")],
    c: ["Catch me up", () => focusTab("digest")],
    q: ["Questions and answers", () => focusTab("questions")],
    o: ["Decisions, actions and open questions", focusOutcomes],
    l: ["The latest words", focusLatestWords],
    d: ["Show or hide disfluencies", transcript.toggleDisfluencies],
    p: ["Play or pause the recording", player.togglePlayback],
    ...(canSpeak && { m: ["Join, mute or unmute", microphoneControls.joinOrToggleMute] }),
  };
  const onMount = () => canSpeak && params.has("join") && microphoneControls.openJoinDialog();
  return { element, shortcuts, onMount };
}
