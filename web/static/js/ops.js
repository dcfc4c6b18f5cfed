// The operations page: lag and load over time.

import { pollJson } from "./api.js";
import { createChart } from "./chart.js";
import { h, setChildren, startPolling } from "./dom.js";
import { getFailureMessage } from "./failures.js";
import { formatDuration } from "./format.js";
import { createBanner } from "./widgets.js";

const MAX_PARTITION_ROWS = 24;
const MAX_SAMPLES = 1800;
const COLUMNS = ["Topic", "Partition", "Records waiting", "Lag", "Caught up in", "Verdict"];
const TIME_RANGES = [
  [300, "Last 5 minutes"],
  [900, "Last 15 minutes"],
  [3600, "Last hour"],
];

function createTile(label, value) {
  return h(".card.tile", h("span.hint", label), h("strong", String(value ?? "Unknown")));
}

function createVerdictPill(verdict) {
  return h(verdict === "ok" ? "span.pill.success" : "span.pill.warn", verdict);
}

function createPartitionRow(lag) {
  const values = [
    lag.topic,
    lag.partition,
    lag.records.toLocaleString(),
    formatDuration(lag.seconds),
    lag.catch_up_seconds ? formatDuration(lag.catch_up_seconds) : "–",
    createVerdictPill(lag.verdict),
  ];
  const cells = values.map((value) => h("td", value));
  return h("tr", cells);
}

function createGroupTable({ group, verdict, members, partitions }) {
  const sortedByLag = partitions.toSorted((a, b) => b.seconds - a.seconds || b.records - a.records);
  const headings = COLUMNS.map((name) => h("th", { scope: "col" }, name));
  const rows = sortedByLag.slice(0, MAX_PARTITION_ROWS).map(createPartitionRow);
  return h(
    "section.card.group",
    h("header", h("h2", group), createVerdictPill(verdict), h("span.hint", `Members: ${members}`)),
    h("table", h("thead", h("tr", headings)), h("tbody", rows)),
    partitions.length > MAX_PARTITION_ROWS &&
      h("p.hint", `The worst ${MAX_PARTITION_ROWS} of ${partitions.length} partitions.`),
  );
}

export function createOpsPage(signal) {
  let samples = [];
  const [banner, tiles, groups] = [createBanner(), h(".tiles"), h("")];
  const charts = [
    ["Summary lag", "How long the oldest waiting words have waited", "lag", " s"],
    ["Recognition lag", "How far the slowest audio stream is behind", "recognition", " s"],
    ["Waiting records", "Batches of words not yet summarised", "records", ""],
    ["Words a second", "Coming in through this server", "words", ""],
  ].map((args) => createChart(...args));
  const renderCharts = () =>
    charts.forEach((chart) => chart.render(samples, Number(rangeSelect.value)));
  const options = TIME_RANGES.map(([value, label]) => h("option", { value }, label));
  const rangeSelect = h("select", { "aria-label": "Time shown", onchange: renderCharts }, options);

  startPolling(signal, 2000, async () => {
    const ops = await pollJson("ops", { since: samples.at(-1)?.time }).catch((error) =>
      banner.setMessage(getFailureMessage(error)),
    );
    if (!ops) return;
    banner.setMessage(ops.trouble && { severity: "warn", heading: ops.trouble });
    samples = [...samples, ...ops.samples].slice(-MAX_SAMPLES);
    const latestSample = samples.at(-1) ?? {};
    const recognizerName = ops.asr === "vosk" ? "Vosk" : "Whisper";
    setChildren(
      tiles,
      createTile("Pipeline", ops.mode === "kafka" ? "Kafka" : "Embedded"),
      createTile("Live meetings", latestSample.meetings),
      createTile(`${recognizerName} streams`, `${ops.streams} of ${ops.max_streams}`),
      createTile("Streams refused", ops.refused),
      createTile("Subscribers", latestSample.subscribers),
    );
    setChildren(groups, ops.kafka?.groups.map(createGroupTable));
    renderCharts();
  });
  document.title = "Operations · livegist";
  const header = h("header.page-header", h("h1", "Operations"), rangeSelect);
  const chartElements = charts.map((chart) => chart.element);
  const content = h(
    ".page-content",
    header,
    banner.element,
    tiles,
    h(".charts", chartElements),
    groups,
  );
  return { element: h(".scroll-container", content) };
}
