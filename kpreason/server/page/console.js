// The SPARQL box.
import { byId, call, html, number } from "./dom.js";

const MOST_ROWS = 500;

function table({ head, results, boolean }) {
  if (!results) return [html("p", {}, String(boolean))];
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  const text = (term) => (typeof term?.value === "object" ? JSON.stringify(term.value) : (term?.value ?? ""));
  const rows = results.bindings.slice(0, MOST_ROWS).map((found) => row("td", head.vars.map((name) => text(found[name]))));
  const count = results.bindings.length;
  const note = `${number(count)} ${count === 1 ? "row" : "rows"}${count > MOST_ROWS ? `, the first ${MOST_ROWS} shown` : ""}`;
  return [html("p", {}, note), html("table", {}, row("th", head.vars), ...rows)];
}

async function run() {
  byId("answer").replaceChildren(html("p", {}, "Running…"));
  try {
    const body = new URLSearchParams({ query: byId("query").value, "with-predicted": byId("with-predicted").checked });
    const response = await call("sparql", {}, { method: "POST", body });
    const isTable = response.headers.get("content-type").includes("json");
    byId("answer").replaceChildren(...(isTable ? table(await response.json()) : [html("pre", {}, await response.text())]));
  } catch (error) {
    byId("answer").replaceChildren(html("p", { class: "error" }, error.message));
  }
}

byId("run").addEventListener("click", run);
byId("query").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
});
