// Pieces that several views use. Data only ever becomes text nodes and attribute values, never markup.
import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";
import { address } from "./state.js";

export const html = htm.bind(h);
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
export const percent = (share) => `${Math.min(Math.round(share * 100), share < 1 ? 99 : 100)}%`;

const DOUBLE_CLICK = 350;
let clickedAt = -Infinity;

// For a click that records something: the second of a double click would fall on the next item.
export const once = (action) => (event) => {
  const isSecond = event.detail > 1 || (event.detail === 1 && event.timeStamp - clickedAt < DOUBLE_CLICK);
  if (event.detail) clickedAt = event.timeStamp;
  if (!isSecond) action();
};

export const Name = ({ of }) => html`<bdi title=${of.iri}>${of.name}</bdi>`;

export const Link = ({ to }) => (to.iri ? html`<a href=${address("individual", { iri: to.iri })}><${Name} of=${to} /></a>` : html`<q><bdi>${to.name}</bdi></q>`);

export const Bar = ({ share, kind = "" }) => html`<span class="bar" aria-hidden="true"><i class=${kind} style=${{ width: `${Math.max(3, 100 * share)}%` }}></i></span>`;

export const Section = ({ title, shown, children }) => (shown ? html`<section><h3>${title}</h3>${children}</section>` : null);

const Classes = ({ of }) => (of?.length ? html` <small><bdi>${of.join(", ")}</bdi></small>` : null);

export function Clues({ clues }) {
  const strongest = Math.max(...clues.map((clue) => Math.abs(clue.effect)));
  return [["For", 1], ["Against", -1]].map(([title, sign]) => {
    const some = clues.filter((clue) => clue.effect * sign > 0).sort((a, b) => (b.effect - a.effect) * sign);
    return html`<${Section} title=${title} shown=${some.length}><ul class="rows">
      ${some.map((clue) => html`<li><${Bar} share=${Math.abs(clue.effect) / strongest} kind=${title.toLowerCase()} /><span>${clue.text}</span></li>`)}
    </ul><//>`;
  });
}

export const Examples = ({ examples = [] }) => html`<${Section} title="Nearest examples" shown=${examples.length}><ul class="rows">
  ${examples.map((one) => html`<li><${Bar} share=${one.likeness} /><span><${Link} to=${one.individual} /><${Classes} of=${one.individual.classes} /></span></li>`)}
</ul><//>`;

export const Facts = ({ facts = [], total, more }) => html`<${Section} title="Facts" shown=${facts.length}>
  <dl>${facts.map((fact) => html`
    <dt>${fact.backward ? html`is <${Name} of=${fact.property} /> of` : html`<${Name} of=${fact.property} />`}</dt>
    <dd><${Link} to=${fact.value} />${fact.value.language && html` <small>@${fact.value.language}</small>`}<${Classes} of=${fact.value.classes} /></dd>`)}
  </dl>
  ${total > facts.length && html`<p><a href=${more}>${count(total - facts.length, "more fact")}</a></p>`}
<//>`;
