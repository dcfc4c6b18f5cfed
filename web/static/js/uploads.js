// The home page's uploads: sending files and directories, and the server's queue.

import {
  fetchJson,
  getErrorMessage,
  getMeetingHref,
  getMeetingPath,
  sendRequest,
  session,
  uploadFile,
} from "./api.js";
import { h, reconcileList, setText, startPolling } from "./dom.js";
import { formatCount, formatDateTime, formatTimestamp } from "./format.js";
import { createBanner, createButton, runWithErrorToast } from "./widgets.js";

const CONCURRENT_REQUESTS = 3;
const VISIBLE_PENDING_ROWS = 3;
const VISIBLE_FAILED_ROWS = 100;

// Module state, because a transfer continues while another page is shown.
const transfer = { queue: [], activeCount: 0, sentCount: 0, totalCount: 0, name: "", fraction: 0 };
let rejectedFiles = [];
const transferEvents = new EventTarget();
const notifyChange = () => transferEvents.dispatchEvent(new Event("change"));

addEventListener("beforeunload", (event) => transfer.activeCount && event.preventDefault());

const isHiddenPath = (path) => path.split("/").some((part) => part.startsWith("."));

async function sendQueuedFiles() {
  transfer.activeCount += 1;
  for (let item; (item = transfer.queue.shift()); ) {
    const { file, name, onAccepted } = item;
    try {
      const meetingId = await uploadFile(file, name, (fraction) => {
        Object.assign(transfer, { name, fraction });
        notifyChange();
      });
      onAccepted?.(meetingId);
    } catch (error) {
      rejectedFiles.push({ file, name, reason: getErrorMessage(error) });
    }
    Object.assign(transfer, { sentCount: transfer.sentCount + 1, fraction: 0 });
    notifyChange();
  }
  transfer.activeCount -= 1;
  if (!transfer.activeCount) transfer.sentCount = transfer.totalCount = 0;
  notifyChange();
}

/** Each item has a `file`, its `name`, and optionally `onAccepted(meetingId)`. */
function enqueueFiles(items) {
  for (const item of items) transfer.queue.push(item);
  transfer.totalCount += items.length;
  while (transfer.queue.length && transfer.activeCount < CONCURRENT_REQUESTS) sendQueuedFiles();
}

/** Resolves to the files under a dropped entry, without a directory's hidden ones. */
async function readEntry(entry) {
  const name = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ file: await new Promise(entry.file.bind(entry)), name }];
    const [reader, items] = [entry.createReader(), []];
    // Each call returns at most 100 entries.
    for (let children; (children = await new Promise(reader.readEntries.bind(reader))).length; )
      for (const child of children)
        if (!isHiddenPath(child.name)) items.push(await readEntry(child));
    return items.flat();
  } catch {
    rejectedFiles.push({ name, reason: "The browser cannot read it." });
    notifyChange();
    return [];
  }
}

async function readDroppedFiles({ items }) {
  const results = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? readEntry(entry) : [{ file, name: file.name }];
    });
  return (await Promise.all(results)).flat();
}

function describeUpload({ state, done, total, notice }) {
  if (state === "failed") return notice;
  if (state === "waiting") return "Waiting for its turn";
  return total ? `${formatTimestamp(done)} of ${formatTimestamp(total)}` : "Reading the file";
}

function createUploadRow({ meeting, title, state, started }) {
  const label = { waiting: "Waiting", reading: "Reading", failed: "Failed" }[state];
  const pill = h(state === "failed" ? "span.pill.warn" : "span.pill", label);
  return h(
    "a.meeting-row.upload-row",
    { href: getMeetingHref(meeting) },
    h("span.row-title", h("bdi", title ?? meeting), pill),
    h("span.row-topics"),
    h("span.row-date", formatDateTime(started)),
  );
}

function createRejectedRow({ name, reason }) {
  return h(
    ".meeting-row.upload-row",
    h("span.row-title", h("bdi", name), h("span.pill.warn", "Not sent")),
    h("span.row-topics", reason),
  );
}

