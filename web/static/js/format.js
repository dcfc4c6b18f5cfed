const padTwoDigits = (number) => String(number).padStart(2, "0");

/** `m:ss`, or `h:mm:ss` from the first hour. */
export function formatTimestamp(seconds) {
  const total = Math.max(0, Math.floor(seconds));
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  return `${hours ? `${hours}:${padTwoDigits(minutes)}` : minutes}:${padTwoDigits(total % 60)}`;
}

export function formatDuration(seconds) {
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatCount(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDateTime(unixSeconds) {
  const date = new Date(unixSeconds * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? "Today" : date.toLocaleDateString([], { dateStyle: "medium" });
  return `${day}, ${date.toLocaleTimeString([], { timeStyle: "short" })}`;
}
