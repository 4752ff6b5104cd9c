// Predict-the-output questions. An answer is spelt in one way, and that spelling unseals its reply, if it has
// one. properties/lessons/prediction.cpp spells and seals in the same way.

const timePattern = /^(?:(\d{4}-\d\d-\d\d)[ t]*)?(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?$/;
const numberPattern = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/;

function speltTime(text) {
  if (/^\d{4}-\d\d-\d\d$/.test(text)) return `${text} 0`;
  const parts = timePattern.exec(text);
  if (!parts) return text;
  const [, day = data.day, hours, minutes, seconds = 0, fraction = ""] = parts;
  return `${day} ${((hours * 60 + +minutes) * 60 + +seconds) * 1000 + +fraction.padEnd(3, "0").slice(0, 3)}`;
}

function speltCell(typed, kind) {
  const text = typed.trim().replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  if (text === "" || text === "<null>") return "null";
  if (kind === "time") return speltTime(text);
  const isNumber = kind === "number" && numberPattern.test(text) && Math.abs(text) < 1e20;
  return isNumber ? (Math.floor(text * 100 + 0.5) / 100).toFixed(2) : text;
}

const bytesOf = (text) => new TextEncoder().encode(text);
const hexOf = (text) => Array.from(bytesOf(text), (byte) => byte.toString(16).padStart(2, "0")).join("");

function spelling(question, answer) {
  if (!Array.isArray(answer)) return answer;
  const lines = answer.map((row) => row.map((cell, i) => speltCell(cell, question.kinds[i])).join("\t"));
  return (question.ordered ? lines : lines.sort((a, b) => (hexOf(a) < hexOf(b) ? -1 : 1))).join("\n");
}

function unsealed(hex, key) {
  let state = 14695981039346656037n;
  for (const byte of bytesOf(key)) state = BigInt.asUintN(64, (state ^ BigInt(byte)) * 1099511628211n);
  return new TextDecoder().decode(Uint8Array.from(hex.match(/../g), (pair) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return parseInt(pair, 16) ^ Number(state >> 56n);
  }));
}

/** A cell that cannot be what its column holds, in words. */
function slip(question, answer) {
  for (const row of Array.isArray(answer) ? answer : []) {
    for (const [i, cell] of row.entries()) {
      const spelt = speltCell(cell, question.kinds[i]);
      const form = { time: /^\S+ \d+$/, number: numberPattern }[question.kinds[i]];
      if (form && spelt !== "null" && !form.test(spelt)) return `"${cell}" is not a ${question.kinds[i]}.`;
    }
  }
  return null;
}

/** The class and the words of the reply. */
function replyTo(question, answer) {
  if (answer === null) return ["warn", "Give an answer first."];
  const key = `${question.name}\n${spelling(question, answer)}`;
  for (const reply of question.replies.map((hex) => unsealed(hex, key).trimEnd())) {
    if (reply.startsWith("[right]")) return ["good", `Right. ${reply.slice(7)}`];
    if (reply.startsWith("[wrong]")) return ["bad", `Not yet. ${reply.slice(7)}`];
  }
  const hint = Array.isArray(answer) ? "Go through the rows one at a time, in their order of arrival." : "";
  return ["bad", `Not yet. ${slip(question, answer) ?? hint}`];
}

const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? html("code", {}, part) : part));
const paragraphs = (text) => text.split("\n\n").map((part) =>
  (part.startsWith("    ") ? html("pre", {}, part.replace(/^ {4}/gm, "")) : html("p", {}, withCode(part))));

function verdictForm(question) {
  const meanings = {
    "append-only": "it only ever prints +I",
    updating: "it can take rows back with -U or -D",
    refused: "Flink will not run it",
  };
  const node = html("div", { class: "answer" }, question.columns.map((verdict) => html("label", {},
    html("input", { type: "radio", name: question.name, value: verdict }), ` ${verdict}: ${meanings[verdict]}`)));
  return { node, buttons: [], answer: () => node.querySelector(":checked")?.value ?? null };
}

