// A view with a list of things to decide, and the card of the chosen one.
import { Card } from "./card.js";
import { More, count, html, line, number, percent, send, sends } from "./parts.js";
import { hasNoGuess, rows, undecided } from "./state.js";

const EMPTY = {
  questions: "There is nothing to ask: no answer would settle more than a few individuals.",
  groups: "There is nothing to review. Predictions appear once some individuals have a type and similar ones lack it.",
  gaps: "No gaps: there is no group of untyped individuals that fits none of the known classes.",
  suspects: "The model disputes no asserted type that strongly.",
  audit: "Draw a random sample of the predictions, and decide each one.",
};

function Filters({ state: { view, filters, content, menu } }) {
  const classes = content?.classes ?? menu ?? [], isSuspects = view === "suspects";
  const least = [...new Set([...(isSuspects ? ["0.1", "0.3", "0.5"] : ["0.6", "0.7", "0.8"]), "0.9", "0.95", "0.99", filters.min || "0.9"])].sort();
  const set = (name) => ({ target }) => (target.blur(), send({ type: "filter", name, value: target.value })); // so that the keys are the card's again
  return html`<div id="filters">
    ${!isSuspects && html`<label>Class <select value=${filters.class ?? ""} onChange=${set("class")}>
      <option value="">All classes</option>
      ${filters.class && !classes.some((cls) => cls.iri === filters.class) && html`<option value=${filters.class}>${filters.class} (0)</option>`}
      ${classes.map((cls) => html`<option key=${cls.iri} value=${cls.iri}>${cls.name} (${number(cls.predictions)}, about ${percent(cls.precision)} right)</option>`)}
    </select></label>`}
    <label>${isSuspects ? "Chance of being wrong" : "Confidence"} <select value=${filters.min ?? ""} onChange=${set("min")}>
      <option value="">${isSuspects ? "from 80%" : "any"}</option>${least.map((value) => html`<option value=${value}>from ${percent(Number(value))}</option>`)}
    </select></label>
    ${view === "predictions" && html`<label>Order <select value=${filters.order ?? ""} onChange=${set("order")}>
      <option value="">surest first</option><option value="ask">most worth asking</option>
    </select></label>`}
  </div>`;
}

function Precision({ audit }) {
  const at = (share) => `${100 * share}%`, drawn = audit.decided + audit.undecided;
  return html`<div id="precision">
    ${audit.decided > 0 ? html`
      <p><strong>${percent(audit.precision)} are right</strong>, by ${count(audit.decided, "verdict")} on the ${number(drawn)} drawn.
        ${" "}The 95% interval is ${percent(audit.low)} to ${percent(audit.high)}.</p>
      <div class="scale" aria-hidden="true"><i style=${{ left: at(audit.low), width: at(audit.high - audit.low) }}></i><b style=${{ left: at(audit.precision) }}></b></div>
      <div class="ticks" aria-hidden="true"><small>0%</small><small>50%</small><small>100%</small></div>`
    : html`<p>Verdicts on a random sample measure how many of all predictions are right.</p>`}
    <button onClick=${sends({ type: "draw" })}>Draw 20${drawn ? " more" : ""}</button>
  </div>`;
}

function words(view, { members, property, values, size, shared, stands_for = 1 }) {
  const first = members[0].name, what = `${property.name} ${values.length > 1 ? values.map((value) => value.name).join(", ") : line(values[0])}`;
  if (view === "questions") return [`${first}, for ${number(stands_for)}`, hasNoGuess({ view }, { values }) ? `what ${property.name}?` : `${what}?`];
  if (view === "gaps") return [`${count(size, "individual")} like ${first}`, `no fitting ${property.name}: ${(shared ?? []).join("; ")}`];
  return size > 1 ? [`${number(size)}, such as ${first}`, what] : [first, view === "suspects" ? `not ${what}?` : what];
}

function Item({ view, item, place, isChosen }) {
  const [title, note] = words(view, item), confidence = item.values[0].confidence;
  return html`<li id="item-${place}" role="option" class=${item.isGone ? "gone" : ""} aria-selected=${isChosen} onClick=${sends({ type: "choose", item })}>
    <span><span class="title">${title}</span><small>${note}</small></span>
    ${confidence >= 0.005 && html`<b>${percent(Math.min(confidence, 0.99))}</b>`}</li>`;
}

function total(state) {
  const { view, content, failures } = state, listed = undecided(state);
  if (!content?.items) return content ? "" : failures.state ? "Waiting for the server…" : "Working it out…";
  const less = (all, measure) => all - measure(content.items) + measure(listed), left = less(content.total, (items) => items.length);
  const predictions = less(content.predictions, (items) => items.reduce((sum, item) => sum + (item.size ?? item.values.length), 0));
  if (view === "groups") return `${count(predictions, "prediction")} to review, in ${count(left, "group")}`;
  if (view !== "predictions") return `${count(left, { questions: "question", gaps: "gap", suspects: "suspect" }[view] ?? "prediction")} to review`;
  const individuals = less(content.individuals, (items) => new Set(items.map(({ members }) => members[0].iri)).size);
  return `${count(predictions, "prediction")} to review${predictions > individuals ? `, for ${count(individuals, "individual")}` : ""}`;
}

export function Queue({ state }) {
  const { view, content, filters, item, at } = state, all = rows(state);
  const empty = filters.class || filters.min ? "Nothing passes these filters." : (EMPTY[view] ?? EMPTY.groups);
  return html`<div id="queue">
    <section id="list" aria-label="To review">
      ${["groups", "predictions", "suspects"].includes(view) && html`<${Filters} state=${state} />`}
      ${content?.audit && html`<${Precision} audit=${content.audit} />`}
      <p id="total" class="faint">${total(state)}</p>
      ${all.length > 0 ? html`<ul id="items" role="listbox" tabindex="0" aria-label="To review" aria-activedescendant="item-${at}">
        ${all.map((row, place) => html`<${Item} key=${row.key} view=${view} place=${place} isChosen=${row.key === item?.key} item=${row} />`)}</ul>`
      : content?.items && html`<p id="empty">${empty}</p>`}
      <${More} content=${content} isLong />
    </section>
    ${item && html`<${Card} state=${state} />`}
  </div>`;
}
