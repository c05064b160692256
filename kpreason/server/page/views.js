// The views that are no queue: an individual, a search, and the history.
import { act, more, undo } from "./flow.js";
import { Clues, Examples, Facts, Link, Name, Section, count, html, once, percent } from "./parts.js";
import { pick } from "./picker.js";
import { address, change, get, isTyping, state } from "./state.js";

const MORE_FACTS = 500;
const VERDICTS = {
  asserted: { remove: "Remove" },
  predicted: { accept: "Accept", reject: "Reject" },
  accepted: { retract: "Take back" },
  rejected: { retract: "Take back" },
  removed: { retract: "Take back" },
};

const reasons = new Map(); // of the types that were asked about

async function ask(key, individual, property, cls) {
  reasons.set(key, await get("reason", { iri: individual.iri, property: property.iri, class: cls.iri }).catch((error) => ({ summary: error.message })));
  change();
}

function Type({ type, individual, version }) {
  const { property, status, reason, confidence } = type, cls = { ...type.cls, iri: type.value };
  const key = `${individual.iri} ${property.iri} ${cls.iri} ${status}`, { summary = "Fetching the reasons…", proof = [], clues = [] } = reasons.get(key) ?? {};
  return html`<li>
    <div class="line">
      <span>${!isTyping(property) && html`<${Name} of=${property} />${" "}`}<strong><${Name} of=${cls} /></strong>${" "}
        <span class="tag ${status.replace(" ", "-")}">${status}${confidence > 0 && ` ${percent(confidence)}`}</span></span>
      ${Object.entries(VERDICTS[status] ?? {}).map(([verdict, label]) => html`
        <button key=${verdict} aria-label="${label}: ${cls.name}" onClick=${once(() => act(verdict, [individual], property, [cls], version))}>${label}</button>`)}
    </div>
    ${["deduced", "predicted", "ruled out"].includes(status) ? html`<details key=${key} onToggle=${(event) => event.target.open && ask(key, individual, property, cls)}>
      <summary>${reason}</summary><p>${summary}</p>
      <ul>${proof.map((step) => html`<li style=${{ paddingInlineStart: `${Math.min(step.depth, 8)}em` }}>${step.triple} <small>${step.reason}</small></li>`)}</ul>
      <${Clues} clues=${clues} />
    </details>` : html`<p class="faint">${reason}</p>`}
  </li>`;
}

export function Individual() {
  const { content, parameters } = state;
  if (!content) return null;
  const { individual, types, version } = content;
  const add = () => pick("Add a type", individual, (cls) => act("accept", [individual], null, [cls], version));
  return html`<article class="sheet">
    <h2><${Name} of=${individual} /></h2>
    <p class="faint"><code>${individual.iri}</code></p>
    <div class="columns">
      <${Section} title="Types" shown>
        <ul id="types">${types.map((type) => html`<${Type} key="${type.property.iri} ${type.value}" type=${type} individual=${individual} version=${version} />`)}</ul>
        ${!types.length && html`<p>It has no type, and none is predicted.</p>`}
        <button onClick=${add}>Add a type…</button>
      <//>
      <div>
        <${Facts} facts=${content.facts} total=${content.total_facts} more=${address("individual", { ...parameters, facts: content.facts.length + MORE_FACTS })} />
        <${Examples} examples=${content.examples} />
      </div>
    </div>
  </article>`;
}

export function Search() {
  const { content, parameters } = state;
  if (!content) return null;
  return html`<article class="sheet">
    <h2>${count(content.total, "individual")} named like <q><bdi>${parameters.q}</bdi></q></h2>
    <ul class="rows" id="found">${content.items.map((one) => html`<li><span><${Link} to=${one} /> <small>${one.short}</small></span></li>`)}</ul>
    ${content.next && html`<button onClick=${more}>Show more</button>`}
  </article>`;
}

export function History() {
  const { content } = state;
  if (!content) return null;
  return html`<article class="sheet">
    <h2>History</h2>
    ${!content.items.length && html`<p>No verdict has been given yet.</p>`}
    <ul id="history">${content.items.map((action) => html`<li key=${action.number} class="line">
      <small>${action.number}</small>
      <span><bdi>${action.title}</bdi> ${action.state !== "done" && html`<span class="tag ${action.state}">${action.state}</span>`}
        <small class="below"><time datetime=${action.time}>${new Date(action.time).toLocaleString()}</time> ${action.problem}</small></span>
      ${["done", "pending"].includes(action.state) && !action.undoes && html`
        <button aria-label="Undo: ${action.title}" onClick=${once(() => undo(action.number))}>Undo</button>`}
    </li>`)}</ul>
    ${content.next && html`<button onClick=${more}>Show more</button>`}
  </article>`;
}