function rowsForm(question) {
  const body = html("tbody");
  const field = (kind, i) => (kind === "op"
    ? html("select", { "aria-label": "op" }, ["+I", "-U", "+U", "-D"].map((op) => html("option", {}, op)))
    : html("input", { type: "text", "aria-label": question.columns[i], autocapitalize: "off", spellcheck: "false" }));
  const addRow = () => {
    const remove = html("button", { "aria-label": "Remove this row", onclick: () => row.remove() }, "×");
    const row = html("tr", {}, question.kinds.map((kind, i) => html("td", {}, field(kind, i))), html("td", {}, remove));
    return body.appendChild(row);
  };
  const none = html("input", { type: "checkbox", onchange: () => { table.hidden = none.checked; } });
  const table = html("table", {}, html("thead", {}, html("tr", {}, question.columns.map((name) => html("th", {}, name)))), body);
  for (let i = 0; i < 3; ++i) addRow();

  const notes = [
    question.open ? "" : "When the input ends, whatever still waits is printed.",
    question.ordered ? "The order of your rows counts." : "Your rows can be in any order.",
    question.kinds.includes("time") ? `Write times like 09:10 or 09:10:30.500, with the date in front unless it is ${data.day}.` : "",
  ];
  const answer = () => {
    const rows = [...body.rows].filter((row) => [...row.querySelectorAll("input")].some((input) => input.value.trim()));
    if (none.checked || rows.length === 0) return none.checked ? [] : null;
    return rows.map((row) => [...row.querySelectorAll("input, select")].map((input) => input.value));
  };
  return {
    node: html("div", { class: "answer" }, html("p", { class: "muted" }, notes.join(" ")), table,
      html("label", { class: "muted" }, none, " There are no rows")),
    buttons: [html("button", { onclick: () => addRow().querySelector("input, select").focus() }, "Add a row"), " "],
    answer,
  };
}

const forms = new Map();

function questionCard(question) {
  const form = question.kinds[0] === "verdict" ? verdictForm(question) : rowsForm(question);
  forms.set(question.name, form);
  const status = html("p", { role: "status" });
  const check = () => {
    const [look, words] = replyTo(question, form.answer());
    status.className = look;
    status.replaceChildren(...withCode(words));
  };
  const script = question.setup === data.setup ? question.query : `${question.setup}\n\n${question.query}`;
  return html("section", { class: "card", id: `question-${question.name}`, oninput: () => status.replaceChildren() },
    html("h2", {}, `${question.number}. ${question.name}`), paragraphs(question.text), html("pre", {}, script),
    form.node, form.buttons, html("button", { class: "main", onclick: check }, "Check"), status);
}

function rowsCard() {
  const several = data.rows.some((row) => row.table !== data.rows[0].table);
  const names = [...new Set(data.rows.flatMap((row) => Object.keys(row.cells)))];
  const isTime = (text) => /^\d{4}-\d\d-\d\d \d\d:/.test(text);
  const times = data.rows.flatMap((row) => Object.values(row.cells)).filter(isTime);
  const oneDay = times.length > 0 && times.every((time) => time.startsWith(data.day));
  const zeros = [/:00(\.0+)?(?= UTC$|$)/, /\.0+(?= UTC$|$)/].find((tail) => times.every((time) => tail.test(time)));
  const shown = (text = "") => (isTime(text) ? text.slice(oneDay ? 11 : 0).replace(zeros ?? "", "") : text);
  const line = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  return html("section", { class: "card given" }, html("h2", {}, "The rows, in order of arrival"),
    html("table", {}, line("th", several ? ["table", ...names] : names), data.rows.map((row) =>
      line("td", [...(several ? [row.table] : []), ...names.map((name) => shown(row.cells[name]))]))),
    oneDay ? html("p", { class: "muted" }, `All times are on ${data.day}.`) : "", html("pre", {}, data.setup));
}

function saveAnswers() {
  const answers = Object.fromEntries([...forms].map(([name, form]) => [name, form.answer()]));
  const file = new Blob([JSON.stringify(answers, null, 2)], { type: "application/json" });
  html("a", { href: URL.createObjectURL(file), download: data.file }).click();
}

document.body.append(
  html("h1", {}, data.title),
  html("div", { class: "intro" }, paragraphs(data.text)),
  html("div", { class: "sheet" }, rowsCard(), html("div", {}, data.questions.map(questionCard),
    html("p", {}, html("button", { class: "main", id: "save", onclick: saveAnswers }, "Save answers"),
      ` This downloads ${data.file}. Put it in the folder that you hand in.`))));
