// Synchronises a model: loads the summary, then the transcript's pages while events stream in.

import { fetchJson, getApiUrl, getMeetingPath, pollJson } from "../api.js";

const EVENT_TYPES = [
  "utterance",
  "link",
  "segment",
  "note",
  "suggestion",
  "status",
  "deleted",
  "caption",
  "presence",
];
const FIRST_PAGE_SIZE = 200;
const PAGE_SIZE = 2500;
// The server sends a `presence` event every second, which serves as the heartbeat.
const HEARTBEAT_TIMEOUT_MS = 6000;
// Browsers allow six connections per host, so a hidden tab closes its connection.
const HIDDEN_TIMEOUT_MS = 20000;

export function connectModel(model, signal, onLoaded) {
  const path = getMeetingPath(model.id);
  let [eventSource, cursor, loadController] = [null, null, null];
  let [lastEventAt, lastVisibleAt] = [0, Date.now()];

  function setConnectionState(state) {
    if (model.connectionState !== state) model.markChanged("presence");
    model.connectionState = state;
  }

  function closeEventSource() {
    eventSource?.close();
    eventSource = null;
  }

  function onConnectionLost() {
    closeEventSource();
    // EventSource hides the status. If it was 401, this request makes the router ask to sign in.
    pollJson(`${path}/utterances`, { limit: 1 }).catch(() => {});
    setConnectionState("disconnected");
  }

  async function loadMeeting() {
    loadController = new AbortController();
    const loadSignal = AbortSignal.any([signal, loadController.signal]);
    async function loadPageAfter(lastUtterance) {
      const query = {
        after: lastUtterance?.id,
        limit: lastUtterance ? PAGE_SIZE : FIRST_PAGE_SIZE,
      };
      const page = await fetchJson(`${path}/utterances`, query, loadSignal);
      for (const utterance of page) model.applyEvent(utterance);
      return page.at(-1);
    }
    try {
      const state = await fetchJson(path, {}, loadSignal);
      // The first page is applied first, so that colours are assigned in speaking order.
      let lastUtterance = await loadPageAfter();
      model.listing = state.listing;
      const events = [
        state.status,
        state.presence,
        ...state.segments,
        ...state.links,
        ...state.notes,
        ...state.suggestions,
      ];
      for (const event of events) if (event) model.applyEvent(event);
      cursor = state.cursor;
      openEventSource();
      while (lastUtterance) lastUtterance = await loadPageAfter(lastUtterance);
      onLoaded();
    } catch (error) {
      if (loadSignal.aborted) return;
      closeEventSource();
      // The event stream accepts a meeting that does not exist yet.
      cursor = error.status === 404 ? "" : null;
      if (cursor === "") openEventSource();
      else setConnectionState("disconnected");
    } finally {
      loadController = null;
    }
  }

  function openEventSource() {
    eventSource = new EventSource(getApiUrl(`${path}/events`, { after: cursor }));
    lastEventAt = Date.now();
    eventSource.onopen = () => {
      model.captionsBySpeaker.clear();
      model.markChanged("caption");
    };
    eventSource.onerror = onConnectionLost;
    eventSource.addEventListener("reset", () => {
      closeEventSource();
      loadController?.abort();
      cursor = null;
      model.clear();
    });
    for (const type of EVENT_TYPES) {
      eventSource.addEventListener(type, ({ data, lastEventId }) => {
        [lastEventAt, cursor] = [Date.now(), lastEventId || cursor];
        if (type === "deleted") loadController?.abort();
        model.applyEvent(JSON.parse(data));
        setConnectionState("open");
      });
    }
  }

  function checkConnection() {
    if (!document.hidden) lastVisibleAt = Date.now();
    if (Date.now() - lastVisibleAt > HIDDEN_TIMEOUT_MS) closeEventSource();
    else if (eventSource && Date.now() - lastEventAt > HEARTBEAT_TIMEOUT_MS) onConnectionLost();
    else if (!eventSource && !loadController) cursor === null ? loadMeeting() : openEventSource();
  }

  const timer = setInterval(checkConnection, 1000);
  document.addEventListener("visibilitychange", checkConnection, { signal });
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    closeEventSource();
  });
  checkConnection();
}
