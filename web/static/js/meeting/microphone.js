// Streams the microphone to a meeting. It captures only between a completed join and Leave.

import { getApiUrl, getMeetingPath } from "../api.js";
import { formatDuration } from "../format.js";
import { openAudioInput } from "./audio-input.js";
import { AudioSocket } from "./audio-socket.js";

export const MAX_UNSTORED_SECONDS = 600;
// A frame that is this late by the wall clock follows a suspension of the audio device.
const MAX_DRIFT_SECONDS = 1;
const OVERFLOW_MESSAGE =
  `Your microphone is off: ${formatDuration(MAX_UNSTORED_SECONDS)} of audio is waiting ` +
  "for the server. Keep this tab open until it has been sent.";

export class Microphone {
  // "finishing" follows Leave: nothing is captured, and the remaining audio is being stored.
  state = "off"; // or "connecting", "on", "finishing"
  isInterrupted = false;
  isMuted = false;
  speaker = null;
  #input;
  #socket;
  #accessUrl;
  #rejectJoin;
  // Meeting time 0 in Unix seconds, and the meeting time of the next frame.
  #origin;
  #nextStart;

  /** `listener` has `onChange()`, `onLevel(level)` (0 to 1) and `onError(message)`. */
  constructor(meetingId, listener) {
    [this.meetingId, this.listener] = [meetingId, listener];
  }

  /** Resolves once the server has accepted the stream. Aborting `signal` cancels a pending join. */
  async start(params, signal) {
    const input = await openAudioInput(signal);
    if (signal.aborted || this.state !== "off") {
      input.close();
      signal.throwIfAborted();
      return;
    }
    [this.#input, this.isMuted] = [input, false];
    input.node.port.onmessage = ({ data }) => this.#handleFrame(data);
    input.track.onended = () => this.#stopWithError("The microphone was unplugged.");
    signal.addEventListener("abort", () => this.state === "connecting" && this.stop());
    const path = getMeetingPath(this.meetingId);
    this.#accessUrl = getApiUrl(`${path}/utterances`, { limit: 1 });
    this.#setState("connecting");
    await new Promise((resolve, reject) => {
      this.#rejectJoin = reject;
      this.#socket = new AudioSocket(getApiUrl(`${path}/audio`, params), input.sampleRate, {
        onOpen: (greeting) => resolve(this.#handleOpen(greeting)),
        onInterrupt: () => this.#handleInterrupt(),
        onClose: (reason) => this.#handleClose(reason),
      });
    });
  }

  /** Stops capturing at once. Audio that is not yet stored is still delivered. */
  stop() {
    if (this.state === "connecting") this.#handleClose("the join was cancelled");
    if (this.state !== "on") return;
    this.#input.close();
    this.#socket.sendCommand("eof");
    this.#setState("finishing");
  }

  toggleMute() {
    if (this.state !== "on") return;
    this.isMuted = !this.isMuted;
    this.#input.track.enabled = !this.isMuted;
    if (this.isMuted) this.#socket.sendCommand("flush");
    this.listener.onChange();
  }

  #handleOpen({ speaker, stored }) {
    [this.speaker, this.isInterrupted] = [speaker, false];
    if (this.state === "connecting") {
      [this.#origin, this.#nextStart] = [Date.now() / 1000 - stored, stored];
      this.state = "on";
    }
    this.listener.onChange();
  }

  /** A browser hides the status of a failed handshake, so a request checks the permission. */
  async #handleInterrupt() {
    this.isInterrupted = true;
    this.listener.onChange();
    const socket = this.#socket;
    const response = await fetch(this.#accessUrl, { signal: AbortSignal.timeout(5000) }).catch(
      () => null,
    );
    if ([401, 403].includes(response?.status) && socket === this.#socket && this.isInterrupted)
      this.#handleClose("you no longer have access to this meeting");
  }

  #handleClose(reason) {
    const [previousState, lostSeconds] = [this.state, this.#socket.unacknowledgedSeconds];
    this.#socket.close();
    this.#input.close();
    this.isInterrupted = false;
    this.#setState("off");
    if (previousState === "connecting") this.#rejectJoin(new Error(`Cannot join: ${reason}.`));
    else if (reason) {
      const loss =
        lostSeconds >= 1 ? ` The last ${formatDuration(lostSeconds)} of audio was not stored.` : "";
      this.listener.onError(`Your microphone is off: ${reason}.${loss}`);
    }
  }

  #handleFrame({ samples, capturedAt }) {
    if (this.state !== "on") return;
    const duration = samples.length / this.#input.sampleRate;
    const wallStart = capturedAt / 1000 - this.#origin - duration;
    const start = wallStart > this.#nextStart + MAX_DRIFT_SECONDS ? wallStart : this.#nextStart;
    this.#nextStart = start + duration;
    const peak = samples.reduce((maximum, sample) => Math.max(maximum, sample), 0);
    this.listener.onLevel(this.isMuted ? 0 : Math.sqrt(peak / 32767));
    if (this.isMuted) return;
    this.#socket.sendFrame(start, samples);
    if (this.#socket.unacknowledgedSeconds >= MAX_UNSTORED_SECONDS)
      this.#stopWithError(OVERFLOW_MESSAGE);
  }

  #stopWithError(message) {
    this.stop();
    this.listener.onError(message);
  }

  #setState(state) {
    this.state = state;
    this.listener.onChange();
  }
}
