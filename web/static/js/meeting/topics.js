// The summary tab (segments and their extracts) and the Q&A tab (questions and their answers).

import { h, isScrolledToBottom, reconcileList, setChildren, setText } from "../dom.js";
import { formatTimestamp } from "../format.js";
import { createButton, createEmptyState } from "../widgets.js";
import { renderLines } from "./lines.js";

const PAGE_SIZE = 40;

export const getTopicTitle = (segment) => segment.title || `Topic ${segment.id + 1}`;

function createTopicCard({ id }) {
  const children = [h("header"), h("p.keywords"), h("ul.lines")];
  return h("article.topic", { "data-topic": id, tabindex: -1 }, children);
}

function renderTopic(model, card, segment) {
  const version = `${model.namesVersion} ${segment.revision} ${model.isLive}`;
  if (card.dataset.version === version) return;
  card.dataset.version = version;
  const [header, keywords, lineList] = card.children;
  const isOpen = !segment.final && model.isLive;
  card.classList.toggle("open", isOpen);
  setChildren(
    header,
    h("span.number", segment.id + 1),
    h("h3", h("bdi", getTopicTitle(segment))),
    isOpen && h("span.pill.now", "Now"),
    h("time", `${formatTimestamp(segment.start)} – ${formatTimestamp(segment.end)}`),
  );
  setText(keywords, segment.keywords.join(" · "));
  renderLines(model, lineList, segment.extract);
}

export function createTopicsView(model) {
  const [list, placeholder] = [h(""), h("")];
  const element = h(".pane-body.topics", placeholder, list);
  // A live meeting auto-scrolls to its latest topic until the user scrolls up.
  let [autoScroll, lastScrollTop] = [true, 0];
  function onScroll() {
    if (element.clientHeight)
      autoScroll =
        isScrolledToBottom(element) || (autoScroll && element.scrollTop >= lastScrollTop);
    lastScrollTop = element.scrollTop;
  }
  element.addEventListener("scroll", onScroll, { passive: true });
  const resizeObserver = new ResizeObserver(() => {
    if (autoScroll && model.isLive) element.scrollTop = element.scrollHeight;
    lastScrollTop = element.scrollTop;
  });
  for (const target of [element, list]) resizeObserver.observe(target);

  model.subscribe(["segment", "status"], () => {
    reconcileList(list, model.segments, {
      getKey: (segment) => segment.id,
      createNode: createTopicCard,
      updateNode: (card, segment) => renderTopic(model, card, segment),
    });
    const [heading, detail] = model.isLive
      ? [
          "No summary yet",
          "It appears here after the first few sentences, and grows as people speak.",
        ]
      : model.pending
        ? ["No summary yet", "It appears here when a worker has processed this meeting."]
        : ["No summary", "Nothing was said in this meeting."];
    setChildren(
      placeholder,
      !model.segmentsById.size && createEmptyState("lines", heading, detail),
    );
  });

  function scrollToTopic(segmentId) {
    const card = list.querySelector(`[data-topic="${segmentId}"]`);
    autoScroll = false;
    card.scrollIntoView({ block: "start" });
    card.focus({ preventScroll: true });
  }
  return { element, scrollToTopic };
}

export function createQuestionsView(model) {
  let limit = PAGE_SIZE;
  const list = h("ul.lines.spaced");
  const emptyState = createEmptyState(
    "open_question",
    "No answered questions yet",
    "Each question appears here with its answer.",
  );
  const moreButton = createButton("Show earlier questions", null, () => {
    limit += PAGE_SIZE;
    render();
  });
  const element = h(".pane-body", { hidden: true }, emptyState, list, moreButton);

  function getRegionLines({ question, answer }) {
    const toLine = (id, role) => ({
      ...model.utterancesById.get(id),
      utterance: id,
      role,
      region: question,
    });
    const lines = [toLine(question, "question"), ...answer.map((id) => toLine(id, "answer"))];
    return lines.filter(({ text }) => text);
  }

  function render() {
    if (element.hidden) return;
    const links = [...model.linksById.values()].sort((a, b) => b.question - a.question);
    renderLines(model, list, links.slice(0, limit).flatMap(getRegionLines));
    [emptyState.hidden, moreButton.hidden] = [links.length > 0, links.length <= limit];
  }
  model.subscribe(["link", "utterance"], render);
  return { element, render };
}
