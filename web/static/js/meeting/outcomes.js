// The outcomes pane: a call's reason and outcome, talk time, notes and suggestions.

import { getMeetingPath, sendRequest, session } from "../api.js";
import { h, reconcileList, setText } from "../dom.js";
import { formatTimestamp } from "../format.js";
import { createIcon } from "../icons.js";
import { createField, createIconButton, openDialog } from "../widgets.js";
import { createSpeakerName } from "./lines.js";
import {
  NOTE_LABELS,
  createCallSection,
  createNoteSection,
  createSuggestionSection,
} from "./notes.js";

function openRenameSpeakerDialog(model, speaker) {
  const field = createField("Name", "name", { value: model.getSpeakerName(speaker) });
  openDialog("Rename speaker", field, {
    submitLabel: "Rename",
    onSubmit: ({ name }) =>
      sendRequest("PATCH", getMeetingPath(model.id), { body: { names: { [speaker]: name } } }),
  });
}

function createSpeakerRow(model, speaker) {
  const indicator = h("span.connected-indicator", { title: "Connected" }, createIcon("mic"));
  const onRename = () => openRenameSpeakerDialog(model, speaker);
  return h(
    "li.speaker",
    { "--speaker-color": model.getSpeakerColor(speaker) },
    h("span.speaker-label", createSpeakerName(model, speaker), indicator),
    h("span.talk-bar"),
    h("span.talk-value"),
    session.write &&
      createIconButton(`Rename ${model.getSpeakerName(speaker)}`, "pencil", onRename),
  );
}

function createTalkTimeList(model) {
  const [list, emptyLabel] = [h("ul"), h("p.hint", "Nobody yet")];
  model.subscribe(["utterance", "presence"], () => {
    const connectedSpeakers = new Set(model.presence?.sources.map((source) => source.speaker));
    const speakers = [...new Set([...model.talkTimes.keys(), ...connectedSpeakers])];
    const totalSeconds =
      [...model.talkTimes.values()].reduce((sum, seconds) => sum + seconds, 0) || 1;
    emptyLabel.hidden = speakers.length > 0;
    reconcileList(list, speakers, {
      getKey: (speaker) => speaker,
      getVersion: () => model.namesVersion,
      createNode: (speaker) => createSpeakerRow(model, speaker),
      updateNode(row, speaker) {
        const seconds = model.talkTimes.get(speaker) ?? 0;
        const percentage = `${Math.round((100 * seconds) / totalSeconds)}%`;
        row.style.setProperty("--talk-percentage", percentage);
        row.querySelector(".connected-indicator").hidden = !connectedSpeakers.has(speaker);
        setText(row.querySelector(".talk-value"), `${formatTimestamp(seconds)} · ${percentage}`);
      },
    });
  });
  return h("section.notes.talk-time", h("h2", createIcon("people"), "Talk time"), emptyLabel, list);
}

export function createOutcomesView(model) {
  return h(
    ".pane-body.outcomes",
    createCallSection(model, "reason", "Reason", "speech"),
    createCallSection(model, "outcome", "Outcome", "decision"),
    createTalkTimeList(model),
    Object.keys(NOTE_LABELS).map((kind) => createNoteSection(model, kind)),
    createSuggestionSection(model),
  );
}
