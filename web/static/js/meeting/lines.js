// Quoted lines. Each is a timestamp link, which page.js handles by scrolling the transcript.

import { getMeetingHref } from "../api.js";
import { h, reconcileList } from "../dom.js";
import { formatTimestamp } from "../format.js";

export function createSpeakerName(model, speaker) {
  const props = { "--speaker-color": model.getSpeakerColor(speaker) };
  return h("bdi.speaker-name", props, model.getSpeakerName(speaker));
}

export function createTimeLink(model, selector, seconds, ...children) {
  const href = getMeetingHref(model.id, { at: seconds });
  return h(selector, { href, "data-time": seconds, draggable: "false" }, children);
}

export function createLine(model, line, content = line.text) {
  const roleLabel = { question: "Q", answer: "A" }[line.role];
  const link = createTimeLink(
    model,
    `a.line.${line.role ?? "statement"}`,
    line.start,
    roleLabel && h("abbr.role", { title: line.role }, roleLabel),
    h("span.line-text", createSpeakerName(model, line.speaker), " ", h("bdi", content)),
    h("time", formatTimestamp(line.start)),
  );
  link.dataset.utterance = line.utterance;
  return link;
}

/** Renders `lines` in `list`, grouping the lines of each Q-A region in one item. */
export function renderLines(model, list, lines) {
  const groups = [...Map.groupBy(lines, (line) => line.region ?? `line ${line.utterance}`)];
  reconcileList(list, groups, {
    getKey: ([key]) => key,
    getVersion: ([, group]) =>
      `${model.namesVersion} ${group.map((line) => line.role + line.text).join()}`,
    createNode: ([, group]) =>
      h(
        group[0].region == null ? "li" : "li.qa-region",
        group.map((line) => createLine(model, line)),
      ),
  });
}
