// The frame around every view.
import { Console } from "./console.js";
import { count, html, sends } from "./parts.js";
import { Picker } from "./picker.js";
import { Queue } from "./queue.js";
import { address, isBehind, ownAddress, refusals, undoable, unsent } from "./state.js";
import { History, Individual, Search } from "./views.js";

const TABS = { questions: "Questions", groups: "Groups", predictions: "Predictions", gaps: "Gaps", suspects: "Suspects", audit: "Audit", history: "History", sparql: "SPARQL" };
const VIEWS = { history: History, individual: Individual, search: Search, sparql: Console };

function progress(state) {
  const { server, failures } = state, kept = unsent(state).length, failure = failures.state ?? (kept && failures.actions);
  const isSaved = state.actions.at(-1)?.number > 0;
  if (failure) return ["error", `${failure.message}${kept ? ` ${count(kept, "action")} kept in this browser.` : ""} Trying again…`];
  if (!server) return ["busy", "Connecting…"];
  if (kept) return ["busy", `Sending ${count(kept, "action")}…`];
  if (server.problems.length) return ["error", server.problems.join(" ")];
  if (server.pending) return ["busy", `${count(server.pending, "change")} saved, going into the store…`];
  if (!server.current || state.actions.some((action) => action.polls === state.polls)) return ["busy", `${isSaved ? "Saved. " : ""}The model is catching up…`];
  return isBehind(state) || state.drawing ? ["busy", "Refreshing…"] : ["ready", "Up to date"];
}

function search(event) {
  event.preventDefault();
  const { q } = event.target.elements;
  q.blur();
  location.hash = address("search", { q: q.value.trim() });
}

export function Frame({ state }) {
  const [mood, words] = progress(state), last = undoable(state), { view, places, content, remark } = state;
  return html`
    <header>
      <h1>kpreason</h1>
      <nav aria-label="Views">${Object.entries(TABS).map(([own, name]) => html`
        <a href=${own === view ? ownAddress(state) : (places[own] ?? address(own))} aria-current=${own === view ? "page" : undefined}>${name}</a>`)}</nav>
      <form role="search" onSubmit=${search}><input type="search" name="q" aria-label="Find by name" placeholder="Find by name  ( / )" /></form>
    </header>
    <main>
      ${content?.error && html`<p class="error sheet" role="alert">${content.error}</p>`}
      <${VIEWS[view] ?? Queue} state=${state} />
      ${state.picker && html`<${Picker} state=${state} />`}
    </main>
    <footer>
      <div id="notice" role="alert">${refusals(state).map(({ key, title, error, undoes }) => html`<div key=${key} class="line">
        <span>Not ${undoes ? "undone" : "recorded"}: ${title}. ${error}</span><button onClick=${sends({ type: "dismiss", key })}>Dismiss</button></div>`)}</div>
      <div id="remark" role="status">${remark || null}</div>
      <div class="line">
        <button id="undo" aria-disabled=${!last || !!last.error} aria-keyshortcuts="u" onClick=${sends({ type: "undo" })}>Undo <kbd aria-hidden="true">u</kbd></button>
        <span id="last" role="status">${last?.error ? "Refused: " : last?.body && "Sending: "}${last?.title}</span>
        <small id="state" class=${mood}>${words}</small>
      </div>
    </footer>`;
}
