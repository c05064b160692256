// The one function that changes the page's state. It is pure: time, keys, clicks and answers all come as events.
import { FETCHED, NO_VIEW, PAGE, QUEUES, address, answers, boxes, latestCard, listAddress, options, ownAddress, rowOf, rows, subject, tripleKey, undecided, undoable } from "./state.js";

const NOTICING = 500; // milliseconds that a person needs to notice a card which they did not ask for
const DOUBLE_CLICK = 350;
const DRAWN = 20;
const MOST_AT_ONCE = 5_000; // rows that are added to a list
const UNASKED = ["tick", "answer", "failure"];
const RECORDING = ["decide", "act", "take", "undo", "draw"]; // the second of a double click would fall on the next item

export function next(state, event) {
  const { type, now, clicks } = event, isClick = clicks > 0 && RECORDING.includes(type);
  const isSecond = isClick && (clicks > 1 || now - state.clickedAt < DOUBLE_CLICK && type !== "take");
  state = { ...state, now, ...(isClick && { clickedAt: now }) };
  return isSecond ? state : settled(EVENTS[type](UNASKED.includes(type) ? state : say(state, ""), event));
}

const say = (state, remark) => ({ ...state, remark });
const iris = (terms = []) => terms.map((term) => term.iri);
const changing = (state, key, changes) => ({ ...state, actions: state.actions.map((action) => (action.key === key ? { ...action, ...changes } : action)) });

// Moving about

function open(state, view, filters) {
  if (address(view, filters) === listAddress(state)) return state;
  const places = QUEUES.includes(state.view) ? { ...state.places, [state.view]: ownAddress(state) } : state.places;
  return { ...state, ...NO_VIEW, view, filters, places, menu: view === state.view ? (state.content?.classes ?? state.menu) : null };
}

// A card that was fetched earlier serves only if it is about what its row says now.
function choose(state, item, at = state.at) {
  const { [item?.key]: card, ...others } = state.cards, gist = ({ size = 1, values }) => `${size} ${iris(values).sort()}`;
  const fits = card?.members && item.members && gist(rowOf(item.key, card)) === gist(item);
  return { ...state, item: item ?? null, at, cards: fits ? state.cards : others, shown: null, calmFrom: 0, showsAll: false, picker: null };
}

function route(state, { hash }) {
  const [name, query] = hash.slice(2).split(/\?(.*)/s), view = [...FETCHED, "sparql"].includes(name) ? name : QUEUES[0];
  const { item, at, ...filters } = Object.fromEntries(new URLSearchParams(query));
  if (view === "sparql") {
    const { console } = state, isOther = filters.query && filters.query !== console.query;
    return { ...open(state, view, {}), console: isOther ? { query: filters.query, predicted: filters.predicted ?? "", runs: console.runs } : console };
  }
  state = { ...open(state, view, filters), isFirstView: view !== name };
  return QUEUES.includes(view) && item && item !== state.item?.key ? choose(state, { key: item }, Math.max(parseInt(at) || 0, 0)) : state;
}

// After every event: the chosen item has its place in the list, and the card on show follows the server's.
function settled(state) {
  if (!QUEUES.includes(state.view)) return state;
  state = rehomed(state);
  const all = rows(state), at = state.item ? all.findIndex(({ key }) => key === state.item.key) : 0;
  if (all[at]) state = { ...state, item: all[at], at };
  if (state.at + PAGE / 5 >= state.size) state = { ...state, size: PAGE * Math.floor(state.at / PAGE + 1.2) };
  const { item, content } = state, isWhole = all[at] && !item.isGone && !(item.size > 1); // then its heading is enough
  const shown = state.shown ?? latestCard(state) ?? (isWhole ? { ...item, version: content.version, isHeading: true } : null);
  return following({ ...state, shown }, latestCard(state));
}

// An address may name a group by a member that has left it. The nearest row with that value takes its place.
function rehomed(state) {
  const { item, at, content } = state, card = latestCard(state), all = undecided(state);
  if (!card || card.members || item.members || card.revision !== content?.revision) return state;
  const what = (key) => key.slice(key.indexOf(" ")), distance = (row) => Math.abs(all.indexOf(row) - at);
  const [alike] = all.filter(({ key }) => what(key) === what(item.key)).sort((a, b) => distance(a) - distance(b));
  return { ...say(choose(state, alike ?? all[at] ?? all.at(-1)), card.closed ?? card.gone), calmFrom: state.now + NOTICING };
}

