// The host's invite dialog, and a guest's exchange of the link's token for their own.

import { fetchJson, getMeetingHref, getMeetingPath, sendRequest, session } from "../api.js";
import { h, loadPreference, savePreference } from "../dom.js";
import { formatDateTime } from "../format.js";
import { createButton, createField, openDialog, runWithErrorToast, showToast } from "../widgets.js";

const LIVE_HINT =
  "Whoever has this link can follow this meeting and speak in it under their own name.";
const ENDED_HINT = "This meeting has ended, so whoever has this link can only read it.";
const LOOPBACK_HINT =
  "This address works only on this computer. For others, serve with --host, a token and HTTPS.";

const getInvitationPath = (meetingId) => `${getMeetingPath(meetingId)}/invitation`;

/**
 * Resolves to this browser's own token, or rejects with status 401 if `linkToken` is not valid.
 * A speaker name belongs to a token, so the token is kept for the next visit to this meeting.
 */
export async function fetchGuestToken(meetingId, linkToken) {
  const { token, expires } = await fetchJson(getInvitationPath(meetingId), { token: linkToken });
  const now = Date.now() / 1000;
  const guests = (loadPreference("guests") ?? []).filter((guest) => guest.expires > now);
  const guest = guests.find((item) => item.linkToken === linkToken);
  savePreference("guests", guest ? guests : [...guests, { linkToken, token, expires }]);
  return guest?.token ?? token;
}

export async function openInviteDialog(model) {
  const path = getInvitationPath(model.id);
  const invitation = await fetchJson(path, { host: loadPreference("name") || null });
  const { token, expires, read_only: isReadOnly } = invitation;
  const href = getMeetingHref(model.id, { token, join: isReadOnly ? null : 1 });
  const url = new URL(href, location.href).href;
  const isLoopback = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
  const revokeLinks = ({ target }) =>
    runWithErrorToast(async () => {
      await sendRequest("DELETE", path);
      target.closest("dialog").close();
      showToast("All links to this meeting are revoked");
    });
  const expiryHint =
    expires &&
    `Expires: ${formatDateTime(expires)}, or when the meeting is deleted or reopened after its end.`;
  const content = [
    h("p.hint", isReadOnly ? ENDED_HINT : LIVE_HINT),
    createField("Link", "link", { value: url, readonly: true, maxlength: null }),
    expiryHint && h("p.hint", expiryHint),
    isLoopback && h("p.hint", LOOPBACK_HINT),
    token && session.write && h("", createButton("Revoke all", null, revokeLinks, ".danger")),
  ];
  const copyOptions = {
    submitLabel: "Copy link",
    onSubmit: () => navigator.clipboard.writeText(url).then(() => showToast("Link copied")),
  };
  openDialog("Invite people", content, navigator.clipboard ? copyOptions : {});
}
