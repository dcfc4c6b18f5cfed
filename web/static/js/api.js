// The HTTP API client, and the dashboard's own URLs.

const POLL_TIMEOUT_MS = 10000;

/**
 * The user's permissions. `invitation` is the token in the invitation link, if there is one, and
 * `guestToken` is this browser's own token for that invitation.
 */
export const session = {
  read: false,
  write: false,
  guarded: false,
  invitation: null,
  guestToken: null,
};
/** Dispatches `unauthorized` when a request shows that the session or invitation has ended. */
export const sessionEvents = new EventTarget();

export class ApiError extends Error {
  constructor(status, message) {
    super(message.charAt(0).toUpperCase() + message.slice(1));
    this.status = status;
  }
}

/** Only the dashboard's own errors are shown. The browser's, such as a TypeError, are logged. */
export function getErrorMessage(error) {
  if (error instanceof ApiError || error?.constructor === Error) return error.message;
  console.error(error);
  return "That did not work. The browser's console has the details.";
}

function createResponseError(status, body) {
  if (status === 401) sessionEvents.dispatchEvent(new Event("unauthorized"));
  const hasMessage = typeof body?.error === "string";
  return new ApiError(status, hasMessage ? body.error : `the server returned status ${status}`);
}

function throwNetworkError(error) {
  throw error.name === "AbortError" ? error : new ApiError(0, "the server cannot be reached");
}

export const getMeetingPath = (meetingId) => `meetings/${encodeURIComponent(meetingId)}`;

function formatQuery(query) {
  const entries = Object.entries(query).filter(([, value]) => value != null);
  return entries.length ? `?${new URLSearchParams(entries)}` : "";
}

export function getApiUrl(path, query = {}) {
  const queryString = formatQuery({ token: session.guestToken, ...query });
  return new URL(`api/${path}${queryString}`, location.href);
}

export function getMeetingHref(meetingId, query = {}) {
  return `#/${getMeetingPath(meetingId)}${formatQuery({ token: session.invitation, ...query })}`;
}

export async function sendRequest(method, path, { query, body, signal } = {}) {
  const jsonOptions = body && {
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  };
  const options = { method, signal, ...jsonOptions };
  const response = await fetch(getApiUrl(path, query), options).catch(throwNetworkError);
  if (response.ok) return response;
  throw createResponseError(response.status, await response.json().catch(() => null));
}

export async function fetchJson(path, query, signal) {
  return (await sendRequest("GET", path, { query, signal })).json().catch(throwNetworkError);
}

/** `fetchJson` with a timeout, so that a silent network does not leave a page stale. */
export function pollJson(path, query) {
  return fetchJson(path, query, AbortSignal.timeout(POLL_TIMEOUT_MS));
}

/** Resolves to the new meeting's id. `onProgress` receives the fraction sent, from 0 to 1. */
export function uploadFile(file, name, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", getApiUrl("uploads", { name }));
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () =>
      reject(new ApiError(0, "the upload was interrupted, or the file is too large"));
    request.onload = () =>
      request.status === 202
        ? resolve(request.response.meeting)
        : reject(createResponseError(request.status, request.response));
    request.send(file);
  });
}
