// The chosen item of a queue: the question, the possible answers, and the evidence.
import { Clues, Examples, Facts, Link, Name, Section, Value, count, html, number, percent, sends } from "./parts.js";
import { address, answers, boxes, hasNoGuess, latestCard, subject } from "./state.js";

const FEW_MEMBERS = 8;

function Answers({ state }) {
  const all = answers(state).filter((answer) => answer.kind), isOff = !subject(state);
  const button = ({ key, label, to, kind, event }) => html`<button key=${key} class=${kind} aria-disabled=${isOff} aria-keyshortcuts=${key} onClick=${sends(event)}>
    <span>${to ? html`<${Name} of=${to} />${to.confidence >= 0.005 && html` <small>${percent(to.confidence)}</small>`}` : label}</span><kbd aria-hidden="true">${key}</kbd></button>`;
  const others = all.filter((answer) => answer.kind === "other");
  return html`<div id="answers">
    <div>${all.filter((answer) => answer.kind !== "other").map(button)}</div>
    ${others.length > 0 && html`<div><small>${state.view === "suspects" ? "Replace by" : "Correct to"}</small>${others.map(button)}</div>`}
  </div>`;
}

function Question({ view, about, isRecord }) {
  const isOne = about.members.length === 1, who = isOne ? html`<${Link} to=${about.members[0]} />` : `these ${number(about.members.length)}`;
  const property = html`<${Name} of=${about.property} />`;
  if (view === "gaps" || isRecord || hasNoGuess({ view }, about)) return html`What ${property} ${isOne ? "does" : "do"} ${who} have?`;
  return html`${isOne ? "Does" : "Does each of"} ${who} ${view === "suspects" && "really "}have ${property} <${Name} of=${about.values[0]} />?`;
}

const Box = ({ box }) => html`<input type="checkbox" aria-label="Include ${box.term.name}" checked=${box.isTicked} onChange=${sends({ type: "toggle", key: box.key })} />`;

// One that is not ticked is never folded away.
function Members({ all, showsAll }) {
  const shown = all.filter((box, place) => showsAll || place < FEW_MEMBERS || !box.isTicked);
  return html`<${Section} title="Members, the least typical first" shown>
    <ul class="rows" id="members">${shown.map((box) => html`<li key=${box.key}>
      <${Box} box=${box} /><span><${Link} to=${box.term} /></span>${box.term.confidence > 0 && html`<b>${percent(box.term.confidence)}</b>`}</li>`)}</ul>
    ${(showsAll || shown.length < all.length) && html`<button id="unfold" onClick=${sends({ type: "unfold" })}>
      ${showsAll ? "Show fewer" : `Show ${count(all.length - shown.length, "more member")}, all ticked`}</button>`}
  <//>`;
}

const Values = ({ all }) => html`<ul class="rows" id="values">${all.map((box, place) => html`<li key=${box.key}>
  <${Box} box=${box} /><kbd aria-hidden="true">${place < 9 ? place + 1 : " "}</kbd>
  <span><${Value} of=${box.term} /><small class="below">${box.term.reason}</small></span><b>${box.term.confidence < 0.005 ? "<1%" : percent(box.term.confidence)}</b></li>`)}</ul>`;

export function Card({ state }) {
  const { view, item, shown: card } = state, latest = latestCard(state), all = boxes(state, card);
  const isRecord = all.length > 0 && card.members.length === 1, isLoaded = card && !card.isHeading, isNewer = latest && latest.stamp !== card.stamp;
  const [value] = card?.values ?? [], hasLine = value && !isRecord && (view === "gaps" ? !value.iri.endsWith("owl#Thing") : value.above.length > 0);
  return html`<article id="card" tabindex="0" aria-label="The chosen item" aria-busy=${!isLoaded}>
    ${(card?.members || !card) && html`<h2 aria-live="polite">${card ? html`<${Question} view=${view} about=${card} isRecord=${isRecord} />` : "…"}</h2>`}
    ${hasLine && html`<p id="line">${view === "gaps" && "Something under "}<${Value} of=${value} /></p>`}
    <${Answers} state=${state} />
    ${isRecord && html`<${Values} all=${all} />`}
    <div key=${item.key} id="evidence">
      ${(card?.closed ?? card?.gone) && html`<p class="closed" role="status">${card.closed ?? card.gone}</p>`}
      ${isNewer && html`<p id="newer" role="status">${latest.gone ?? "The model has changed its view."} This card is the earlier one.${" "}
        ${latest.members && html`<button id="renew" onClick=${sends({ type: "renew" })}>Show the new one</button>`}</p>`}
      <p class="faint">${isLoaded ? card.summary : "Fetching the evidence…"}</p>
      <${Section} title="What they share" shown=${card?.shared?.length}><ul class="points">${card?.shared?.map((text) => html`<li>${text}</li>`)}</ul><//>
      ${all.length > 0 && !isRecord && html`<${Members} all=${all} showsAll=${state.showsAll} />`}
      <${Clues} clues=${card?.clues} doubts=${card?.doubts} verdicts=${card?.verdicts} />
      ${card?.facts && html`<${Facts} facts=${card.facts} total=${card.total} more=${address("individual", { iri: card.members[0].iri })} />`}
      <${Examples} examples=${card?.examples} />
    </div>
  </article>`;
}
