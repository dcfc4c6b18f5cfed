// The home page: live and past meetings, search, uploads and meeting creation.

import { getMeetingHref, getMeetingPath, pollJson, sendRequest, session } from "./api.js";
import { h, reconcileList, startPolling } from "./dom.js";
import { getBacklogMessage, getFailureMessage } from "./failures.js";
import { formatCount, formatDateTime, formatDuration, formatTimestamp } from "./format.js";
import { mergePendingMeetings } from "./pending-meetings.js";
import { createSearch } from "./search.js";
import { createUploader } from "./uploads.js";
import {
  createBanner,
  createButton,
  createEmptyState,
  createField,
  openDialog,
} from "./widgets.js";

const PAGE_SIZE = 50;

function createMeetingRow(listing) {
  const livePill = listing.state === "live" && h("span.pill.live", "Live");
  return h(
    "a.meeting-row",
    { href: getMeetingHref(listing.meeting) },
    h("span.row-title", h("bdi", listing.title ?? listing.meeting), livePill),
    h("span.row-topics"),
    h("span.row-date", formatDateTime(listing.started)),
    h("span.row-size"),
  );
}

function renderMeetingRows(list, listings) {
  list.parentElement.hidden = !listings.length;
  reconcileList(list, listings, {
    getKey: (listing) => listing.meeting,
    getVersion: (listing) => listing.title,
    createNode: createMeetingRow,
    updateNode(row, { topics, duration, words, isPending }) {
      const size = `${formatDuration(duration)} · ${formatCount(words, "word")}`;
      row.children[1].textContent = topics.join(" · ") || "No topics yet";
      row.children[3].textContent = isPending ? "Summary pending" : size;
    },
  });
}

function createResultRow({ meeting, title, name, start }, content) {
  const source = [
    h("bdi", title ?? meeting),
    " · ",
    h("bdi", name),
    ` · ${formatTimestamp(start)}`,
  ];
  const href = getMeetingHref(meeting, { at: start });
  return h("a.search-result", { href }, h("span.hint", source), h("bdi", content));
}

function openNewMeetingDialog() {
  openDialog("New meeting", createField("Title", "title", { placeholder: "Weekly planning" }), {
    submitLabel: "Create",
    async onSubmit({ title }) {
      // The id is in URLs and Kafka keys, which outlast a deletion, so it omits the title.
      const parts = crypto.getRandomValues(new Uint32Array(2));
      const meetingId = `meeting-${Array.from(parts, (part) => part.toString(36)).join("")}`;
      await sendRequest("PATCH", getMeetingPath(meetingId), { body: { title } });
      location.hash = getMeetingHref(meetingId, { join: 1 });
    },
  });
}

export function createHomePage(signal) {
  let [offset, isSearching] = [0, false];
  const banner = createBanner();
  const [liveList, pastList] = [h(".card.rows"), h(".card.rows")];
  function changePage(step) {
    offset += step * PAGE_SIZE;
    refreshMeetings();
  }
  const newerButton = createButton("Newer", null, () => changePage(-1));
  const olderButton = createButton("Older", null, () => changePage(1));
  const emptyState = h(
    ".card.no-meetings",
    createEmptyState(
      "speech",
      "No meetings yet",
      "Start one with your microphone, drop a recording or a transcript on this page, or run ",
      h("code", "livegist serve --demo"),
      " to watch an example.",
    ),
  );
  const element = h(".scroll-container");
  const uploader = createUploader(element, signal);
  const lists = h(
    "",
    { hidden: true },
    h("section", h("h2", "Live now"), liveList),
    uploader.queue,
    emptyState,
    h("section", h("h2", "Past"), pastList),
    h(".actions", newerButton, olderButton),
  );
  const onToggle = (hasQuery) => (lists.hidden = isSearching = hasQuery);
  const search = createSearch("search", "Search everything said", createResultRow, onToggle);
  search.results.classList.add("card");

  async function refreshMeetings() {
    const query = { limit: PAGE_SIZE, offset, uploads: false };
    const requests = [pollJson("meetings", query), pollJson("backlog")];
    const responses = await Promise.all(requests).catch((error) =>
      banner.setMessage(getFailureMessage(error)),
    );
    if (!responses) return;
    const [page, backlog] = responses;
    banner.setMessage(getBacklogMessage(backlog));
    const listings = mergePendingMeetings(page.meetings, backlog.meetings, offset === 0);
    const { live = [], ended = [] } = Object.groupBy(listings, ({ state }) =>
      state === "live" ? "live" : "ended",
    );
    renderMeetingRows(liveList, live);
    renderMeetingRows(pastList, ended);
    [lists.hidden, emptyState.hidden] = [isSearching, page.total + listings.length > 0];
    [newerButton.hidden, olderButton.hidden] = [offset === 0, offset + PAGE_SIZE >= page.total];
  }

  const buttons = session.write && [
    uploader.controls,
    createButton("New meeting", "plus", openNewMeetingDialog, ".primary"),
  ];
  const header = h("header.page-header", h("h1", "Meetings"), search.box, buttons);
  element.append(
    h(".page-content", header, banner.element, uploader.transfer, search.results, lists),
  );
  startPolling(signal, 2000, refreshMeetings);
  const shortcuts = {
    "/": ["Search", search.focus],
    ...(session.write && { n: ["New meeting", openNewMeetingDialog] }),
  };
  return { element, shortcuts };
}