const covered = (about) => (about ? `${iris(about.members).sort()} ${iris(about.values)}` : "");
const choices = (card) => `${covered(card)} ${card.values.map((value) => !value.is_offer)} ${iris(card.alternatives)}`;

// What a key would do never changes unasked: a card with other members or choices waits until the curator wants it.
// One that the model had dropped is no card to hold on to, once the model has something to say again.
function following(state, latest) {
  const { shown } = state;
  if (!latest || latest.stamp === shown.stamp) return state;
  if (latest.closed) return { ...state, shown: latest };
  if (!shown.members || shown.closed || (shown.isHeading && latest.members) || (shown.gone && !latest.gone)) {
    const isOther = covered(subject(state)) !== covered(subject(state, latest));
    return { ...state, shown: latest, calmFrom: isOther ? state.now + NOTICING : state.calmFrom };
  }
  if (latest.gone !== shown.gone || !latest.members || choices(latest) !== choices(shown)) return state;
  return { ...state, shown: { ...latest, members: shown.members } };
}

function listed(state, content) {
  if (state.isFirstView && !state.content && !content.total) return open(state, QUEUES[1], {});
  if (state.isGoingToEnd && content.size >= state.size) return toEnd({ ...state, content });
  const before = rows(state), after = rows({ ...state, content, item: null });
  const places = new Map(after.map(({ key }, place) => [key, place]));
  const successor = before.slice(state.at).find(({ key }) => places.has(key));
  const at = places.get(successor?.key) ?? state.at;
  return { ...state, content, at, calmFrom: state.content && !state.item ? state.now + NOTICING : state.calmFrom };
}

const moreOf = ({ content, size }) => Math.min(content.total, size + MOST_AT_ONCE);

// The last row, once it is there.
function toEnd(state) {
  const all = rows({ ...state, item: null }), isWhole = state.isGoingToEnd || !(state.content?.total > state.content?.items?.length);
  return isWhole ? { ...choose(state, all.at(-1), Math.max(all.length - 1, 0)), isGoingToEnd: false } : { ...state, size: moreOf(state), isGoingToEnd: true };
}

// Verdicts

const WORDS = {
  accept: "Accepted", keep: "Kept", reject: "Rejected", remove: "Removed", correct: "Corrected", retract: "Took back the verdict on",
};

function sending(state, action, body) {
  const key = `${state.author}.${state.actions.length}`;
  return { ...state, actions: [...state.actions, { ...action, key, store: state.server.store, body: { ...body, key, author: state.author } }] };
}

// `item` is what it decides in this view. With the card, its row and its place, an undo brings all back at once.
function record(state, verdict, { members, property, values, version, parent }, to, item) {
  const who = members.length === 1 ? members[0].name : `${members.length.toLocaleString("en")} individuals`;
  const title = `${WORDS[verdict]} ${who}: ${property.name} ${values.map((value) => value.name).join(", ")}${to ? ` → ${to.name}` : ""}`;
  const fresh = [...values, to].find((value) => value?.is_new && value.short), { view, filters, at, shown } = state;
  const card = subject(state) && shown;
  return sending({ ...state, picker: null }, { title, view, filters, item, at, card, row: card && rowOf(item, card) }, {
    verdict: verdict === "keep" ? "accept" : verdict,
    individuals: iris(members), property: property.iri, classes: iris(values), to: to?.iri,
    define: fresh && [fresh.iri, fresh.name, parent?.iri ?? ""],
    title, seen: version,
  });
}

function recordAndMoveOn(state, verdict, about, to) {
  const all = rows(state), { at } = state;
  return choose(record(state, verdict, about, to, state.item.key), all[at + 1] ?? all[at - 1], all[at + 1] ? at : Math.max(at - 1, 0));
}

// Why the card takes no verdict now, if so.
function hindrance(state, mayLackValues) {
  const about = subject(state);
  if (!about) return !state.item ? "there is nothing to decide" : state.shown ? "this card takes no verdict" : "the card is still on its way";
  if (state.now < state.calmFrom) return "the card had only just changed. Read it, and press again";
  return about.members.length && (about.values.length || mayLackValues) ? "" : "nothing is ticked";
}

function decide(state, { verdict, to, also = [] }) {
  const why = hindrance(state), about = subject(state);
  return why ? say(state, `Not recorded: ${why}.`) : recordAndMoveOn(state, verdict, { ...about, values: [...about.values, ...also] }, to);
}

