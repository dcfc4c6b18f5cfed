// The client of the audio socket. It keeps each frame until the server acknowledges that its words
// are stored, and after a disconnection it resumes the stream and resends the rest.

const RETRY_DELAY_MS = 1000;
// The server sends an acknowledgement twice per second, which serves as the heartbeat.
const HEARTBEAT_TIMEOUT_MS = 6000;
// A restarted server may have to load its recogniser first.
const HANDSHAKE_TIMEOUT_MS = 30000;
// The WebSocket close codes that do not mean that the server rejected the stream.
const RETRYABLE_CLOSE_CODES = [1001, 1005, 1006, 1011, 1012, 1013];
// Any code but 1000 and 1001 tells the server that the stream may resume.
const INTERRUPTED_CLOSE_CODE = 4001;
// Acknowledged audio is resent for this long, as context for the recogniser.
const CONTEXT_SECONDS = 2;
const TIME_TOLERANCE_SECONDS = 0.002;

export class AudioSocket {
  // The frames to resend, as `{start, end, samples}` in meeting time.
  #frames = [];
  #storedUntil = 0;
  // The last command, "flush" or "eof", if no frame has followed it.
  #command = null;
  #sentUntil = null;
  #socket = null;
  #isOpen = false;
  #timer;

  /**
   * `listener` has `onOpen({speaker, stored})`, `onInterrupt()` and `onClose(reason)`. `reason` is
   * null if the stream finished with everything stored.
   */
  constructor(url, sampleRate, listener) {
    [this.url, this.sampleRate, this.listener] = [new URL(url), sampleRate, listener];
    this.url.protocol = this.url.protocol.replace("http", "ws");
    this.url.searchParams.set("sample_rate", sampleRate);
    this.url.searchParams.set("ack", 1);
    this.#connect();
  }

  get unacknowledgedSeconds() {
    const getSeconds = ({ start, end }) => Math.max(0, end - Math.max(start, this.#storedUntil));
    return this.#frames.reduce((total, frame) => total + getSeconds(frame), 0);
  }

  sendFrame(start, samples) {
    const frame = { start, end: start + samples.length / this.sampleRate, samples };
    this.#frames.push(frame);
    this.#command = null;
    if (this.#isOpen) this.#transmitFrame(frame);
  }

  /** `command` is "flush" for a pause in the audio, or "eof" for its end. */
  sendCommand(command) {
    this.#command = command;
    if (this.#isOpen) this.#socket.send(JSON.stringify({ [command]: 1 }));
  }

  /** Closes the stream immediately, without calling the listener. */
  close(code = 1000) {
    clearTimeout(this.#timer);
    this.#isOpen = false;
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close(code);
  }

  get #isResuming() {
    return this.url.searchParams.has("resume");
  }

  #connect() {
    this.#socket = new WebSocket(this.url);
    this.#socket.onmessage = ({ data }) => this.#handleMessage(JSON.parse(data));
    this.#socket.onclose = ({ code, reason }) => {
      if (this.#isResuming && RETRYABLE_CLOSE_CODES.includes(code)) this.#reconnect();
      else this.#finish(reason || "the server cannot be reached");
    };
    if (this.#isResuming) this.#setTimer(() => this.#reconnect(), HANDSHAKE_TIMEOUT_MS);
  }

  #reconnect() {
    this.close(INTERRUPTED_CLOSE_CODE);
    this.#setTimer(() => this.#connect(), RETRY_DELAY_MS);
    this.listener.onInterrupt();
  }

  #finish(reason) {
    this.close();
    this.listener.onClose(reason);
  }

  #handleMessage(message) {
    if (message.eof) return this.#finish(null);
    this.#setTimer(() => this.#reconnect(), HEARTBEAT_TIMEOUT_MS);
    this.#storedUntil = Math.max(this.#storedUntil, message.stored);
    this.#frames = this.#frames.filter(({ end }) => end > this.#storedUntil - CONTEXT_SECONDS);
    if (!message.stream) return;
    this.url.searchParams.set("resume", message.stream);
    this.url.searchParams.set("speaker", message.speaker);
    [this.#isOpen, this.#sentUntil] = [true, null];
    for (const frame of this.#frames) this.#transmitFrame(frame);
    if (this.#command) this.sendCommand(this.#command);
    this.listener.onOpen(message);
  }

  #transmitFrame({ start, end, samples }) {
    if (this.#sentUntil === null || Math.abs(start - this.#sentUntil) > TIME_TOLERANCE_SECONDS)
      this.#socket.send(JSON.stringify({ start }));
    this.#socket.send(samples);
    this.#sentUntil = end;
  }

  #setTimer(callback, delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(callback, delay);
  }
}
