// Selects the banner message: the most severe reason why the page may be missing speech.

import { getBacklogMessage } from "../failures.js";
import { formatDuration, formatTimestamp } from "../format.js";
import { DISCONNECTED } from "../widgets.js";
import { MAX_UNSTORED_SECONDS } from "./microphone.js";

const MAX_SILENCE_SECONDS = 10;
const MAX_IDLE_SECONDS = 30;

const createWarning = (heading, detail) => ({ severity: "warn", heading, detail });
const createError = (heading, detail) => ({ severity: "error", heading, detail });

function getUploadMessage({ state, done, total, notice }) {
  if (state === "failed") return createError("The file could not be read.", notice);
  if (state === "waiting")
    return {
      heading: "Waiting for its turn.",
      detail: "Files are read one at a time.",
      progress: 0,
    };
  if (state === "done") return notice && createWarning("About this file:", notice);
  const detail = total ? `${formatTimestamp(done)} of ${formatTimestamp(total)}` : "";
  return { heading: "Reading the file.", detail, progress: total ? done / total : 0 };
}

function getInputMessage(model, presence, microphone) {
  const { sources } = presence;
  if (sources.length && sources.every(({ silent }) => silent > MAX_SILENCE_SECONDS)) {
    const seconds = Math.min(...sources.map(({ silent }) => silent));
    const hint = microphone.isMuted
      ? "You are muted."
      : "If people are speaking, check their microphones.";
    return createWarning("Hearing nothing.", `No sound for ${formatDuration(seconds)}. ${hint}`);
  }
  if ([...model.captionsBySpeaker.values()].some(({ interim }) => interim)) return null;
  const hasWords = model.utterances.length || model.captionsBySpeaker.size || model.status?.words;
  if (!sources.length && !hasWords)
    return { heading: "Hearing nothing yet.", detail: "Nobody is connected to this meeting." };
  const idleSeconds = presence.quiet ?? (Date.now() - model.lastUtteranceAt) / 1000;
  if (idleSeconds <= MAX_IDLE_SECONDS) return null;
  const duration = formatDuration(idleSeconds);
  return sources.length
    ? createWarning("Hearing no words.", `There is sound, but no speech for ${duration}.`)
    : createWarning(
        "Hearing nothing.",
        `Nobody is connected, and no words have come for ${duration}.`,
      );
}

export function getBannerMessage(model, microphone) {
  const { presence, connectionState, isLive } = model;
  if (microphone.isInterrupted) {
    const detail =
      microphone.state === "finishing"
        ? "Your microphone is off. Keep this tab open until your last words have been sent."
        : `This tab keeps up to ${formatDuration(MAX_UNSTORED_SECONDS)} of your speech, ` +
          "and sends it when the server is back.";
    return { ...DISCONNECTED, detail };
  }
  if (connectionState === "disconnected") return DISCONNECTED;
  if (model.isDeleted) return createWarning("This meeting has been deleted.");
  if (!presence) return null;
  const backlogMessage = (isLive || model.pending) && getBacklogMessage(presence);
  return (
    (presence.trouble && backlogMessage) ||
    (presence.upload && getUploadMessage(presence.upload)) ||
    backlogMessage ||
    (isLive && getInputMessage(model, presence, microphone)) ||
    (model.status?.english === false && {
      heading: "This is not English.",
      detail: "The summary uses only pauses and recurring words, and no word is dropped.",
    }) ||
    null
  );
}
