// Pieces that several views use. Data only ever becomes text nodes and attribute values, never markup.
import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";
import { address } from "./state.js";

const RTL = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{10800}-\\u{10fff}\\u{1e800}-\\u{1efff}", HAS_RTL = new RegExp(`[${RTL}]`, "u");
const QUOTES_AND_PHRASES = new RegExp(`"[^"]*"|[${RTL}](?:[ ,'\\d\\u200c\\u200d-]*[${RTL}])*`, "gu");

// No text may reorder what stands beside it. Controls of direction are spelt out, and words that run from right to
// left are isolated within a sentence. A <bdi> holds one name or value, which it isolates as a whole.
function fenced(text, type) {
  if (typeof text !== "string") return text;
  text = text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (control) => `\\u${control.charCodeAt().toString(16)}`);
  return type === "bdi" ? text : text.replace(QUOTES_AND_PHRASES, (part) => (HAS_RTL.test(part) ? `\u2068${part}\u2069` : part));
}

export const html = htm.bind((type, props, ...children) => h(type, props, ...children.map((child) => fenced(child, type))));
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
export const percent = (share) => `${Math.min(Math.round(share * 100), share < 1 ? 99 : 100)}%`;

let listener;
export const listen = (dispatch) => (listener = dispatch);
export const send = (event) => listener(event);
export const sends = (event) => ({ detail }) => send({ ...event, clicks: detail });

export const Name = ({ of }) => html`<bdi title=${of.iri}>${of.name}</bdi>`;

// A class in its hierarchy: Duck ‹ Bird ‹ Animal. The narrowest is first, so that a line can be cut short.
const above = (value) => (value.above ?? []).toReversed().map((name) => ` ‹ ${name}`).join("");
export const line = (value) => value.name + above(value);
export const Value = ({ of }) => html`<strong><${Name} of=${of} /></strong><span class="faint">${above(of)}</span>`;

export const More = ({ content, isLong }) => content?.total > content?.items?.length && html`<div class="line">
  <button id="more" onClick=${sends({ type: "more" })}>Show more</button>
  ${isLong && html`<button id="all" onClick=${sends({ type: "all" })}>Show ${content.total - content.items.length > 5000 ? "5,000 more" : `all ${number(content.total)}`}</button>`}</div>`;

export const Link = ({ to }) => (to.iri ? html`<a href=${address("individual", { iri: to.iri })}><${Name} of=${to} /></a>` : html`<q><bdi>${to.name}</bdi></q>`);

export const Bar = ({ share, kind = "" }) => html`<span class="bar" aria-hidden="true"><i class=${kind} style=${{ width: `${Math.max(3, 100 * share)}%` }}></i></span>`;

export const Section = ({ title, shown, children }) => (shown ? html`<section><h3>${title}</h3>${children}</section>` : null);

const Classes = ({ of }) => (of?.length ? html` <small>${of.join("; ")}</small>` : null);

// Every effect is in log-odds, so the bars share one scale.
export function Clues({ clues = [], doubts = [], verdicts = [] }) {
  const strongest = Math.max(...[...clues, ...doubts, ...verdicts].map((clue) => Math.abs(clue.effect)));
  const sections = { For: clues.filter((clue) => clue.effect > 0), Against: clues.filter((clue) => clue.effect < 0), Doubts: doubts, "Verdicts on others": verdicts };
  return Object.entries(sections).map(([title, own]) => {
    const some = own.toSorted((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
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
