// The browser's side: it turns what happens into events, and makes the screen, the address, the storage and the
// requests follow the state.
import { Frame } from "./frame.js";
import { next } from "./next.js";
import { html, listen } from "./parts.js";
import { QUEUES, keep, listAddress, ownAddress, requests, start, unsent } from "./state.js";
import { render } from "./vendor/preact.js";

const POLL = 700, FROZEN = 5_000, LOST = 60_000; // milliseconds; a request that takes longer is sent again
const MOST_KEPT_ALIVE = 30_000; // browsers allow 64 KB for requests that outlive their page
const $ = (selector) => document.querySelector(selector);

function tolerating(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise; // storage is switched off or full, or Safari limits how often the address changes
  }
}

const waiting = () => Object.keys(localStorage).filter((key) => key.startsWith("action ")).map((key) => JSON.parse(localStorage[key])).sort((a, b) => a.made - b.made);
let state = start(crypto.getRandomValues(new Uint32Array(2)).join(""), tolerating(() => JSON.parse(sessionStorage.page)), tolerating(waiting));
const channels = new Map();

function dispatch(event) {
  const before = state;
  state = next(state, { ...event, now: performance.now() });
  save(before);
  draw(before, event);
  const wanted = requests(state);
  for (const [channel, cut] of channels) if (!wanted[channel]) channels.delete(channel), cut.abort();
  for (const [channel, request] of Object.entries(wanted)) if (!channels.has(channel)) ask(channel, request);
}

// A verdict is stored before it is sent, and beyond this tab, under a key by which sending it twice counts once.
function save(before) {
  if (["actions", "ticks", "places", "console"].some((part) => state[part] !== before[part])) tolerating(() => (sessionStorage.page = JSON.stringify(keep(state))));
  state.actions.forEach(({ card, ...action }, place) => {
    if (!action.body === !before.actions[place]?.body) return;
    const made = performance.timeOrigin + state.now + place / 1000;
    tolerating(() => (action.body ? localStorage.setItem(`action ${action.key}`, JSON.stringify({ ...action, made })) : localStorage.removeItem(`action ${action.key}`)));
  });
}

function draw(before, event) {
  render(html`<${Frame} state=${state} />`, document.body);
  document.title = `${$("main h2[data-title]")?.textContent ?? $("nav [aria-current]")?.textContent ?? "Search"} · kpreason`;
  const way = event.type !== "route" && listAddress(state) !== listAddress(before) ? "pushState" : "replaceState";
  if (event.type === "route" || ownAddress(state) !== ownAddress(before)) tolerating(() => history[way](null, "", ownAddress(state)));
  if (state.picker && !before.picker) $("dialog").showModal();
  if (state.item?.key !== before.item?.key || !before.content) $("#items [aria-selected=true]")?.scrollIntoView({ block: "nearest", container: "nearest" });
}

function call({ path, parameters, json, form }, signal) {
  const url = new URL(`${path}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
  if (json === undefined) return fetch(url, { signal, ...(form && { method: "POST", body: new URLSearchParams(form) }) });
  const body = JSON.stringify(json), headers = { "content-type": "application/json" };
  return fetch(url, { signal, method: "POST", body, headers, keepalive: new Blob([body]).size < MOST_KEPT_ALIVE });
}

async function ask(channel, request) {
  const cut = new AbortController(), patience = channel === "state" ? FROZEN : LOST;
  const timer = request.form || setTimeout(() => cut.abort(`The server has not answered for ${patience / 1000} seconds.`), patience);
  channels.set(channel, cut);
  let outcome;
  try {
    const response = await call(request, cut.signal), text = await response.text(), isJson = response.headers.get("content-type")?.includes("json");
    if (response.ok && (isJson || request.form)) outcome = { type: "answer", body: isJson ? JSON.parse(text) : { text } };
    else outcome = { type: "failure", ...(response.ok ? { status: 0 } : { status: response.status, text: text.trim() }) };
  } catch (error) {
    outcome = { type: "failure", status: 0, text: typeof error === "string" ? error : "" };
  }
  clearTimeout(timer);
  if (channels.get(channel) !== cut) return;
  channels.delete(channel);
  dispatch({ ...outcome, channel, request });
}

let hasTabbed = false; // to the card, whose evidence the arrows then scroll. After a click they stay with the list.

// Letters never act while something is being typed. On a closed menu they open it, so they change no filter unseen.
function pressed(event) {
  const { target } = event, key = event.key?.toLowerCase() ?? "", isArrow = ["arrowdown", "arrowup"].includes(key);
  hasTabbed ||= key === "tab";
  if (event.repeat && key === "enter" && target.matches("button")) return event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (state.picker) {
    if (!target.matches("input") || !(isArrow || key === "enter")) return;
  } else if (target.matches("textarea, select, input:not([type=checkbox])")) {
    if (key === "escape") target.blur(), $("#items")?.focus();
    if (target.matches("select") && (isArrow || /^\S$/u.test(key))) event.preventDefault(), tolerating(() => target.showPicker());
    return;
  } else if (key === "/") return event.preventDefault(), $("[type=search]").focus();
  else if (isArrow || ["home", "end"].includes(key) ? (target.id === "card" && hasTabbed) || !QUEUES.includes(state.view) : !/^\w$/.test(key)) return;
  event.preventDefault();
  dispatch({ type: "key", key, isHeld: event.repeat });
}

function poll() {
  dispatch({ type: "tick" });
  setTimeout(poll, document.hidden ? 4 * POLL : POLL);
}

listen(dispatch);
addEventListener("keydown", pressed);
addEventListener("pointerdown", () => (hasTabbed = false));
addEventListener("hashchange", () => dispatch({ type: "route", hash: location.hash }));
addEventListener("pagehide", () => unsent(state).length && call({ path: "api/actions", json: unsent(state).map(({ body }) => body) }).catch(() => {}));
document.addEventListener("visibilitychange", () => dispatch({ type: "tick" }));
dispatch({ type: "route", hash: location.hash });
poll();
