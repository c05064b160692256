// The list of predictions and the verdicts on them. A decided row stays where it is until the filters change,
// so that nothing moves under the reviewer's fingers.
import "./console.js";
import { byId, call, html, number } from "./dom.js";
import { evidence } from "./evidence.js";

const view = { cls: "", classes: [], rows: [], total: 0, at: 0, decided: [], listing: 0, showing: 0 };
let verdicts = Promise.resolve();

const percent = (share) => `${Math.min(Math.round(share * 100), 99)}%`;
const className = (row) => row.class_label || row.cls.split(/[/#:]/).pop();
const key = (row) => `${row.individual} ${row.cls}`;

function say(text, isError = false) {
  byId("message").textContent = text;
  byId("message").className = isError ? "error" : "";
}
const complain = (error) => say(error.message, true);

async function fetched(offset) {
  const filters = { class: view.cls, min: byId("least").value, order: byId("order").value, offset };
  return (await call("api/predictions", filters)).json();
}

async function load(more = false) {
  const turn = ++view.listing, kept = more ? view.rows : [];
  const found = await fetched(kept.filter((row) => !row.verdict).length);
  if (turn !== view.listing) return;
  const shown = new Set(kept.map(key));
  Object.assign(view, found, { rows: [...kept, ...found.rows.filter((row) => !shown.has(key(row)))] });
  drawClasses();
  drawRows();
  if (!more) select(0);
}

async function recount() {
  const turn = view.listing, { classes, total } = await fetched(0);
  if (turn !== view.listing) return;
  Object.assign(view, { classes, total });
  drawClasses();
}

function drawClasses() {
  const sum = (measure) => view.classes.reduce((total, cls) => total + measure(cls), 0);
  const predictions = sum((cls) => cls.predictions);
  const all = { cls: "", name: "All classes", predictions, precision: sum((cls) => cls.predictions * cls.precision) / predictions };
  byId("classes").replaceChildren(...[all, ...view.classes].map((cls) => {
    const button = html("button", { "aria-pressed": cls.cls === view.cls, title: cls.cls }, html("span", {}, cls.name),
      html("b", {}, number(cls.predictions)), html("small", {}, cls.predictions ? percent(cls.precision) : ""));
    button.addEventListener("click", () => {
      view.cls = cls.cls;
      load().catch(complain);
    });
    return button;
  }));
  byId("total").textContent = `${number(view.total)} to review`;
}

function drawRows() {
  byId("rows").replaceChildren(...view.rows.map((row, place) => {
    const item = html("li", { role: "option", class: row.verdict ?? "", "aria-selected": place === view.at, title: row.individual },
      html("span", {}, row.name), html("small", {}, className(row)), html("b", {}, row.verdict ? `${row.verdict}ed` : row.confidence.toFixed(3)));
    item.addEventListener("click", () => select(place));
    return item;
  }));
  byId("more").hidden = view.rows.filter((row) => !row.verdict).length >= view.total;
  byId("empty").hidden = view.rows.length > 0;
  byId("empty").textContent = view.cls || Number(byId("least").value)
    ? "No prediction passes these filters."
    : "There is nothing to review. Predictions appear once some individuals have a type and similar ones lack it.";
  byId("accept").disabled = byId("reject").disabled = !view.rows.length;
  byId("undo").disabled = !view.decided.length;
}

async function select(place) {
  view.at = Math.max(0, Math.min(place, view.rows.length - 1));
  drawRows();
  const row = view.rows[view.at], turn = ++view.showing, pane = byId("evidence");
  if (!row) return pane.replaceChildren();
  byId("rows").children[view.at].scrollIntoView({ block: "nearest" });
  if (view.at === view.rows.length - 1 && !byId("more").hidden) load(true).catch(complain);
  pane.setAttribute("aria-busy", true);
  await new Promise((resolve) => setTimeout(resolve, 40)); // a held key asks only for the row where it stops
  if (turn !== view.showing) return;
  const parts = await call("api/evidence", { individual: row.individual, class: row.cls })
    .then(async (response) => evidence(row, className(row), await response.json()))
    .catch((error) => [html("p", { class: "error" }, error.message)]);
  if (turn !== view.showing) return;
  pane.replaceChildren(...parts);
  pane.removeAttribute("aria-busy");
}

async function send(row, verdict) {
  const body = JSON.stringify({ individual: row.individual, class: row.cls, verdict });
  await call("api/verdict", {}, { method: "POST", body, headers: { "content-type": "application/json" } });
  row.verdict = verdict === "undo" ? undefined : verdict;
  view.decided = [...view.decided.filter((other) => other !== row), ...(row.verdict ? [row] : [])];
  say(`${{ accept: "Accepted", reject: "Rejected", undo: "Took back the verdict on" }[verdict]} ${row.name} as ${className(row)}.`);
  drawRows();
  recount().catch(complain);
}

// Verdicts are sent one after another, in the order of the key presses.
function decide(verdict) {
  const row = view.rows[view.at];
  if (!row) return;
  verdicts = verdicts.then(() => send(row, verdict)).catch(complain);
  select(view.at + 1);
}

function undo() {
  verdicts = verdicts.then(async () => {
    const row = view.decided.at(-1);
    if (!row) return;
    await send(row, "undo");
    if (view.rows.includes(row)) select(view.rows.indexOf(row));
  }).catch(complain);
}

async function watch() {
  try {
    const { current, problems } = await (await call("health")).json();
    const state = problems[0] ?? (current ? "Up to date" : "Updating…");
    if (current && byId("state").textContent !== state) await (view.rows.length ? recount() : load());
    byId("state").textContent = state;
  } catch (error) {
    byId("state").textContent = error.message;
  }
  setTimeout(watch, 1500);
}

const down = () => select(view.at + 1), up = () => select(view.at - 1);
const keys = { a: () => decide("accept"), r: () => decide("reject"), u: undo, j: down, k: up, arrowdown: down, arrowup: up };
document.addEventListener("keydown", (event) => {
  const action = keys[event.key.toLowerCase()], isMove = action === down || action === up;
  const isTyping = event.target.matches("textarea") || (event.key.startsWith("Arrow") && event.target.matches("select"));
  if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey || (event.repeat && !isMove)) return;
  event.preventDefault();
  action();
});
for (const [id, action] of Object.entries({ accept: keys.a, reject: keys.r, undo, more: () => load(true).catch(complain) })) {
  byId(id).addEventListener("click", action);
}
byId("least").addEventListener("input", () => (byId("least-shown").textContent = Number(byId("least").value).toFixed(2)));
for (const id of ["least", "order"]) byId(id).addEventListener("change", () => load().catch(complain));
load().catch(complain).then(watch);
