// A meeting's header: its title, its metadata and the meeting-level actions.

import { getMeetingPath, sendRequest, session } from "../api.js";
import { h, setText } from "../dom.js";
import { formatCount, formatDateTime, formatDuration, formatTimestamp } from "../format.js";
import {
  createButton,
  createField,
  createMenu,
  openDialog,
  runWithErrorToast,
} from "../widgets.js";
import { openInviteDialog } from "./invitation.js";

const EXPORT_FORMATS = [
  ["markdown", "Minutes (Markdown)"],
  ["html", "Minutes (web page)"],
  ["html", "Minutes with transcript (web page)", { transcript: true }],
  ["text", "Minutes (plain text)"],
  ["json", "Report (JSON)"],
  ["vtt", "Transcript (WebVTT)"],
  ["srt", "Transcript (SRT)"],
  ["chapters", "Chapters (WebVTT)"],
  ["audio", "Audio summary (MP3)"],
];

async function downloadExport(model, query) {
  const path = `${getMeetingPath(model.id)}/export`;
  const response = await sendRequest("GET", path, { query });
  const filename = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function getExportItems(model) {
  const formats = EXPORT_FORMATS.filter(
    ([format]) => format !== "audio" || model.presence?.recording,
  );
  return formats.map(([format, label, options]) => [
    label,
    () => downloadExport(model, { format, ...options }),
  ]);
}

/** Returns undefined unless the meeting is an upload that is not done. */
function getUploadLabel({ presence }) {
  return { waiting: "Waiting", reading: "Reading", failed: "Failed" }[presence?.upload?.state];
}

function getEditItems(model) {
  const path = getMeetingPath(model.id);
  const openRenameDialog = () =>
    openDialog("Rename meeting", createField("Title", "title", { value: model.title }), {
      submitLabel: "Rename",
      onSubmit: (body) => sendRequest("PATCH", path, { body }),
    });
  const openEndDialog = () =>
    openDialog(
      "End this meeting?",
      h("p", "Everyone is disconnected and the summary is finished."),
      {
        submitLabel: "End meeting",
        onSubmit: () => sendRequest("POST", `${path}/end`),
      },
    );
  const openDeleteDialog = () =>
    openDialog(
      "Delete this meeting?",
      h("p", "Its transcript, summary and recording are removed for good."),
      {
        submitLabel: "Delete",
        isDestructive: true,
        onSubmit: () => sendRequest("DELETE", path).then(() => (location.hash = "#/")),
      },
    );
  return [
    ["Rename…", openRenameDialog],
    model.isLive && !getUploadLabel(model) && ["End meeting…", openEndDialog],
    ["Delete…", openDeleteDialog, ".danger"],
  ];
}

export function createHeader(model, microphoneControls) {
  const [title, statePill, metadata] = [h("bdi"), h("span.pill"), h("span")];
  const recordingPill = h("span.pill.warn", "Recording");
  const openedAt = Date.now() / 1000;
  model.subscribe(["status", "presence", "utterance", "segment"], () => {
    const hasStarted = Boolean(model.status ?? model.pending);
    const isOnline = model.isLive && hasStarted && model.connectionState !== "disconnected";
    const uploadLabel = getUploadLabel(model);
    setText(title, model.title);
    statePill.className = isOnline && !uploadLabel ? "pill live" : "pill";
    recordingPill.hidden = !model.presence?.sources.some((source) => source.recorded);
    statePill.hidden = !hasStarted;
    const liveLabel = isOnline ? `Live ${formatTimestamp(model.duration)}` : "Offline";
    const endedLabel = model.pending?.state === "ended" ? "Ended, summary pending" : "Ended";
    setText(statePill, uploadLabel ?? (model.isLive ? liveLabel : endedLabel));
    const parts = [
      formatDateTime(model.listing?.started ?? model.pending?.since ?? openedAt),
      !model.isLive && !uploadLabel && formatDuration(model.duration),
      model.talkTimes.size && formatCount(model.talkTimes.size, "speaker"),
      model.segmentsById.size && formatCount(model.segmentsById.size, "topic"),
    ];
    setText(metadata, hasStarted ? parts.filter(Boolean).join(" · ") : "Not started");
    document.title = `${model.title} · livegist`;
  });
  const canSpeak = session.write || session.invitation;
  const onInvite = () => runWithErrorToast(() => openInviteDialog(model));
  return h(
    "header.meeting-header",
    h(".heading", h("h1", title), h("p.metadata", statePill, recordingPill, metadata)),
    h(
      ".controls",
      canSpeak && [microphoneControls, createButton("Invite", "link", onInvite, ".collapsible")],
      createMenu("Export", "download", () => getExportItems(model), ".collapsible"),
      session.write && createMenu("More", "more", () => getEditItems(model), ".square"),
    ),
  );
}
