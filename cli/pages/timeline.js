// The timeline. `shown` counts the frames that have been played, and every change of it draws the page anew.

const frames = data.frames ?? data.stretches;
const streams = data.tables.flatMap((table, place) => table.read ? [place] : []);
// An address that ends in #step=5 opens there.
let shown = Math.min(+(location.hash.match(/^#step=(\d+)$/)?.[1] ?? data.step ?? Infinity) + 1, frames.length);
let picked = null;  // The change whose rows are ringed.
let player = null;

const times = frames.flatMap((frame) => frame.kind === "row" ? [frame.time] : [frame.earliest, frame.latest]).filter((time) => time != null);
const [earliest, latest] = usualRange(times);
const today = dateTime(earliest).slice(0, 11);
const oneDay = dateTime(latest).startsWith(today);
// On a stream of one day, the date is said once, on the axis.
const brief = (text) => oneDay ? text.replaceAll(today, "") : text;
const cell = (text) => oneDay && text.startsWith(today) ? text.slice(today.length) : text;
const clock = (time) => brief(dateTime(time));

function timeAxis(low, high) {
  const pad = Math.max((high - low) * 0.04, 1);
  const text = (time) => high - low > 4 * DAY ? dateTime(time).slice(0, 10) : oneDay ? dateTime(time).slice(11) : dateTime(time).slice(5, 19);
  return {low: low - pad, high: high + pad, ofTime: true, text, margin: oneDay ? 5.2 : 7, title: `event time${oneDay && times.length ? " on " + today : ""}`};
}

function panel(title, aside, ...children) {
  return html("section", {class: "card"}, html("h2", {}, title, html("small", {}, aside)), ...children);
}

// `lines` are {cells, attributes}. A long table shows its end.
function grid(columns, lines, empty) {
  if (!lines.length) return html("p", {class: "muted"}, empty);
  const numeric = columns.map((_, i) => lines.every((line) => /^(-?[\d.]+(E-?\d+)?|NULL)$/.test(line.cells[i])));
  const cells = (tag, texts) => texts.map((text, i) => html(tag, numeric[i] ? {class: "number"} : {}, cell(text)));
  const most = 500, hidden = lines.length - most;
  return html("div", {class: "scroll"}, hidden > 0 ? html("p", {class: "muted"}, `after ${counted(hidden, "more row")}`) : [],
    html("table", {}, html("tr", {}, cells("th", columns)),
      lines.slice(-most).map((line) => html("tr", line.attributes ?? {}, cells("td", line.cells)))));
}

// ---- A short stream, step by step

const adds = (change) => change.op.startsWith("+");
const changes = (data.frames ?? []).flatMap((frame, step) => frame.changes.map((change) => ({...change, step})));
const occasion = (frame) => frame.kind === "row" ? `row ${frame.number}` : frame.kind;
// A row takes a whole place along the chart, and any other step a part of one.
const places = [];
for (const frame of frames) places.push((places.at(-1) ?? 0) + (frame.kind === "row" || frame.kind === "end" ? 1 : 0.35));

// The changes that put the table's present rows there.
function tableAfter(log, key) {
  const held = new Map();
  for (const change of log.filter((each) => each.step < shown)) {
    const identity = JSON.stringify(key.length ? key.map((i) => change.row[i]) : change.row);
    const copies = held.get(identity) ?? [];
    held.set(identity, adds(change) ? (key.length ? [change] : [...copies, change]) : copies.slice(1));
  }
  return [...held.values()].flat().sort((a, b) => a.row.join().localeCompare(b.row.join(), "en", {numeric: true}));
}

function unmatched(rows, others) {
  const same = (a, b) => a === b || (/[.E]/.test(a) && Math.abs(a - b) <= 1e-9 * Math.abs(a));
  const left = [...others];
  return rows.filter((change) => {
    const twin = left.findIndex((other) => other.row.length === change.row.length && other.row.every((text, i) => same(text, change.row[i])));
    if (twin >= 0) left.splice(twin, 1);
    return twin < 0;
  });
}

function resultLine(change, cells, differing = []) {
  const classes = {fresh: change.step === shown - 1, picked: change === picked, retracts: !adds(change), differs: differing.includes(change)};
  const attributes = {class: Object.keys(classes).filter((name) => classes[name]).join(" ")};
  const pick = () => { picked = picked === change ? null : change; draw(); };
  if (change.from && adds(change))
    Object.assign(attributes, {tabindex: 0, onclick: pick, onkeydown: (event) => { if (event.key === "Enter") pick(); }});
  return {cells, attributes};
}

function stepPanels() {
  const log = changes.filter((change) => change.step < shown);
  const table = tableAfter(changes, data.key);
  const claimed = data.claimed && tableAfter(data.claimed.changes, data.claimed.key);
  const tablePanel = (title, columns, rows, others) => {
    const differing = others ? unmatched(rows, others) : [];
    return panel(title, counted(rows.length, "row"), grid(columns, rows.map((change) => resultLine(change, change.row, differing)), "Empty."));
  };
  const origins = (picked?.from ?? []).map((step) => frames[step]);
  const first = picked
    ? panel("Made from", counted(origins.length, "row"), streams.map((place) => grid(["row", ...data.tables[place].columns],
        origins.filter((frame) => frame.table === place).map((frame) => ({cells: [`${frame.number}`, ...frame.row]})), "")))
    : panel("Changelog", log.length ? "click a result to see its rows" : "", grid(["after", "op", ...data.columns],
        log.map((change) => resultLine(change, [occasion(frames[change.step]), change.op, ...change.row])), "Nothing has come out yet."));
  return [first, tablePanel(claimed ? "Right table" : "Current table", data.columns, table, claimed),
          claimed ? tablePanel("The engine's table", data.claimed.columns, claimed, table) : []].flat();
}

function stepStory() {
  const frame = frames[shown - 1];
  if (!frame) return ["Nothing has arrived yet. Press → to play the first step."];
  const table = data.tables[frame.table]?.name;
  const of = streams.length > 1 ? ` of ${table}` : "";
  const watermark = frame.watermarks[frame.table];
  const closed = data.windows.filter((each) => each.closed === shown - 1);
  const event = {
    row: () => `Row ${frame.number}${of} ${frame.op === "+I" ? "arrives" : "is a " + frame.op}: (${frame.row.map(cell).join(", ")}).`,
    watermark: () => `The watermark${of} is set to ${clock(frame.time)}.`,
    clock: () => `The clock moves to ${clock(frame.time)}.`,
    end: () => "The input ends, and the last watermark closes all that is open.",
  }[frame.kind]();
  const moved = frame.kind === "row" && watermark !== null && watermark !== frames[shown - 2]?.watermarks[frame.table];
  return [html("b", {}, event), ...frame.notes.map((note) => html("span", {class: "bad"}, " " + brief(note))),
    moved ? ` The watermark moves to ${clock(watermark)}.` : "",
    closed.length ? html("span", {class: "good"}, closed.length > 2 ? ` ${closed.length} windows close.`
      : closed.map((each) => ` The window [${clock(each.start)}, ${clock(each.end)}) closes.`).join("")) : "",
    frame.changes.length ? ` The result gets ${counted(frame.changes.length, "change")}.` : ""];
}

function drawWatermark({root, x, y, bottom, top}, table, order) {
  const points = [];
  frames.slice(0, shown).forEach((frame, step) => {
    const level = frame.kind === "end" && points.length ? top : frame.watermarks[table] === null ? null : y(frame.watermarks[table]);
    if (level !== null) points.push([x(places[step]), points.at(-1)?.[1] ?? bottom], [x(places[step]), level]);
  });
  if (!points.length) return;
  points.push([x(places[shown - 1] + 0.5), points.at(-1)[1]]);
  root.append(svg("path", {class: "passed", d: pathOf([...points, [points.at(-1)[0], bottom]])}),
              svg("path", {class: `watermark ${order % 2 ? "second" : ""}`, d: pathOf(points)}));
}

function drawSteps(parent) {
  const span = Math.max(latest - earliest, SECOND);
  const edges = data.windows.flatMap((each) => [each.start, each.end]).concat(frames.flatMap((frame) => frame.watermarks))
    .filter((time) => time !== null && time >= earliest - span && time <= latest + span).concat(earliest, latest);
  const rows = frames.flatMap((frame, step) => frame.kind === "row" ? [step] : []);
  const every = roundStep(rows.length / 24);
  const numbers = new Map(rows.filter((_, i) => (i + 1) % every === 0).map((step) => [places[step], `${frames[step].number}`]));
  if (frames.at(-1)?.kind === "end" && every === 1) numbers.set(places.at(-1), "end");
  const plot = chart(parent, {low: 0.4, high: (places.at(-1) ?? 1) + 0.5, ticks: [...numbers.keys()], text: (at) => numbers.get(at), title: "rows, in order of arrival"},
                     timeAxis(edges.reduce((a, b) => Math.min(a, b)), edges.reduce((a, b) => Math.max(a, b))));
  const {root, x, y} = plot;
  for (const each of data.windows.filter((one) => one.opened < shown)) {
    const until = each.gone < shown ? places[each.gone] : places[shown - 1] + 0.5;
    const [left, right, top, bottom] = [x(places[each.opened]), x(until), y(each.end), y(each.start)];
    root.append(svg("rect", {class: `window ${each.closed < shown ? "closed" : ""}`, x: left, y: top, width: right - left, height: bottom - top},
                    svg("title", {}, `[${dateTime(each.start)}, ${dateTime(each.end)})`)));
    if (each.closed < shown) root.append(svg("line", {class: "closing", x1: x(places[each.closed]), x2: x(places[each.closed]), y1: top, y2: bottom}));
  }
  for (const [order, table] of streams.entries()) drawWatermark(plot, table, order);
  const size = Math.min(0.5 * rem(), Math.max(2.5, (plot.right - plot.left) / rows.length / 2));
  for (const step of rows) {
    const frame = frames[step];
    const [cx, cy] = [x(places[step]), frame.time === null ? plot.bottom : y(frame.time)];
    const dot = mark(cx, cy, size, step < shown ? frame.fate : "", streams.indexOf(frame.table), {onclick: () => show(step + 1)});
    dot.append(svg("title", {}, `${frame.place ?? "step " + step}: ${frame.row.join(", ")}`));
    root.append(svg("g", step < shown ? {} : {class: "future"}, dot));
    if (picked ? picked.from.includes(step) : step === shown - 1)
      root.append(svg("circle", {class: `ring ${picked ? "picked" : ""}`, cx, cy, r: size * 1.7 + 2}));
    if (frame.time !== null && (frame.time < earliest || frame.time > latest) && step < shown)
      root.append(svg("text", {class: "label", x: cx + 2.5 * size, y: cy, dy: ".33em"}, `${frame.time > latest ? "↑" : "↓"} ${dateTime(frame.time)}`));
  }
}

// ---- A long stream, stretch by stretch

const gain = (place, count) => frames[place][count] - (frames[place - 1]?.[count] ?? 0);

function drawStretches(parent) {
  parent.className = "stacked";
  const across = {low: 0, high: data.totals.rows, text: (count) => count.toLocaleString("en"), title: "rows, in order of arrival"};
  const counts = (high, title, more) => ({low: 0, high: Math.max(high, 1), text: across.text, margin: timeAxis(0, 0).margin, title, ...more});
  const timed = frames.filter((frame) => frame.earliest !== null);
  const time = chart(parent, across, timeAxis(earliest, latest));
  const line = (plot, list, value) => list.map((frame) => [plot.x(frame.rows), plot.y(frame[value])]);
  time.root.append(svg("path", {class: "band", d: pathOf([...line(time, timed, "latest"), ...line(time, timed, "earliest").reverse()])}),
    svg("path", {class: "watermark", d: pathOf(line(time, frames.filter((frame) => frame.watermark !== null), "watermark")
      .flatMap(([x, y], i, all) => [[x, all[i - 1]?.[1] ?? y], [x, y]]))}));
  const behind = chart(parent, across, counts(Math.max(...frames.map((frame) => frame.behind)), "furthest behind the newest row", {ofTime: true, text: duration}));
  behind.root.append(svg("path", {class: "curve", d: pathOf(line(behind, timed, "behind"))}));
  const late = chart(parent, across, counts(Math.max(...frames.map((_, i) => gain(i, "late"))), "late rows in each stretch"));
  frames.forEach((frame, i) => {
    const left = late.x(frame.rows - gain(i, "rows"));
    for (const fate of ["late", "dropped"])
      late.root.append(svg("rect", {class: `bar ${fate}`, x: left, width: late.x(frame.rows) - left, y: late.y(gain(i, fate)), height: late.bottom - late.y(gain(i, fate))}));
  });
  for (const plot of [time, behind, late]) {
    const at = plot.x(frames[shown - 1]?.rows ?? 0);
    plot.root.append(svg("line", {class: "cursor", x1: at, x2: at, y1: plot.top, y2: plot.bottom}));
    plot.root.onclick = (event) => show(frames.findIndex((frame) => plot.x(frame.rows) >= event.offsetX) + 1 || frames.length);
  }
}

function stretchStory() {
  const frame = frames[shown - 1];
  if (!frame) return ["Nothing has arrived yet."];
  return [html("b", {}, `${counted(gain(shown - 1, "rows"), "row")}, up to row ${frame.rows.toLocaleString("en")}.`),
    frame.earliest === null ? "" : ` Their times run from ${clock(frame.earliest)} to ${clock(frame.latest)}.`,
    frame.watermark === null ? "" : ` The watermark reaches ${clock(frame.watermark)}.`,
    html("span", {class: gain(shown - 1, "late") ? "bad" : ""}, ` ${gain(shown - 1, "late")} late, ${gain(shown - 1, "dropped")} dropped.`)];
}

function stretchPanels() {
  const frame = frames[shown - 1] ?? {changes: [], notes: [], count: 0};
  return [panel("First changes of this stretch", `of ${frame.count.toLocaleString("en")}`,
            grid(["op", ...data.columns], frame.changes.map((change) => ({cells: [change.op, ...change.row]})), "None.")),
          panel("First late rows of this stretch", "", frame.notes.length ? frame.notes.map((note) => html("p", {}, brief(note))) : html("p", {class: "muted"}, "None."))];
}

// ---- The page

function drawSweep() {
  const curves = {late: "Late rows", wrong: "Wrong results", wait: "Mean wait for a result", state: "Peak state"};
  const cards = Object.entries(curves).map(([name, title]) => [name, panel(title, "")]);
  byId("sweep").hidden = false;
  byId("sweep").replaceChildren(...cards.map(([, card]) => card));
  for (const [name, card] of cards) {
    const points = data.sweep.filter((each) => each[name] !== null).sort((a, b) => a.delay - b.delay);
    const text = name === "wait" ? duration : (count) => count.toLocaleString("en");
    const across = {low: 0, high: Math.max(1, ...data.sweep.map((each) => each.delay)), ofTime: true, text: duration, title: "watermark delay"};
    const {root, x, y, top, bottom} = chart(card, across, {low: 0, high: Math.max(1, ...points.map((each) => each[name])), ofTime: name === "wait", text, margin: 3.4,
      title: {late: "rows", wrong: "rows", wait: "time", state: "entries"}[name]});
    if (data.smallest <= across.high) root.append(svg("line", {class: "cursor", x1: x(data.smallest), x2: x(data.smallest), y1: top, y2: bottom}));
    root.append(svg("path", {class: "curve", d: pathOf(points.map((each) => [x(each.delay), y(each[name])]))}),
      ...points.map((each) => svg("circle", {class: "dot", cx: x(each.delay), cy: y(each[name]), r: 4}, svg("title", {}, `${duration(each.delay)}: ${text(each[name])}`))));
  }
}

function drawLegend() {
  const entry = (text, figure) => html("span", {}, svg("svg", {viewBox: "0 0 24 16"}, figure), text);
  const box = (name) => svg("rect", {class: name, x: 2, y: 1, width: 20, height: 14});
  const stair = (order) => svg("path", {class: `watermark ${order % 2 ? "second" : ""}`, d: "M0,13H12V3H24"});
  const named = (place, what) => streams.length > 1 ? `${what} of ${data.tables[place].name}` : what;
  byId("legend").append(...(data.frames
    ? [streams.map((place, order) => entry(named(place, "row"), mark(12, 8, 6, "", order))),
       entry("late, but counted", mark(12, 8, 5, "late")), entry("dropped", mark(12, 8, 6, "dropped")),
       streams.map((place, order) => entry(named(place, "watermark"), stair(order))),
       data.windows.length ? [entry("open window", box("window")), entry("closed window", box("window closed"))] : []]
    : [entry("rows", box("band")), entry("watermark", stair(0)), entry("late, but counted", box("bar late")), entry("dropped", box("bar"))]).flat());
}

function draw() {
  byId("chart").replaceChildren();
  (data.frames ? drawSteps : drawStretches)(byId("chart"));
  const failure = data.totals.failure && shown === frames.length ? html("b", {class: "bad"}, ` The query stops here: ${data.totals.failure}`) : "";
  byId("story").replaceChildren(...(data.frames ? stepStory() : stretchStory()), failure);
  byId("panels").replaceChildren(...(data.frames ? stepPanels() : stretchPanels()));
  for (const box of document.querySelectorAll(".scroll")) {
    const line = box.querySelector(".picked") ?? box.querySelector(".differs") ?? box.querySelector(".fresh");
    box.scrollTop = line ? line.offsetTop - box.clientHeight / 2 : data.frames && !picked ? box.scrollHeight : 0;
  }
  byId("slider").value = shown;
  byId("position").textContent = !shown ? "start" : data.frames ? `step ${shown - 1} of ${frames.length - 1}` : `stretch ${shown} of ${frames.length}`;
  byId("play").textContent = player ? "Pause" : "Play";
}

function show(count, playing = false) {
  shown = Math.min(Math.max(count, 0), frames.length);
  picked = null;
  clearTimeout(player);
  player = playing && shown < frames.length ? setTimeout(() => show(shown + 1, true), Math.min(1200, 30000 / frames.length)) : null;
  draw();
}

byId("title").textContent = data.title;
byId("remark").textContent = data.remark;
byId("remark").hidden = !data.remark;
byId("sql").textContent = data.sql;
byId("script").hidden = !data.sql;
byId("totals").append(html("span", {}, counted(data.totals.rows, "row")),
  ...["late", "dropped"].map((fate) => html("span", {class: data.totals[fate] ? "bad" : ""}, `${data.totals[fate].toLocaleString("en")} ${fate}`)),
  html("span", {}, counted(data.totals.changes, "change")));
byId("slider").max = frames.length;
byId("slider").oninput = (event) => show(+event.target.value);
byId("back").onclick = () => show(shown - 1);
byId("forward").onclick = () => show(shown + 1);
byId("play").onclick = () => show(shown === frames.length ? 0 : shown, !player);
document.onkeydown = (event) => {
  const target = {ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: frames.length}[event.key];
  if (target === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  show(target);
};
window.onresize = () => {
  if (data.sweep) drawSweep();
  draw();
};
drawLegend();
window.onresize();
