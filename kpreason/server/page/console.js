// The SPARQL view. It sends queries only, so nothing that is typed here changes the store.
import { Link, count, html, send, sends } from "./parts.js";

const MOST_ROWS = 500, XSD = "http://www.w3.org/2001/XMLSchema#";

function Term({ term }) {
  if (!term) return null;
  if (term.type === "uri") return html`<${Link} to=${{ iri: term.value, name: term.value }} />`;
  if (term.type === "bnode") return `_:${term.value}`;
  if (term.type === "triple") return ["<<( ", ...["subject", "predicate", "object"].flatMap((part) => [html`<${Term} term=${term.value[part]} />`, " "]), ")>>"];
  const tag = term["xml:lang"] ? `@${term["xml:lang"]}${term["its:dir"] ? `--${term["its:dir"]}` : ""}` : term.datatype && `^^${term.datatype.replace(XSD, "xsd:")}`;
  return html`"<bdi>${term.value}</bdi>"<small>${tag}</small>`;
}

function Answer({ answer: { error, text, head, results, boolean } }) {
  if (error || text !== undefined) return error ? html`<p class="error">${error}</p>` : text.replace(/^@?prefix .*$/gim, "").trim() ? html`<pre>${text}</pre>` : html`<p>0 triples</p>`;
  if (!results) return html`<p>${String(boolean)}</p>`;
  const rows = results.bindings;
  return html`<p>${count(rows.length, "row")}${rows.length > MOST_ROWS && `, the first ${MOST_ROWS} shown`}</p>
    <table><thead><tr>${head.vars.map((name) => html`<th>${name}</th>`)}</tr></thead>
    <tbody>${rows.slice(0, MOST_ROWS).map((row) => html`<tr>${head.vars.map((name) => html`<td><${Term} term=${row[name]} /></td>`)}</tr>`)}</tbody></table>`;
}

const edit = (changes) => send({ type: "edit", changes });

export const Console = ({ state: { console: { query, predicted, running, answer } } }) => html`<article class="sheet">
  <h2><label for="query">SPARQL query</label></h2>
  <textarea id="query" rows="7" spellcheck=${false} value=${query} onInput=${(event) => edit({ query: event.target.value })}
    onKeyDown=${(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && send({ type: "run" })}></textarea>
  <div class="line">
    <button onClick=${sends({ type: "run" })}>Run <kbd aria-hidden="true">Ctrl Enter</kbd></button>
    <label><input type="checkbox" checked=${!!predicted} onChange=${(event) => edit({ predicted: event.target.checked ? "true" : "" })} />
      ${" "}with predictions in the default graph</label>
  </div>
  <div id="answer" role="region" aria-label="Answer" tabindex="0">${running ? html`<p>Running…</p>` : answer && html`<${Answer} answer=${answer} />`}</div>
</article>`;
