// Axes, scales and the words for times, for the charts of the timeline.

const SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR;
const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

function dateTime(time) {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? `${time} ms` : date.toISOString().replace("T", " ").replace(/(\.000)?Z/, "");
}

function duration(length) {
  const [size, name] = [[DAY, "d"], [HOUR, "h"], [MINUTE, "min"], [SECOND, "s"], [1, "ms"]]
    .find(([unit]) => length >= unit) ?? [1, "s"];
  return `${+(length / size).toFixed(1)}${name}`;
}

// The least round step that is no shorter than `rough`.
function roundStep(rough, ofTime) {
  if (ofTime && rough > 500 && rough <= DAY) {
    const steps = [1, 2, 5, 10, 15, 30].flatMap((n) => [n * SECOND, n * MINUTE]).concat([1, 2, 3, 6, 12, 24].map((n) => n * HOUR));
    return Math.min(...steps.filter((step) => step >= rough));
  }
  const unit = ofTime && rough > DAY ? DAY : 1;
  const power = 10 ** Math.floor(Math.log10(Math.max(rough / unit, 1)));
  return unit * power * [1, 2, 5, 10].find((n) => n * power * unit >= rough);
}

function ticks(low, high, count, ofTime) {
  const step = roundStep((high - low) / Math.max(count, 1), ofTime);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, i) => (first + i) * step);
}

// The range of the times, without the few that lie so far out that they would flatten the rest.
function usualRange(times) {
  const sorted = times.toSorted((a, b) => a - b);
  if (!sorted.length) return [0, SECOND];
  const low = sorted[Math.floor(sorted.length / 4)], high = sorted[Math.floor((sorted.length - 1) * 3 / 4)];
  const reach = Math.max(30 * (high - low), HOUR);
  const usual = sorted.filter((time) => time >= low - reach && time <= high + reach);
  return [usual[0], usual.at(-1)];
}

// Adds an empty chart to `parent`. An axis is {low, high, text, ofTime, title}, and may name its own `ticks`.
function chart(parent, across, up) {
  const root = parent.appendChild(svg("svg", {role: "img", "aria-label": `${up.title} against ${across.title}`}));
  const {width, height} = root.getBoundingClientRect();
  const left = (up.margin ?? 5.2) * rem(), right = width - 1.6 * rem(), top = 1.7 * rem(), bottom = height - 1.9 * rem();
  const share = (value, axis) => Math.min(Math.max((value - axis.low) / (axis.high - axis.low || 1), 0), 1);
  const x = (value) => left + share(value, across) * (right - left);
  const y = (value) => bottom - share(value, up) * (bottom - top);
  for (const value of ticks(up.low, up.high, (bottom - top) / (1.7 * rem()), up.ofTime))
    root.append(svg("line", {class: "grid", x1: left, x2: right, y1: y(value), y2: y(value)}),
                svg("text", {x: left - 8, y: y(value), dy: ".33em", "text-anchor": "end"}, up.text(value)));
  for (const value of across.ticks ?? ticks(across.low, across.high, (right - left) / (4.5 * rem()), across.ofTime))
    root.append(svg("text", {x: x(value), y: bottom, dy: "1.4em", "text-anchor": "middle"}, across.text(value)));
  root.append(svg("text", {x: left, y: top, dy: "-.6em"}, `↑ ${up.title}`),
              svg("text", {x: right, y: top, dy: "-.6em", "text-anchor": "end"}, `${across.title} →`));
  return {root, x, y, left, right, top, bottom};
}

const pathOf = (points) => points.map(([x, y], i) => `${i ? "L" : "M"}${x.toFixed(1)},${y.toFixed(1)}`).join("");

// A dot has the shape of its table, and a dropped row is a cross, so that colour is never the only sign.
function mark(x, y, size, fate, shape = 0, attributes = {}) {
  const arm = size * 0.42, tip = size * 1.5;
  const d = fate === "dropped"
    ? pathOf([[arm, arm], [tip, arm], [tip, -arm], [arm, -arm], [arm, -tip], [-arm, -tip], [-arm, -arm], [-tip, -arm],
              [-tip, arm], [-arm, arm], [-arm, tip], [arm, tip]]) + "Z"
    : shape % 2 ? `M${-size},${-size}H${size}V${size}H${-size}Z`
      : `M${-size},0a${size},${size} 0 1 0 ${2 * size},0a${size},${size} 0 1 0 ${-2 * size},0`;
  return svg("path", {class: `dot ${fate}`, d, transform: `translate(${x},${y}) rotate(${fate === "dropped" ? 45 : 0})`, ...attributes});
}
