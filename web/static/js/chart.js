// A time-series line chart. Its header shows the latest value, or the value under the pointer.
// A null value is unknown, and is drawn as a gap.

import { h, setChildren, setText, svg } from "./dom.js";

/** The smallest of 1, 2, 5, 10, 20... that is at least `value`. */
function getAxisMaximum(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * [1, 2, 5, 10].find((step) => step * power >= value);
}

/** Returns the runs of consecutive samples whose `field` is known. */
function splitAtGaps(samples, field) {
  const runs = [[]];
  for (const sample of samples) {
    if (sample[field] === null) runs.push([]);
    else runs.at(-1).push(sample);
  }
  return runs.filter((run) => run.length);
}

const formatTime = (unixSeconds) => new Date(unixSeconds * 1000).toLocaleTimeString();

export function createChart(title, description, field, unit) {
  const [valueLabel, timeLabel] = [h("strong"), h("span.hint")];
  const [maximumLabel, startLabel, endLabel] = [h("span"), h("span"), h("span")];
  const plot = svg("svg.plot", {
    viewBox: "0 0 1000 100",
    preserveAspectRatio: "none",
    role: "img",
  });
  const formatValue = (value) =>
    value === null ? "Unknown" : `${value.toLocaleString([], { maximumFractionDigits: 1 })}${unit}`;
  let [visibleSamples, startTime, duration, pointerFraction] = [[], 0, 1, null];

  function renderValue() {
    const isHovered = pointerFraction !== null;
    const pointerTime = startTime + pointerFraction * duration;
    const sample =
      (isHovered && visibleSamples.find(({ time }) => time >= pointerTime)) ||
      visibleSamples.at(-1);
    setText(valueLabel, sample ? formatValue(sample[field]) : "–");
    setText(timeLabel, sample && isHovered ? `at ${formatTime(sample.time)}` : "now");
  }

  function render(samples, windowSeconds) {
    const endTime = samples.at(-1)?.time ?? Date.now() / 1000;
    [startTime, duration] = [endTime - windowSeconds, windowSeconds];
    visibleSamples = samples.filter((sample) => sample.time >= startTime);
    const peak = Math.max(0, ...visibleSamples.map((sample) => sample[field]));
    const axisMaximum = getAxisMaximum(peak);
    const getX = (sample) => ((1000 * (sample.time - startTime)) / duration).toFixed(1);
    const getY = (sample) => (100 - (100 * sample[field]) / axisMaximum).toFixed(1);
    function createShapes(run) {
      const points = run.map((sample) => `${getX(sample)},${getY(sample)}`).join(" ");
      const outline = `${getX(run[0])},100 ${points} ${getX(run.at(-1))},100`;
      return [svg("polygon.area", { points: outline }), svg("polyline.stroke", { points })];
    }
    setChildren(
      plot,
      svg("path.grid", { d: "M0 0H1000M0 50H1000M0 100H1000" }),
      splitAtGaps(visibleSamples, field).map(createShapes),
    );
    plot.ariaLabel = `${title} over time; at most ${formatValue(peak)}`;
    setText(maximumLabel, formatValue(axisMaximum));
    setText(startLabel, formatTime(startTime));
    setText(endLabel, formatTime(endTime));
    renderValue();
  }

  plot.addEventListener("pointermove", ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    pointerFraction = (clientX - left) / width;
    renderValue();
  });
  plot.addEventListener("pointerleave", () => {
    pointerFraction = null;
    renderValue();
  });
  const heading = h("", h("h2", title), h("p.hint", description));
  const header = h("header", heading, h(".chart-value", valueLabel, timeLabel));
  const [yAxis, xAxis] = [h(".axis", maximumLabel), h(".axis", startLabel, endLabel)];
  return { element: h("section.card.chart", header, yAxis, plot, xAxis), render };
}
