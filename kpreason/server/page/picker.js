// Finding a class by its name, or making a new one.
import { Name, count, html } from "./parts.js";
import { change, get, state } from "./state.js";

export function pick(title, near, choose) {
  change({ picker: { title, near, choose, typed: "", found: null, at: 0 } });
  document.querySelector("dialog").showModal();
  search("");
}

async function search(typed) {
  const picker = Object.assign(state.picker, { typed, found: null, at: 0, error: "" }); // so Enter takes no earlier match
  change();
  if (picker.isSearching) return;
  picker.isSearching = true;
  const found = await get("classes", { q: typed, near: picker.near.iri }).catch((error) => ({ error: error.message }));
  picker.isSearching = false;
  if (picker !== state.picker) return;
  if (picker.typed !== typed) return search(picker.typed);
  Object.assign(picker, { found: found.classes, error: found.error });
  change();
}

function take(cls) {
  const { choose } = state.picker;
  document.querySelector("dialog").close();
  change({ picker: null });
  choose(cls);
}

function pressed(event) {
  const { picker } = state, step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === "Enter")) return;
  event.preventDefault();
  if (!picker.found?.length) return;
  if (!step) return take(picker.found[picker.at]);
  picker.at = (picker.at + step + picker.found.length) % picker.found.length;
  change();
}

export function Picker() {
  const { picker } = state, found = picker?.found ?? [];
  if (!picker) return null;
  return html`<dialog aria-labelledby="picking" onCancel=${() => change({ picker: null })}>
    <h2 id="picking">${picker.title.replace("…", "")}</h2>
    <input role="combobox" aria-label="Name of a class" aria-controls="classes" aria-expanded=${found.length > 0} autocomplete="off"
      aria-activedescendant=${found.length ? `class-${picker.at}` : undefined} placeholder="A name or an IRI"
      value=${picker.typed} onInput=${(event) => search(event.target.value)} onKeyDown=${pressed} />
    <ul id="classes" role="listbox" aria-label="Classes" hidden=${!found.length}>${found.map((cls, place) => html`
      <li id="class-${place}" role="option" aria-selected=${place === picker.at} onClick=${(event) => event.detail < 2 && take(cls)}>
        <span>${cls.is_new && "New class: "}<${Name} of=${cls} /><small>${cls.short}</small></span>
        ${!cls.is_new && html`<small>${count(cls.members, "member")}</small>`}</li>`)}</ul>
    <p class=${picker.error ? "error" : "faint"}>${picker.error || "Enter records the verdict. Escape cancels."}</p>
    <button onClick=${() => (document.querySelector("dialog").close(), change({ picker: null }))}>Cancel</button>
  </dialog>`;
}
