// The audio player for a meeting's recording. It is hidden if there is no recording.

import { getApiUrl, getMeetingPath } from "../api.js";
import { h } from "../dom.js";
import { showToast } from "../widgets.js";

const PRE_ROLL_SECONDS = 0.2;

export function createPlayer(model, signal, onTimeUpdate) {
  const audio = h("audio", { controls: true, preload: "metadata", "aria-label": "Recording" });
  const element = h(".player", { hidden: true }, audio);
  const path = `${getMeetingPath(model.id)}/recording`;
  const loadRecording = () => (audio.src = getApiUrl(path, { at: Date.now() }));
  const getMeetingTime = () => audio.currentTime + PRE_ROLL_SECONDS;

  model.subscribe(["presence"], () => {
    element.hidden = !model.presence?.recording;
    const isRecording = model.presence?.sources.some((source) => source.recorded);
    const isStale =
      isRecording &&
      audio.paused &&
      !audio.currentTime &&
      model.transcriptEnd > audio.duration + 10;
    if (element.hidden) audio.pause();
    else if (!audio.src || isStale) loadRecording();
  });
  audio.addEventListener("timeupdate", () => audio.paused || onTimeUpdate(getMeetingTime()));
  signal.addEventListener("abort", () => {
    audio.removeAttribute("src");
    audio.load();
  });

  async function playFrom(seconds) {
    if (element.hidden) return;
    // A live recording may have grown since it was loaded. `duration` is NaN until it has loaded.
    if (!(seconds + 30 < audio.duration)) {
      loadRecording();
      await new Promise((resolve) => (audio.onloadedmetadata = audio.onerror = resolve));
    }
    if (audio.error) return showToast("This browser cannot play the recording.", { isError: true });
    if (seconds >= audio.duration) return showToast("The recording ends before this moment.");
    audio.currentTime = Math.max(0, seconds - PRE_ROLL_SECONDS);
    await audio.play().catch(() => {});
  }

  const togglePlayback = () =>
    element.hidden || (audio.paused ? playFrom(getMeetingTime()) : audio.pause());
  return { element, playFrom, togglePlayback };
}
