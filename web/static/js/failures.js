// Banner messages for a failed request and for a pipeline that is behind.

import { getErrorMessage } from "./api.js";
import { formatDuration } from "./format.js";
import { DISCONNECTED } from "./widgets.js";

export const MAX_LAG_SECONDS = 5;
// No response, or a proxy's report that it got none.
const UNREACHABLE_STATUSES = [0, 502, 504];

export function getFailureMessage(error) {
  if (UNREACHABLE_STATUSES.includes(error.status)) return DISCONNECTED;
  const detail = `${getErrorMessage(error).replace(/\.$/, "")}. Trying again…`;
  return { severity: "error", heading: "This page is out of date.", detail };
}

/** `behind` is the lag in seconds, or null if it is unknown. Returns null if all is well. */
export function getBacklogMessage({ behind, trouble }) {
  if (!trouble && !(behind > MAX_LAG_SECONDS)) return null;
  let lag = "";
  if (behind === null) lag = "The lag is unknown.";
  else if (behind >= 1) lag = `Input has waited for up to ${formatDuration(behind)}.`;
  const detail = trouble ? `${trouble} ${lag}` : `${lag} Nothing is lost.`;
  return { severity: "warn", heading: "Running behind.", detail };
}
