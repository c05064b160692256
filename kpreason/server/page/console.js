// The SPARQL view. It sends queries only, so nothing that is typed here changes the store.
import { Link, count, html } from "./parts.js";
import { address, call, change, state } from "./state.js";

const MOST_ROWS = 500, XSD = "http://www.w3.org/2001/XMLSchema#";
const EXAMPLE = `SELECT ?x ?class ?p { GRAPH kp:predicted {
  ?s kp:confidence ?p ; rdf:subject ?x ; rdf:object ?class FILTER(?p >= 0.9) } }
LIMIT 20`;
let answer = null, runs = 0;

function Term({ term }) {
  if (!term) return null;
  if (term.type === "uri") return html`<${Link} to=${{ iri: term.value, name: term.value }} />`;
  if (term.type === "bnode") return `_:${term.value}`;
  if (term.type === "triple") return ["<<( ", ...["subject", "predicate", "object"].flatMap((part) => [html`<${Term} term=${term.value[part]} />`, " "]), ")>>"];
  const tag = term["xml:lang"] ? `@${term["xml:lang"]}${term["its:dir"] ? `--${term["its:dir"]}` : ""}` : term.datatype && `^^${term.datatype.replace(XSD, "xsd:")}`;
  return html`"<bdi>${term.value}</bdi>"<small>${tag}</small>`;
}

function table({ head, results, boolean }) {
  if (!results) return html`<p>${String(boolean)}</p>`;
  const rows = results.bindings;
  return html`<p>${count(rows.length, "row")}${rows.length > MOST_ROWS && `, the first ${MOST_ROWS} shown`}</p>
    <table><thead><tr>${head.vars.map((name) => html`<th>${name}</th>`)}</tr></thead>
    <tbody>${rows.slice(0, MOST_ROWS).map((row) => html`<tr>${head.vars.map((name) => html`<td><${Term} term=${row[name]} /></td>`)}</tr>`)}</tbody></table>`;
}

function keep(parameters) {
  change({ parameters: { ...state.parameters, ...parameters } });
  history.replaceState(null, "", address("sparql", state.parameters));
}

async function run() {
  const own = ++runs, { query = EXAMPLE, predicted = "" } = state.parameters;
  const show = (shown) => own === runs && ((answer = shown), change());
  show(html`<p>Running…</p>`);
  try {
    const response = await call("sparql", {}, { method: "POST", body: new URLSearchParams({ query, "with-predicted": predicted }) });
    show(response.headers.get("content-type").includes("json") ? table(await response.json()) : html`<pre>${await response.text()}</pre>`);
  } catch (error) {
    show(html`<p class="error">${error.message}</p>`);
  }
}

export const Console = () => html`<article class="sheet">
  <h2><label for="query">SPARQL query</label></h2>
  <textarea id="query" rows="7" spellcheck=${false} value=${state.parameters.query ?? EXAMPLE} onInput=${(event) => keep({ query: event.target.value })}
    onKeyDown=${(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run()}></textarea>
  <div class="line">
    <button onClick=${run}>Run <kbd aria-hidden="true">Ctrl Enter</kbd></button>
    <label><input type="checkbox" checked=${!!state.parameters.predicted} onChange=${(event) => keep({ predicted: event.target.checked ? "true" : "" })} />
      ${" "}with predictions in the default graph</label>
  </div>
  <div id="answer" role="region" aria-label="Answer" tabindex="0">${answer}</div>
</article>`;
