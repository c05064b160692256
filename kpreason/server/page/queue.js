// A view with a list of things to decide, and the card of the chosen one.
import { Card } from "./card.js";
import { choose, go, items, more, poll } from "./flow.js";
import { count, html, number, once, percent } from "./parts.js";
import { address, call, change, state } from "./state.js";

const DRAWN = 20;
const EMPTY = {
  groups: "There is nothing to review. Predictions appear once some individuals have a type and similar ones lack it.",
  gaps: "No gaps: there is no group of untyped individuals that fits none of the known classes.",
  suspects: "The model disputes no asserted type.",
  audit: "Draw a random sample of the predictions, and decide each one.",
};

function Filters() {
  const { view, parameters, content } = state, classes = content?.classes ?? [];
  const set = (name) => (event) => go(address(view, { ...parameters, item: "", [name]: event.target.value }));
  const least = [...new Set(["0.6", "0.7", "0.8", "0.9", "0.95", "0.99", parameters.min ?? "0.9"])].sort();
  return html`<div id="filters">
    <label>Class <select value=${parameters.class ?? ""} onChange=${set("class")}>
      <option value="">All classes</option>
      ${parameters.class && !classes.some((cls) => cls.iri === parameters.class) && html`<option value=${parameters.class}>${parameters.class} (0)</option>`}
      ${classes.map((cls) => html`<option key=${cls.iri} value=${cls.iri}>${cls.name} (${number(cls.predictions)}, about ${percent(cls.precision)} right)</option>`)}
    </select></label>
    <label>Confidence <select value=${parameters.min ?? ""} onChange=${set("min")}>
      <option value="">any</option>${least.map((value) => html`<option value=${value}>from ${percent(Number(value))}</option>`)}
    </select></label>
    ${view === "predictions" && html`<label>Order <select value=${parameters.order ?? ""} onChange=${set("order")}>
      <option value="">surest first</option><option value="ask">most worth asking</option>
    </select></label>`}
  </div>`;
}

function Precision() {
  const audit = state.content?.audit, at = (share) => `${100 * share}%`;
  const draw = () => call("api/draw", { size: DRAWN }, { method: "POST" }).then(poll, (error) => change({ notice: error.message }));
  return html`<div id="precision">
    ${audit?.decided > 0 ? html`
      <p><strong>${percent(audit.precision)} are right</strong>, by ${count(audit.decided, "verdict")} on the sample.
        ${" "}The 95% interval is ${percent(audit.low)} to ${percent(audit.high)}.</p>
      <div class="scale" aria-hidden="true"><i style=${{ left: at(audit.low), width: at(audit.high - audit.low) }}></i><b style=${{ left: at(audit.precision) }}></b></div>
      <div class="ticks" aria-hidden="true"><small>0%</small><small>50%</small><small>100%</small></div>`
    : html`<p>Verdicts on a random sample measure how many of all predictions are right.</p>`}
    <button onClick=${once(draw)}>Draw ${DRAWN}${audit?.decided || items().length ? " more" : ""}</button>
  </div>`;
}

function Item({ item, place }) {
  return html`<li id="item-${place}" role="option" aria-selected=${item.key === state.item?.key} onClick=${() => choose(item)}>
    <span><bdi>${item.title}</bdi><small><bdi>${item.note}</bdi></small></span>
    ${item.confidence > 0 && html`<b>${percent(Math.min(item.confidence, 0.99))}</b>`}</li>`;
}

export function Queue() {
  const { view, content, parameters } = state, shown = items(), at = shown.findIndex((item) => item.key === state.item?.key);
  const total = content?.items && content.total - content.items.length + shown.length;
  const noun = { groups: "group", gaps: "gap", suspects: "suspect" }[view] ?? "prediction";
  const empty = parameters.class || parameters.min ? "No prediction passes these filters." : (EMPTY[view] ?? EMPTY.groups);
  return html`<div id="queue">
    <section id="list" aria-label="To review">
      ${["groups", "predictions"].includes(view) && html`<${Filters} />`}
      ${view === "audit" && html`<${Precision} />`}
      <p id="total" class="faint">${content?.items ? `${count(total, noun)} to review` : state.error ? "" : "Working it out…"}</p>
      ${shown.length > 0 ? html`<ul id="items" role="listbox" tabindex="0" aria-label="To review" aria-activedescendant=${at < 0 ? undefined : `item-${at}`}>
        ${shown.map((item, place) => html`<${Item} key=${item.key} item=${item} place=${place} />`)}</ul>`
      : content?.items && html`<p id="empty">${empty}</p>`}
      ${content?.next && html`<button id="more" onClick=${more}>Show more</button>`}
    </section>
    <${Card} />
  </div>`;
}
