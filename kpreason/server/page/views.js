// The views that are no queue: an individual, a search, and the history.
import { Clues, Examples, Facts, Link, More, Name, Section, Value, count, html, percent, send, sends } from "./parts.js";
import { address, tripleKey, undone, unseen } from "./state.js";

const MORE_FACTS = 500;
const VERDICTS = {
  asserted: { remove: "Remove" },
  predicted: { accept: "Accept", reject: "Reject" },
  accepted: { retract: "Take back" },
  rejected: { retract: "Take back" },
  removed: { retract: "Take back" },
};

function Type({ state, type: { property, cls, status, reason, confidence } }) {
  const { individual, version } = state.content, about = { members: [individual], property, values: [cls], version };
  const triple = tripleKey(individual, property, cls), key = `${triple} ${status}`, isSent = unseen(state, version).some((action) => action.item === triple);
  const { error, summary = error ?? "Fetching the reasons…", proof = [], clues, doubts } = state.reasons[key]?.found ?? {};
  const ask = { type: "ask", key, parameters: { iri: individual.iri, property: property.iri, class: cls.iri } };
  return html`<li>
    <div class="line">
      <span><${Name} of=${property} /> <${Value} of=${cls} /> <span class="tag ${status.replace(" ", "-")}">${status}${confidence > 0 && ` ${percent(confidence)}`}</span></span>
      ${isSent ? html`<small>Saving…</small>` : Object.entries(VERDICTS[status] ?? {}).map(([verdict, label]) => html`
        <button key=${verdict} aria-label="${label}: ${cls.name}" onClick=${sends({ type: "act", verdict, about })}>${label}</button>`)}
    </div>
    ${["deduced", "predicted", "ruled out"].includes(status) ? html`<details key=${key} onToggle=${(event) => event.target.open && send(ask)}>
      <summary>${reason}</summary><p>${summary}</p>
      <ul>${proof.map((step) => html`<li style=${{ paddingInlineStart: `${Math.min(step.depth, 8)}em` }}>${step.triple} <small>${step.reason}</small></li>`)}</ul>
      <${Clues} clues=${clues} doubts=${doubts} />
    </details>` : html`<p class="faint">${reason}</p>`}
  </li>`;
}

export function Individual({ state }) {
  const { content, filters } = state;
  if (!content?.individual) return null;
  const { individual, types, properties, version } = content;
  const add = (property) => sends({ type: "pick", verdict: "add", about: { members: [individual], property, values: [], version } });
  return html`<article class="sheet">
    <h2 data-title><${Name} of=${individual} /></h2>
    <p class="faint"><code>${individual.iri}</code></p>
    <div class="columns">
      <${Section} title=${properties.map((property) => property.name).join(", ")} shown>
        <ul id="types">${types.map((type) => html`<${Type} key="${type.property.iri} ${type.value}" state=${state} type=${type} />`)}</ul>
        ${!types.length && html`<p>It has none, and none is predicted.</p>`}
        ${properties.map((property) => html`<button onClick=${add(property)}>Add ${property.name}…</button>${" "}`)}
      <//>
      <div>
        <${Facts} facts=${content.facts} total=${content.total_facts} more=${address("individual", { ...filters, facts: content.facts.length + MORE_FACTS })} />
        <${Examples} examples=${content.examples} />
      </div>
    </div>
  </article>`;
}

export const Search = ({ state: { content, filters } }) => content?.items && html`<article class="sheet">
  <h2>${count(content.total, "thing")} named like <q><bdi>${filters.q}</bdi></q></h2>
  <ul class="rows" id="found">${content.items.map((one) => html`
    <li><span><${Link} to=${one} /> ${one.label && html`<q><bdi>${one.label}</bdi></q>`} <small>${one.short}</small></span></li>`)}</ul>
  <${More} content=${content} />
</article>`;

export function History({ state }) {
  const { content } = state, gone = undone(state);
  return content?.items && html`<article class="sheet">
    <h2>History</h2>
    ${!content.items.length && html`<p>No verdict has been given yet.</p>`}
    <ul id="history">${content.items.map((action) => html`<li key=${action.number} class="line">
      <small>${action.number}</small>
      <span>${action.title} ${action.state !== "done" && html`<span class="tag ${action.state}">${action.state}</span>`}
        <small class="below"><time datetime=${action.time}>${new Date(action.time).toLocaleString()}</time> ${action.problem}</small></span>
      ${["done", "pending"].includes(action.state) && !action.undoes && !gone.has(action.key) && html`
        <button aria-label="Undo: ${action.title}" onClick=${sends({ type: "undo", action })}>Undo</button>`}
    </li>`)}</ul>
    <${More} content=${content} />
  </article>`;
}