// The undos that are still on their way may fail. One that has got past them holds only `after` them.
function undo(state, { action: named }) {
  const action = named ?? undoable(state);
  if (!action) return say(state, "This tab has nothing to undo. History has every verdict.");
  const place = state.actions.findIndex(({ key }) => key === action.key), later = named ? [] : state.actions.slice(place);
  const { key, title, view, filters, item, at, card, row, error } = state.actions[place] ?? action;
  if (error) return say(state, `Nothing to undo, as this was not recorded: ${title}. History has the earlier verdicts.`);
  const after = later.filter((own) => own.body && later.some((passed) => passed.key === own.undoes)).map((own) => own.key);
  state = say(sending(state, { title, undoes: key, view, item }, { undoes: key, after }), `Undoing: ${title}…`);
  if (!view || !QUEUES.includes(state.view)) return state;
  state = open(state, view, filters);
  return QUEUES.includes(view) ? { ...choose(state, { ...row, key: item }, at), shown: card ?? null } : state;
}

// Finding a value by its name

function pick(state, { verdict, about }) {
  const why = !about && hindrance(state, verdict === "add");
  if (why) return say(state, `Not recorded: ${why}.`);
  about ??= subject(state);
  if (verdict === "name") about = { ...about, parent: about.values[0], values: [] };
  return { ...state, picker: { verdict, about, typed: "", found: null, at: -1 } };
}

function take(state, { value }) {
  const { verdict, about } = state.picker, added = { ...about, values: [...about.values, value] };
  if (!QUEUES.includes(state.view)) return record(state, "accept", added, null, tripleKey(about.members[0], about.property, value));
  return verdict === "correct" ? recordAndMoveOn(state, verdict, about, value) : recordAndMoveOn(state, "accept", added);
}

const picking = (state, changes) => ({ ...state, picker: { ...state.picker, hint: "", ...changes } });

function pickerKey(state, key) {
  const { at } = state.picker, all = options(state), step = { arrowdown: 1, arrowup: -1 }[key];
  if (step) return all?.length ? picking(state, { at: (Math.max(at + step, -1) + all.length) % all.length }) : state;
  if (key !== "enter") return state;
  if (!all && state.picker.typed.trim()) return picking(state, { isEntered: true, hint: "Looking it up…" });
  return all?.[at] ? take(state, { value: all[at] }) : picking(state, { hint: "Nothing is chosen. Type a name, or choose with the arrows." });
}

// An Enter that came before the choices takes only what was typed in full: nothing else was on show.
// Only the best match is ever preselected. A new value comes last, and so is that only where nothing matches.
function found(state, typed, { classes, error }) {
  const { isEntered } = state.picker;
  if (typed !== state.picker.typed) return state;
  state = picking(state, { found: { typed, classes }, isEntered: false });
  const all = options(state), exact = all.filter((cls) => cls.is_exact && !cls.is_deprecated), best = typed.trim() && (exact[0] ?? classes[0]);
  if (isEntered && exact.length === 1) return take(state, { value: exact[0] });
  const objection = best && (!all.includes(best) ? `${best.name} is on the card already.` : best.is_deprecated && `${best.name} is deprecated.`);
  const hint = error || objection || (isEntered ? "Not recorded yet. Check the choice, and press Enter again." : "");
  return picking(state, { hint, at: objection ? -1 : all.indexOf(best) });
}

// The keyboard. A held key only moves.

function pressed(state, { key, isHeld }) {
  if (state.picker) return isHeld && key === "enter" ? state : pickerKey(state, key);
  const step = { j: 1, k: -1, arrowdown: 1, arrowup: -1 }[key], isQueue = QUEUES.includes(state.view);
  if (step) {
    const at = state.at + step, item = isQueue && rows(state)[at];
    return item ? choose(state, item, state.item.isGone && step > 0 ? state.at : at) : state;
  }
  if (isHeld) return state;
  if (isQueue && key === "end") return toEnd(state);
  if (isQueue && key === "home") return choose(state, rows({ ...state, item: null })[0], 0);
  if (key === "u") return undo(state, {});
  const { event } = (isQueue && answers(state).find((answer) => answer.key === key)) || {};
  if (event) return EVENTS[event.type](state, event);
  return isQueue && /^[arcn1-9]$/.test(key) ? say(state, `Not recorded: this card has no answer ${key.toUpperCase()}.`) : state;
}

