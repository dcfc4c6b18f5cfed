// The timeline: note markers, topic segments, and an activity track for each speaker.

import { h, reconcileList, setChildren, setText, svg } from "../dom.js";
import { formatTimestamp } from "../format.js";
import { createTimeLink } from "./lines.js";
import { NOTE_LABELS } from "./notes.js";
import { getTopicTitle } from "./topics.js";

const MAX_TRACKS = 6;
const BIN_COUNT = 500;
const MAX_MARKERS = 150;

/** An SVG path for each of the speakers with the most talk time, in order of first utterance. */
function createTrackPaths(model, axisSeconds) {
  const topSpeakers = [...model.talkTimes]
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_TRACKS)
    .map(([speaker]) => speaker);
  const speakers = [...model.talkTimes.keys()].filter((speaker) => topSpeakers.includes(speaker));
  const binsBySpeaker = new Map(
    speakers.map((speaker) => [speaker, new Float32Array(BIN_COUNT + 1)]),
  );
  for (const { speaker, start, end } of model.utterances) {
    const bins = binsBySpeaker.get(speaker);
    const [startX, endX] = [(start / axisSeconds) * BIN_COUNT, (end / axisSeconds) * BIN_COUNT];
    for (let x = Math.floor(startX); bins && x < endX; x++)
      bins[x] += Math.min(endX, x + 1) - Math.max(startX, x);
  }
  return speakers.map((speaker, row) => {
    const commands = [...binsBySpeaker.get(speaker)].map((coverage, x) =>
      coverage > 0.25 ? `M${x} ${row + 0.5}h1` : "",
    );
    return svg("path", { d: commands.join(""), "--speaker-color": model.getSpeakerColor(speaker) });
  });
}

export function createTimeline(model, { onSelectTopic, onSeek }) {
  const tickLabels = Array.from({ length: 5 }, () => h("span"));
  const [segmentRow, markerRow] = [h(".segments"), h(".markers")];
  const tracks = svg("svg.speaker-tracks", { preserveAspectRatio: "none", "aria-hidden": true });
  const playhead = h(".playhead", { hidden: true });
  const children = [markerRow, segmentRow, tracks, h(".ticks", tickLabels), playhead];
  const element = h("nav.timeline", { "aria-label": "Timeline" }, children);
  let [axisSeconds, renderedVersion] = [0, ""];
  const toPercentage = (seconds) => `${((100 * seconds) / axisSeconds).toFixed(2)}%`;

  model.subscribe(["segment", "note", "utterance", "presence", "status"], () => {
    const { segments, notes, duration, isLive } = model;
    element.hidden = !segments.length && !model.utterances.length;
    // A live meeting's axis grows in steps, so that the layout seldom shifts.
    const step = 60 * Math.ceil(duration / 3000 || 1);
    axisSeconds = isLive ? step * (Math.floor(duration / step) + 1) : duration || 1;
    reconcileList(segmentRow, segments, {
      getKey: (segment) => segment.id,
      getVersion: (segment) => `${segment.title} ${segment.final}`,
      createNode(segment) {
        const [title, onclick] = [getTopicTitle(segment), () => onSelectTopic(segment.id)];
        const props = {
          type: "button",
          title,
          tabindex: segments.length > 12 ? -1 : null,
          onclick,
        };
        return h("button.segment", props, h("span", h("b", segment.id + 1), " ", h("bdi", title)));
      },
      updateNode(node, segment, index) {
        const isOpen = !segment.final && isLive;
        const end = segments[index + 1]?.start ?? (isOpen ? duration : segment.end);
        node.classList.toggle("open", isOpen);
        node.style.left = toPercentage(segment.start);
        node.style.width = toPercentage(end - segment.start);
      },
    });
    reconcileList(markerRow, notes.length > MAX_MARKERS ? [] : notes, {
      getKey: (note) => note.id,
      getVersion: (note) => note.revision,
      createNode({ kind, lines }) {
        const marker = createTimeLink(model, `a.marker.${kind}`, lines[0].start);
        const title = `${NOTE_LABELS[kind]}: ${lines.map((line) => line.text).join(" ")}`;
        return Object.assign(marker, { title, tabIndex: -1 });
      },
      updateNode: (marker, note) => (marker.style.left = toPercentage(note.lines[0].start)),
    });
    // Skip the tracks until the transcript reaches a new bin: an utterance can be under a pixel.
    const lastBin = Math.ceil((model.transcriptEnd / axisSeconds) * BIN_COUNT);
    const version = `${axisSeconds} ${model.namesVersion} ${lastBin} ${model.talkTimes.size}`;
    if (version === renderedVersion) return;
    renderedVersion = version;
    const paths = createTrackPaths(model, axisSeconds);
    setChildren(tracks, paths).setAttribute("viewBox", `0 0 ${BIN_COUNT} ${paths.length || 1}`);
    tracks.style.setProperty("--track-count", paths.length);
    tickLabels.forEach((tick, index) => setText(tick, formatTimestamp((axisSeconds * index) / 4)));
  });

  tracks.addEventListener("click", ({ clientX }) => {
    const { left, width } = tracks.getBoundingClientRect();
    onSeek(((clientX - left) / width) * axisSeconds);
  });

  function setPlayhead(seconds) {
    playhead.hidden = false;
    playhead.style.left = toPercentage(Math.min(seconds, axisSeconds));
  }
  return { element, setPlayhead };
}
