// The chosen item of a queue: the question, the possible answers, and the evidence.
import { decide, subject } from "./flow.js";
import { Clues, Examples, Facts, Link, Name, Section, count, html, number, once, percent } from "./parts.js";
import { pick } from "./picker.js";
import { address, change, isTyping, state } from "./state.js";

const FEW_MEMBERS = 8;

// Each answer with its key. The buttons and the keyboard both go by this list.
export function answers() {
  const { view, card } = state, alternatives = card?.alternatives ?? [], near = subject()?.members[0];
  const other = (label, choose) => ({ key: "c", label, run: () => near && pick(label, near, choose) });
  const correct = (to) => decide("correct", undefined, to);
  const offered = (choose) => alternatives.map((to, place) => ({
    key: `${place + 1}`, label: html`<${Name} of=${to} />${to.confidence >= 0.005 && html` <small>${percent(to.confidence)}</small>`}`, run: () => choose(to), isOther: true }));
  if (view === "gaps") {
    const name = (cls) => decide("accept", [cls]);
    return [{ ...other("Name their class…", name), kind: "for" }, ...offered(name)];
  }
  if (view === "suspects") {
    return [
      { key: "a", label: "Keep", kind: "for", run: () => decide("keep") },
      { key: "r", label: "Remove", kind: "against", run: () => decide("remove") },
      ...offered(correct), { ...other("Another class…", correct), isOther: true }];
  }
  const size = view === "groups" && subject()?.members.length > 1 ? ` ${number(subject().members.length)}` : "";
  return [
    { key: "a", label: `Accept${size}`, kind: "for", run: () => decide("accept") },
    { key: "r", label: `Reject${size}`, kind: "against", run: () => decide("reject") },
    ...offered(correct), { ...other("Another class…", correct), isOther: true },
    ...(alternatives.length ? [{ key: "n", label: "None of these", run: () => decide("reject", [card.class, ...alternatives]), isOther: true }] : [])];
}

function Answers() {
  const all = answers(), isOff = !subject();
  const button = ({ key, label, kind, run }) => html`<button key=${key} class=${kind} aria-disabled=${isOff} aria-keyshortcuts=${key} onClick=${once(run)}>
    <span>${label}</span><kbd aria-hidden="true">${key}</kbd></button>`;
  const others = all.filter((answer) => answer.isOther);
  return html`<div id="answers">
    <div>${all.filter((answer) => !answer.isOther).map(button)}</div>
    ${others.length > 0 && html`<div><small>${{ suspects: "Replace by", gaps: "Or" }[state.view] ?? "Correct to"}</small>${others.map(button)}</div>`}
  </div>`;
}

function Question({ about }) {
  if (!about.members) return "…";
  const isOne = about.members.length === 1, who = isOne ? html`<${Link} to=${about.members[0]} />` : `these ${number(about.members.length)}`;
  const really = state.view === "suspects" ? "really " : "", property = !isTyping(about.property) && html`<${Name} of=${about.property} />`;
  if (state.view === "gaps") return property ? html`What is the ${property} of ${who}?` : html`What ${isOne ? "is" : "are"} ${who}?`;
  if (property) return html`${isOne ? "Does" : "Does each of"} ${who} ${really}have ${property} <${Name} of=${about.class} />?`;
  return html`${isOne ? "Is" : "Is each of"} ${who} ${really}a <${Name} of=${about.class} />?`;
}

function Members({ members }) {
  const { leftOut, showsAll } = state, shown = showsAll ? members : members.slice(0, FEW_MEMBERS);
  const hasNamesakes = new Set(shown.map((member) => member.name)).size < shown.length;
  const toggle = (iri) => change({ leftOut: new Set(leftOut.has(iri) ? [...leftOut].filter((other) => other !== iri) : [...leftOut, iri]) });
  return html`<${Section} title="Members, the least typical first" shown>
    <ul class="rows" id="members">${shown.map((member) => html`<li key=${member.iri}>
      <input type="checkbox" aria-label="Include ${member.name}" checked=${!leftOut.has(member.iri)} onChange=${() => toggle(member.iri)} />
      <span><${Link} to=${member} />${hasNamesakes && html` <small>${member.iri}</small>`}</span>${member.confidence > 0 && html`<b>${percent(member.confidence)}</b>`}</li>`)}</ul>
    ${members.length > FEW_MEMBERS && html`<button onClick=${() => change({ showsAll: !showsAll })}>
      ${showsAll ? "Show fewer" : `Show ${count(members.length - FEW_MEMBERS, "more member")}`}</button>`}
  <//>`;
}

export function Card() {
  const { item, card, newerCard } = state;
  if (!item) return null;
  const about = card?.members ? card : item, first = card?.members?.[0];
  return html`<article id="card" tabindex="0" aria-label="The chosen item" aria-busy=${!card}>
    ${(about.members || !card) && html`<h2 aria-live="polite"><${Question} about=${about} /></h2>`}
    <${Answers} />
    <div key=${item.key} id="evidence">
      ${card?.closed && html`<p class="closed" role="status">${card.closed}</p>`}
      ${newerCard && html`<p><button onClick=${() => change({ card: newerCard, newerCard: null, leftOut: new Set() })}>The model has changed its view. Show the new one</button></p>`}
      <p class="faint">${card ? card.summary : "Fetching the evidence…"}</p>
      <${Section} title="What they share" shown=${card?.shared?.length}><ul class="points">${card?.shared?.map((text) => html`<li>${text}</li>`)}</ul><//>
      ${card?.members?.length > 1 && html`<${Members} members=${card.members} />`}
      <${Clues} clues=${card?.clues ?? []} />
      ${first && html`<${Facts} facts=${card.facts} total=${card.total} more=${address("individual", { iri: first.iri })} />`}
      <${Examples} examples=${card?.examples} />
    </div>
  </article>`;
}