function createSection(...buttons) {
  const [heading, list] = [h("h2"), h(".card.rows")];
  const header = h(".section-header", heading, session.write && buttons);
  const element = h("section.uploads", { hidden: true }, header, list);
  function render(title, items, options) {
    element.hidden = !items.length;
    setText(heading, title);
    reconcileList(list, items, options);
  }
  return { element, render };
}

function createQueueSections(signal) {
  const rowOptions = {
    getKey: ({ meeting }) => meeting,
    getVersion: ({ title, state }) => `${state} ${title}`,
    createNode: createUploadRow,
    updateNode: (row, { upload }) => setText(row.children[1], describeUpload(upload)),
  };
  async function refreshQueue() {
    // The list of meetings reports a failure to reach the server.
    const queue = await fetchJson("uploads", { limit: VISIBLE_FAILED_ROWS }).catch(() => null);
    if (!queue) return;
    const pendingTitle = `${formatCount(queue.pending_count, "file")} to read`;
    pending.render(pendingTitle, queue.pending.slice(0, VISIBLE_PENDING_ROWS), rowOptions);
    const failedTitle = `${formatCount(queue.failed_count, "file")} could not be read`;
    failed.render(failedTitle, queue.failed, rowOptions);
  }
  async function deleteEmptyUploads() {
    for (const { meeting, words } of (await fetchJson("uploads", { limit: 10000 })).failed)
      if (!words) await sendRequest("DELETE", getMeetingPath(meeting));
    await refreshQueue();
  }
  const pending = createSection();
  const failed = createSection(
    createButton("Clear", null, () => runWithErrorToast(deleteEmptyUploads)),
  );
  startPolling(signal, 2000, refreshQueue);
  return [pending.element, failed.element];
}

function createTransferSection(signal) {
  const banner = createBanner();
  function takeRejectedFiles() {
    const items = rejectedFiles;
    rejectedFiles = [];
    notifyChange();
    return items;
  }
  const rejected = createSection(
    createButton("Retry", null, () => enqueueFiles(takeRejectedFiles().filter(({ file }) => file))),
    createButton("Dismiss", null, takeRejectedFiles),
  );
  function render() {
    const { activeCount, sentCount, totalCount, name, fraction } = transfer;
    const detail = totalCount > 1 ? `${sentCount} of ${totalCount} sent: ${name}` : name;
    const progress = (sentCount + fraction) / totalCount;
    banner.setMessage(activeCount ? { heading: "Uploading", detail, progress } : null);
    rejected.render(`${formatCount(rejectedFiles.length, "file")} not sent`, rejectedFiles, {
      getKey: (item) => item,
      createNode: createRejectedRow,
    });
  }
  transferEvents.addEventListener("change", render, { signal });
  render();
  return [banner.element, rejected.element];
}

/** Uploads what is selected with the `controls`, or dropped on `dropTarget`. */
export function createUploader(dropTarget, signal) {
  function uploadFiles(items) {
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    items.sort((a, b) => compare(a.name, b.name));
    const onAccepted = (meetingId) => signal.aborted || (location.hash = getMeetingHref(meetingId));
    if (session.write) enqueueFiles(items.length === 1 ? [{ ...items[0], onAccepted }] : items);
  }
  function createPicker(label, props, classes) {
    function onchange() {
      const files = [...input.files].filter(
        (file) => !isHiddenPath(file.webkitRelativePath.replace(/^[^/]*/, "")),
      );
      uploadFiles(files.map((file) => ({ file, name: file.webkitRelativePath || file.name })));
      input.value = "";
    }
    const input = h("input", { type: "file", hidden: true, onchange, ...props });
    const button = createButton(label, "upload", () => input.click(), classes);
    return props.webkitdirectory ? button : [button, input];
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    dropTarget.addEventListener(type, (event) => {
      event.preventDefault();
      dropTarget.classList.toggle("drag-over", type === "dragover");
      if (type === "drop") readDroppedFiles(event.dataTransfer).then(uploadFiles);
    });
  }
  const controls = [
    createPicker("Upload", { multiple: true }),
    createPicker("Upload folder", { webkitdirectory: true }, ".desktop-only"),
  ];
  return { controls, transfer: createTransferSection(signal), queue: createQueueSections(signal) };
}
