// Finding a class or another value by its name, or making a new one.
import { Value, count, html, send, sends } from "./parts.js";
import { options } from "./state.js";

export function Picker({ state }) {
  const { verdict, about: { members, property, values }, typed, at, hint } = state.picker, found = options(state) ?? [];
  const who = members.length === 1 ? members[0].name : count(members.length, "individual"), names = values.map((value) => value.name).join(", ");
  return html`<dialog aria-labelledby="picking" onCancel=${sends({ type: "cancel" })}>
    <h2 id="picking">What <bdi>${property.name}</bdi> for <bdi>${who}</bdi>${names && html`, ${verdict === "correct" ? "in place of" : "as well as"} ${names}`}?</h2>
    <input role="combobox" aria-label="Name of a class" aria-controls="classes" aria-expanded=${found.length > 0} autocomplete="off"
      aria-activedescendant=${found[at] ? `class-${at}` : undefined} placeholder="A name or an IRI"
      value=${typed} onInput=${(event) => send({ type: "type", text: event.target.value })} />
    <ul id="classes" role="listbox" aria-label="Classes" hidden=${!found.length}>${found.map((value, place) => html`
      <li id="class-${place}" role="option" aria-selected=${place === at} onClick=${sends({ type: "take", value })}>
        <span>${value.is_new && `New ${value.noun}: `}<${Value} of=${value} />${value.is_deprecated && " (deprecated)"}<small><bdi>${value.label || value.short}</bdi></small></span>
        ${!value.is_new && html`<small>${count(value.members, "member")}</small>`}</li>`)}</ul>
    <p id="hint" role="status" class=${hint ? "closed" : "faint"}>${hint || "Enter records the verdict. Escape cancels."}</p>
    <button onClick=${sends({ type: "cancel" })}>Cancel</button>
  </dialog>`;
}