// The server. Each channel takes the body of an answer, or else a refusal's text as `error`.

const CHANNELS = {
  state: (state, server) => ({ ...state, server, polls: state.polls + 1, isDue: false }),
  actions: (state, body, { json }) => json.reduce((state, { key }, place) => {
    const { number, error } = body.error ? body : body[place], { undoes, title } = state.actions.find((action) => action.key === key);
    if (undoes) state = say(state, error ? "" : `Undid: ${title}`);
    return changing(state, key, { number, error, body: undefined, polls: state.polls });
  }, { ...state, isDue: true }),
  list: (state, body, { parameters, revision }) => listed(state, { revision, ...body, polls: state.polls, size: parameters.limit }),
  card(state, body, { parameters, revision }) {
    const card = { revision, version: Infinity, ...(body.error ? { closed: body.error } : body), polls: state.polls };
    return { ...state, cards: { ...state.cards, [parameters.item]: { ...card, stamp: `${card.revision} ${card.version} ${card.polls}` } } };
  },
  classes: (state, body, { parameters }) => found(state, parameters.q, { classes: [], ...body }),
  reason: (state, body, request, key) => ({ ...state, reasons: { ...state.reasons, [key]: { found: body } } }),
  settled(state, { is_waiting, settled, version }, request, key) {
    const { number, title } = state.actions.find((action) => action.key === key);
    if (is_waiting || version < number) return changing(state, key, { polls: state.polls });
    const news = settled ? `That settled ${settled.toLocaleString("en")} more.` : "That has changed no other prediction.";
    return changing(settled === undefined ? state : say(state, `${title}. ${news}`), key, { isTold: true });
  },
  draw: (state, { error = "" }) => ({ ...say(state, error), drawing: 0, isDue: true }),
  sparql: (state, answer) => ({ ...state, console: { ...state.console, running: null, answer } }),
};

function answered(state, { channel, request, body }) {
  const [kind, rest] = channel.split(/ (.*)/s), { [channel]: _, ...failures } = state.failures;
  return CHANNELS[kind]({ ...state, failures }, body, request, rest);
}

// What asking again cannot mend is an answer. A verdict is given up only if the server finds fault with it.
function failed(state, { channel, request, status, text }) {
  const isFinal = channel === "actions" ? [400, 413].includes(status) : channel !== "state" && ![0, 401, 502, 503, 504].includes(status);
  if (isFinal) return answered(state, { channel, request, body: { error: text || `The server answers with status ${status}.` } });
  const message = status === 401 ? "The server refuses the token. Reload the page to enter it again." : status === 502 || status === 504 || !text ? "The server does not answer." : text;
  return { ...state, failures: { ...state.failures, [channel]: { polls: state.polls, message } }, isDue: state.isDue && channel !== "state" };
}

const EVENTS = {
  route, decide, undo, pick, take, key: pressed, answer: answered, failure: failed,
  tick: (state) => ({ ...state, isDue: true }),
  choose: (state, { item }) => (item.key === state.item?.key ? state : choose(state, item)),
  filter: (state, { name, value }) => open(state, state.view, { ...state.filters, [name]: value }),
  more: (state) => ({ ...state, size: state.size + PAGE }),
  all: (state) => ({ ...state, size: moreOf(state) }),
  toggle: (state, { key }) => ({ ...state, ticks: { ...state.ticks, [key]: !boxes(state, state.shown).find((box) => box.key === key).isTicked } }),
  unfold: (state) => ({ ...state, showsAll: !state.showsAll }),
  renew: (state) => ({ ...state, shown: null }),
  act: (state, { verdict, about }) => record(state, verdict, about, null, tripleKey(about.members[0], about.property, about.values[0])),
  type: (state, { text }) => picking(state, { typed: text, found: null, at: -1, isEntered: false }),
  cancel: (state) => ({ ...state, picker: null }),
  dismiss: (state, { key }) => changing(state, key, { isDismissed: true }),
  ask: (state, { key, parameters }) => ({ ...state, reasons: { ...state.reasons, [key]: { parameters } } }),
  draw: (state) => ({ ...state, drawing: state.content.audit.decided + state.content.audit.undecided + DRAWN }),
  edit: (state, { changes }) => ({ ...state, console: { ...state.console, ...changes } }),
  run: ({ console, ...state }) => ({ ...state, console: { ...console, runs: console.runs + 1, running: { query: console.query, "with-predicted": console.predicted } } }),
};
