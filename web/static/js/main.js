// The hash router. A page factory takes an AbortSignal, which aborts on navigation, and returns
// `{element, shortcuts, onMount}`. `shortcuts` maps a key to `[description, handler]`.

import { getErrorMessage, pollJson, sendRequest, session, sessionEvents } from "./api.js";
import { h, loadPreference, savePreference, setChildren } from "./dom.js";
import { getFailureMessage } from "./failures.js";
import { createHomePage } from "./home.js";
import { fetchGuestToken } from "./meeting/invitation.js";
import { createMeetingPage } from "./meeting/page.js";
import { confirmNavigation } from "./navigation.js";
import { createOpsPage } from "./ops.js";
import {
  createBanner,
  createField,
  createIconButton,
  openDialog,
  runWithErrorToast,
} from "./widgets.js";

const SESSION_ENDED_NOTICE = "You were signed out, or the server's token changed.";
const INVALID_INVITATION_NOTICE =
  "This invitation is not valid. It has expired or been revoked, or its meeting was deleted or " +
  "reopened. Ask for a new one.";

const pageContainer = document.getElementById("page");
let pageController = new AbortController();
let shortcuts = {};

function createSignInPage(notice) {
  const errorLabel = h("p.form-error", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    const token = new FormData(event.target).get("token").trim();
    await sendRequest("POST", "session", { body: { token } }).then(renderRoute, (error) =>
      setChildren(errorLabel, getErrorMessage(error)),
    );
  };
  const inputProps = { type: "password", autocomplete: "current-password", maxlength: null };
  const hint =
    "This server has a token. Whoever runs it can give you one, or an invitation to a meeting.";
  const element = h(
    "form.card.sign-in",
    { onsubmit },
    h("h1", "Sign in"),
    notice && h("p", { role: "status" }, notice),
    h("p.hint", hint),
    createField("Token", "token", inputProps),
    errorLabel,
    h("button.button.primary", "Sign in"),
  );
  return { element };
}

function createFailurePage(signal, error) {
  const banner = createBanner();
  banner.setMessage(getFailureMessage(error));
  setTimeout(() => signal.aborted || renderRoute(), 2000);
  return { element: h(".page-content", banner.element) };
}

/** Returns `text` unchanged if its percent-encoding is malformed. */
function decodePathSegment(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Updates `session`. An invitation that is not valid is ignored. */
async function loadSession(meetingId, linkToken, signal) {
  const permissions = await pollJson("session");
  const guestToken =
    linkToken && !permissions.write
      ? await fetchGuestToken(meetingId, linkToken).catch((error) => {
          if (![401, 403].includes(error.status)) throw error;
        })
      : null;
  if (signal.aborted) return;
  Object.assign(session, permissions, { guestToken, invitation: guestToken && linkToken });
}

async function renderRoute({ isSessionLost = false } = {}) {
  pageController.abort();
  const { signal } = (pageController = new AbortController());
  const [, path = "", query = ""] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  const params = new URLSearchParams(query);
  const meetingId =
    path.startsWith("meetings/") && decodePathSegment(path.slice("meetings/".length));
  const linkToken = meetingId ? params.get("token") : null;
  Object.assign(session, { invitation: null, guestToken: null });
  if (isSessionLost) setChildren(pageContainer);
  const failure = await loadSession(meetingId, linkToken, signal).catch((error) => error);
  if (signal.aborted) return;
  const notice = linkToken ? INVALID_INVITATION_NOTICE : isSessionLost && SESSION_ENDED_NOTICE;
  document.title = "livegist";
  let page;
  if (failure) page = createFailurePage(signal, failure);
  else if (!session.read && !session.invitation) page = createSignInPage(notice);
  else if (meetingId) page = createMeetingPage(signal, meetingId, params);
  else page = path === "ops" ? createOpsPage(signal) : createHomePage(signal);
  if (!failure && (session.read || session.invitation)) {
    const onUnauthorized = () => renderRoute({ isSessionLost: true });
    sessionEvents.addEventListener("unauthorized", onUnauthorized, { signal });
  }
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  setChildren(pageContainer, page.element).focus({ preventScroll: true });
  shortcuts = {
    ...page.shortcuts,
    t: ["Switch between light and dark", toggleTheme],
    "?": ["Show this list", openShortcutsDialog],
  };
  renderTopBar(path === "ops" ? "#/ops" : "#/");
  page.onMount?.();
}

function renderTopBar(currentHash) {
  const nav = document.getElementById("nav");
  nav.hidden = !session.read;
  for (const link of nav.children) link.ariaCurrent = link.hash === currentHash ? "page" : null;
  const signOut = () =>
    runWithErrorToast(() =>
      sendRequest("POST", "session", { body: { token: null } }).then(renderRoute),
    );
  setChildren(
    document.getElementById("tools"),
    session.guarded && session.read && createIconButton("Sign out", "logout", signOut),
    createIconButton("Keyboard shortcuts", "keyboard", openShortcutsDialog),
    createIconButton("Switch between light and dark", "theme", toggleTheme),
  );
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const nextTheme = (dataset.theme || systemTheme) === "dark" ? "light" : "dark";
  dataset.theme = nextTheme === systemTheme ? "" : nextTheme;
  savePreference("theme", dataset.theme);
}

function openShortcutsDialog() {
  const createRow = ([key, [description]]) => [h("dt", h("kbd", key)), h("dd", description)];
  openDialog("Keyboard shortcuts", h("dl.shortcuts", Object.entries(shortcuts).map(createRow)));
}

document.addEventListener("keydown", (event) => {
  const isEditing = event.target.closest(
    "input:not([type=checkbox], [type=range]), select, dialog",
  );
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (isEditing || hasModifier || !Object.hasOwn(shortcuts, event.key)) return;
  event.preventDefault();
  shortcuts[event.key][1]();
});
document.documentElement.dataset.theme = loadPreference("theme") ?? "";
addEventListener("hashchange", (event) => confirmNavigation(event) && renderRoute());
renderRoute();
