// All that the page knows. The server owns the verdicts, the address owns the view, and every change draws the whole
// page at once, so a key always acts on what is on the screen.

export const state = {
  view: "",
  parameters: {},
  server: null, // its last word on itself: see api/state
  isAway: false,
  content: null, // the view's data; for a queue, its items
  error: "",
  item: null, // the chosen item of a queue
  card: null, // its evidence
  newerCard: null,
  leftOut: new Set(), // members of the card that its verdict will not cover
  showsAll: false,
  picker: null,
  notice: "",
};

let draw = () => {};
export const drawWith = (action) => (draw = action);

export function change(changes = {}) {
  Object.assign(state, changes);
  draw();
}

export function address(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

export const isTyping = (property) => !property || property.iri === "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";

export class Away extends Error {}

export async function call(path, parameters = {}, options = {}) {
  const url = new URL(`${path}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
  const response = await fetch(url, options).catch(() => null);
  if (!response || [502, 504].includes(response.status)) throw new Away("The server does not answer.");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (name, parameters) => (await call(`api/${name}`, parameters)).json();
