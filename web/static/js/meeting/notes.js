// Decisions, action items, open questions and suggestions, and a call's reason and outcome.

import { h, reconcileList, setText } from "../dom.js";
import { formatTimestamp } from "../format.js";
import { createIcon } from "../icons.js";
import { createButton } from "../widgets.js";
import { createSpeakerName, createTimeLink } from "./lines.js";

export const NOTE_LABELS = {
  decision: "Decision",
  action: "Action item",
  open_question: "Open question",
};
const PAGE_SIZE = 30;

/** Whether an utterance between the two lines has text, or is not loaded. */
function hasSkippedText(model, previousLine, line) {
  for (let id = previousLine.utterance + 1; id < line.utterance; id++)
    if (model.utterancesById.get(id)?.text !== "") return true;
  return false;
}

/** Joins each speaker's consecutive `lines`, with an ellipsis where utterances were skipped. */
function mergePassage(model, lines) {
  const turns = [];
  lines.forEach((line, index) => {
    const hasGap = index > 0 && hasSkippedText(model, lines[index - 1], line);
    if (turns.at(-1)?.line.speaker !== line.speaker) turns.push({ line, parts: [] });
    const { parts } = turns.at(-1);
    const separator = `${parts.length ? " " : ""}${hasGap ? "… " : ""}`;
    parts.push({ role: line.role, text: separator + line.text });
  });
  return turns;
}

function createTurn(model, { line: { speaker, start, utterance }, parts }) {
  const content = parts.map(({ role, text }) => (role === "question" ? h("b", text) : text));
  const time = h("time", formatTimestamp(start));
  const source = h("span.source", createSpeakerName(model, speaker), time);
  const link = createTimeLink(model, "a.note", start, source, h("bdi", content));
  link.dataset.utterance = utterance;
  return link;
}

function createNoteItem(model, { type, kind, lines, owner, due }) {
  const details = [
    owner && h("span", "Owner: ", h("bdi", model.getSpeakerName(owner))),
    due && h("span", "Due: ", h("bdi", due)),
  ].filter(Boolean);
  return h(
    "li",
    type === "suggestion" && h(`p.note-kind.${kind}`, createIcon(kind), NOTE_LABELS[kind]),
    mergePassage(model, lines).map((turn) => createTurn(model, turn)),
    details.length > 0 && h("p.note-details", details),
  );
}

function renderNotes(model, list, notes) {
  reconcileList(list, notes, {
    getKey: (note) => note.id,
    // The turns are part of the version because an ellipsis depends on the loaded utterances.
    getVersion: ({ lines, owner, due }) =>
      JSON.stringify([model.namesVersion, owner, due, mergePassage(model, lines)]),
    createNode: (note) => createNoteItem(model, note),
  });
}

/** The latest page of `getNotes()`. `onCount` receives their total number after each render. */
function createPagedList(model, eventType, getNotes, onCount) {
  let limit = PAGE_SIZE;
  const list = h("ul");
  const moreButton = createButton("Show earlier", null, showMoreNotes, ".plain");
  function showMoreNotes() {
    limit += PAGE_SIZE;
    render();
  }
  function render() {
    const notes = getNotes();
    renderNotes(model, list, notes.slice(-limit));
    moreButton.hidden = notes.length <= limit;
    onCount(notes.length);
  }
  model.subscribe([eventType, "status", "utterance"], render);
  return [moreButton, list];
}

export function createNoteSection(model, kind) {
  const [countLabel, emptyLabel] = [h("span.count"), h("p.hint")];
  const getNotes = () => model.notes.filter((note) => note.kind === kind);
  const list = createPagedList(model, "note", getNotes, (count) => {
    setText(countLabel, String(count));
    setText(emptyLabel, model.isLive ? "None yet" : "None");
    emptyLabel.hidden = count > 0;
  });
  const heading = h("h2", createIcon(kind), `${NOTE_LABELS[kind]}s`, countLabel);
  return h(`section.notes.${kind}`, heading, emptyLabel, list);
}

export function createSuggestionSection(model) {
  const countLabel = h("span.count");
  const element = h(
    "details.notes.suggestions",
    h("summary", h("h2", createIcon("down"), "Suggestions", countLabel)),
    h("p.hint", "Less certain, and not in the minutes."),
  );
  const getSuggestions = () => model.suggestions;
  const list = createPagedList(model, "suggestion", getSuggestions, (count) => {
    setText(countLabel, String(count));
    element.hidden = count === 0;
  });
  element.append(...list);
  return element;
}

/** `field` is the status field to show: "reason" or "outcome". */
export function createCallSection(model, field, heading, icon) {
  const list = h("ul");
  const element = h(`section.notes.call-${field}`, h("h2", createIcon(icon), heading), list);
  model.subscribe(["status", "utterance"], () => {
    const lines = model.status?.[field] ?? [];
    element.hidden = lines.length === 0;
    renderNotes(model, list, lines.length ? [{ id: field, lines }] : []);
  });
  return element;
}
