// The frame around every view, and the keyboard.
import { answers } from "./card.js";
import { Console } from "./console.js";
import { QUEUES, go, isBehind, move, poll, route, undo } from "./flow.js";
import { unsent } from "./outbox.js";
import { count, html, once } from "./parts.js";
import { Picker } from "./picker.js";
import { Queue } from "./queue.js";
import { address, change, drawWith, state } from "./state.js";
import { render } from "./vendor/preact.js";
import { History, Individual, Search } from "./views.js";

const TABS = { groups: "Groups", predictions: "Predictions", gaps: "Gaps", suspects: "Suspects", audit: "Audit", history: "History", sparql: "SPARQL" };
const VIEWS = { history: History, individual: Individual, search: Search, sparql: Console };

function progress() {
  const { server, isAway } = state, kept = unsent().length;
  if (isAway) return ["error", `The server does not answer${kept ? `; ${count(kept, "verdict")} kept in this browser` : ""}. Trying again…`];
  if (!server) return ["busy", "Connecting…"];
  if (kept) return ["busy", `Sending ${count(kept, "verdict")}…`];
  if (server.problems.length) return ["error", server.problems.join(" ")];
  if (server.pending) return ["busy", `${count(server.pending, "change")} saved, going into the store…`];
  if (!server.current) return ["busy", "Saved. The model is catching up…"];
  return isBehind() ? ["busy", "Refreshing…"] : ["ready", "Up to date"];
}

function search(event) {
  event.preventDefault();
  go(address("search", { q: event.target.elements.q.value.trim() }));
}

function App() {
  const [mood, words] = progress(), last = unsent().findLast((action) => action.title) ?? state.server?.undoable;
  return html`
    <header>
      <h1>kpreason</h1>
      <nav aria-label="Views">${Object.entries(TABS).map(([view, name]) => html`
        <a href=${address(view)} aria-current=${view === state.view ? "page" : undefined}>${name}</a>`)}</nav>
      <form role="search" onSubmit=${search}><input type="search" name="q" aria-label="Find an individual by name" placeholder="Find by name  ( / )" /></form>
    </header>
    <main>
      ${state.error && html`<p class="error sheet" role="alert">${state.error}</p>`}
      <${VIEWS[state.view] ?? Queue} />
      <${Picker} />
    </main>
    <footer>
      ${state.notice && html`<div id="notice" class="line" role="alert"><span>${state.notice}</span>
        <button onClick=${() => change({ notice: "" })}>Dismiss</button></div>`}
      <div class="line">
        <button id="undo" aria-disabled=${!last} aria-keyshortcuts="u" onClick=${once(() => last && undo())}>Undo <kbd aria-hidden="true">u</kbd></button>
        <span id="last" role="status"><bdi>${last?.title}</bdi></span>
        <small id="state" class=${mood}>${words}</small>
      </div>
    </footer>`;
}

// Letters act only in a queue, and never while something is being typed. A held key only moves.
function pressed(event) {
  const { target } = event, key = event.key?.toLowerCase();
  if (event.repeat && key === "enter" && target.matches("button")) return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || state.picker) return;
  if (target.matches("textarea, select, input:not([type=checkbox])")) return key === "escape" && document.querySelector("#items")?.focus();
  if (key === "/") return event.preventDefault(), document.querySelector("[type=search]").focus();
  if (!QUEUES.includes(state.view)) return;
  const step = { j: 1, k: -1, ...(!target.closest("#card") && { arrowdown: 1, arrowup: -1 }) }[key];
  const action = step ? () => move(step) : key === "u" ? undo : answers().find((answer) => answer.key === key)?.run;
  if (!action) return;
  event.preventDefault();
  if (step || !event.repeat) action();
}

drawWith(() => {
  document.title = `${state.content?.individual?.name ?? TABS[state.view] ?? "Search"} · kpreason`;
  render(html`<${App} />`, document.body);
});
addEventListener("keydown", pressed);
addEventListener("hashchange", route);
document.addEventListener("visibilitychange", poll);
poll().then(route);
