// A meeting's state, built from its events. Subscribers are notified at most once per frame.

const COLOR_COUNT = 8;

/** The notes that are not withdrawn, in time order. */
function listCurrentNotes(notesById) {
  return [...notesById.values()]
    .filter((note) => !note.withdrawn)
    .sort((a, b) => a.lines[0].start - b.lines[0].start || a.id - b.id);
}

export class MeetingModel {
  #subscriptions = [];
  #changedTypes = new Set();
  #colorIndexes = new Map();

  constructor(id) {
    this.id = id;
    this.connectionState = "connecting"; // or "open", "disconnected"
    this.presence = null;
    this.lastUtteranceAt = Date.now();
    // Incremented when speaker names change, to invalidate the nodes that display one.
    this.namesVersion = 0;
    this.clear();
  }

  clear() {
    this.status = this.listing = null;
    this.isDeleted = false;
    this.segmentsById = new Map();
    this.notesById = new Map();
    this.suggestionsById = new Map();
    this.linksById = new Map();
    this.utterancesById = new Map();
    this.captionsBySpeaker = new Map();
    this.utterances = []; // sorted by start time
    this.talkTimes = new Map(); // seconds, by speaker
    this.transcriptEnd = 0;
    this.namesVersion += 1;
    this.markChanged("names");
  }

  get title() {
    return this.pending?.title ?? this.status?.title ?? this.id;
  }

  /** The changes that the server has stored and no worker has processed yet, if any. */
  get pending() {
    return this.isDeleted ? null : this.presence?.pending;
  }

  get isLive() {
    const state = this.pending?.state ?? this.status?.state;
    return !this.isDeleted && (state !== "ended" || this.presence?.sources.length > 0);
  }

  get duration() {
    const clock = this.isLive && this.presence?.clock;
    return Math.max(this.transcriptEnd, this.status?.duration ?? 0, clock || 0);
  }

  get segments() {
    return [...this.segmentsById.values()].sort((a, b) => a.id - b.id);
  }

  get notes() {
    return listCurrentNotes(this.notesById);
  }

  get suggestions() {
    return listCurrentNotes(this.suggestionsById);
  }

  getSpeakerName(speaker) {
    const sources = [this.pending?.names, this.status?.names];
    return sources.find((names) => names && Object.hasOwn(names, speaker))?.[speaker] ?? speaker;
  }

  /** Assigns the next colour on the first call for `speaker`. */
  getSpeakerColor(speaker) {
    const indexes = this.#colorIndexes;
    if (!indexes.has(speaker)) indexes.set(speaker, indexes.size % COLOR_COUNT);
    return `var(--speaker-${indexes.get(speaker)})`;
  }

  /** The index in `utterances` of the first one that starts at or after `seconds`. */
  findUtteranceIndex(seconds) {
    let [low, high] = [0, this.utterances.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.utterances[middle].start < seconds) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  applyEvent(event) {
    if (event.type === "deleted") {
      this.clear();
      this.isDeleted = true;
    } else if (event.type === "presence") this.#applyPresence(event);
    else if (event.type === "caption") {
      if (event.text || event.interim) this.captionsBySpeaker.set(event.speaker, event);
      else this.captionsBySpeaker.delete(event.speaker);
    } else if (event.type === "status") this.#applyStatus(event);
    else this.#upsertEvent(event);
    this.markChanged(event.type);
  }

  #applyPresence(presence) {
    this.#compareNames(this.pending?.names, presence.pending?.names);
    if (this.pending?.state !== presence.pending?.state) this.markChanged("status");
    this.presence = presence;
  }

  #compareNames(oldNames = {}, newNames = {}) {
    if (JSON.stringify(oldNames) === JSON.stringify(newNames)) return;
    this.namesVersion += 1;
    this.markChanged("names");
  }

  #applyStatus(status) {
    if (this.status?.revision > status.revision) return;
    this.#compareNames(this.status?.names, status.names);
    if (status.state === "ended") this.captionsBySpeaker.clear();
    [this.status, this.isDeleted] = [status, false];
  }

  #upsertEvent(event) {
    const eventsById = {
      segment: this.segmentsById,
      note: this.notesById,
      suggestion: this.suggestionsById,
      link: this.linksById,
      utterance: this.utterancesById,
    }[event.type];
    const previous = eventsById.get(event.id);
    if (previous?.revision > event.revision) return;
    eventsById.set(event.id, event);
    if (event.type !== "utterance") return;
    const { utterances, talkTimes } = this;
    if (previous) {
      utterances[utterances.indexOf(previous, this.findUtteranceIndex(previous.start))] = event;
      return;
    }
    this.lastUtteranceAt = Date.now();
    this.getSpeakerColor(event.speaker);
    utterances.splice(this.findUtteranceIndex(event.start + 1e-6), 0, event);
    talkTimes.set(event.speaker, (talkTimes.get(event.speaker) ?? 0) + event.end - event.start);
    this.transcriptEnd = Math.max(this.transcriptEnd, event.end);
  }

  /** Calls `callback` now, and after each change to one of the event `types` or to the names. */
  subscribe(types, callback) {
    this.#subscriptions.push([[...types, "names"], callback]);
    callback();
  }

  markChanged(type) {
    if (!this.#changedTypes.size) requestAnimationFrame(() => this.#notifySubscribers());
    this.#changedTypes.add(type);
  }

  #notifySubscribers() {
    const changedTypes = this.#changedTypes;
    this.#changedTypes = new Set();
    for (const [types, callback] of this.#subscriptions)
      if (types.some((type) => changedTypes.has(type))) callback();
  }
}
