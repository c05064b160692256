// All that the page knows is one value. This file reads it, `next` in next.js alone changes it, and app.js alone
// touches the browser. So what a key does follows from the same state as what is on the screen.

export const QUEUES = ["questions", "groups", "predictions", "gaps", "suspects", "audit"];
export const FETCHED = [...QUEUES, "history", "individual", "search"];
export const PAGE = 50;
const AHEAD = 2, MOST_KEPT = 200;
const EXAMPLE = `SELECT ?x ?class ?p { GRAPH kp:predicted {
  ?s kp:confidence ?p ; rdf:subject ?x ; rdf:object ?class FILTER(?p >= 0.9) } }
LIMIT 20`;

export const NO_VIEW = {
  content: null, // the view's data, as the server last gave it; for a queue, its items
  size: PAGE, // how many items are wanted
  item: null, // the chosen one
  at: 0, // its place in the list, which it keeps when the server stops listing it
  cards: {}, // by item: the server's latest
  shown: null, // the card on show, which a verdict is about
  showsAll: false,
  isFirstView: false, // nobody chose it, so it gives way if it has nothing
  isGoingToEnd: false,
  picker: null,
  reasons: {}, // by triple, on an individual's page
};

// `kept` is what `keep` gave before a reload. `unsent` are the actions that any tab has left in this browser.
export function start(author, kept = {}, unsent = []) {
  const own = kept.actions ?? [], others = unsent.filter((action) => !own.some(({ key }) => key === action.key));
  return {
    author, now: 0, clickedAt: -Infinity, calmFrom: 0,
    server: null, // its last word on itself: see api/state
    polls: 0, isDue: true,
    failures: {}, // by channel
    view: "", filters: {}, ...NO_VIEW,
    menu: null, // the classes of the list before, until the next is there
    places: {}, // by queue: the address at which it was left
    ticks: {}, // by triple, where the curator has changed one
    console: { query: EXAMPLE, predicted: "", runs: 0 },
    drawing: 0, // the size that the audit's sample is to get
    remark: "", // on the curator's last step
    ...kept,
    // Verdicts and undos, the oldest first. Each has a `body` until the server gives it a `number` or an `error`.
    actions: [...others.map((action) => ({ ...action, isForeign: true })), ...own],
  };
}

export function keep({ actions, ticks, places, console: { query, predicted } }) {
  const recent = actions.filter((action, place) => action.body || place >= actions.length - MOST_KEPT);
  return { actions: recent.map(({ card, polls, ...rest }) => rest), ticks, places, console: { query, predicted, runs: 0 } };
}

export function address(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${view}${query && "?"}${query}`;
}

export const listAddress = ({ view, filters }) => address(view, filters);

export function ownAddress({ view, filters, item, at, console: { query, predicted } }) {
  return view === "sparql" ? address(view, { query, predicted }) : address(view, { ...filters, item: item?.key, at });
}

export const tripleKey = (member, property, value) => `${member.iri} ${property.iri} ${value.iri}`;

// Actions

const ofThisStore = ({ actions, server }) => actions.filter((action) => action.store === server?.store); // the port may serve another now
export const unsent = (state) => ofThisStore(state).filter((action) => action.body);
export const refusals = (state) => ofThisStore(state).filter((action) => action.error && !action.isDismissed);

// The keys of the actions whose undoing is done or on its way.
export const undone = ({ actions }) => new Set(actions.filter((action) => !action.error).map((action) => action.undoes));

// What Undo is about. It never gets past a refused verdict or a failed undo, and so never falls on the one before.
export function undoable(state) {
  const gone = undone(state);
  return ofThisStore(state).findLast((action) => !action.undoes && !gone.has(action.key) && !action.isForeign);
}

// Own actions in this view that an answer of this version does not reflect yet.
export const unseen = (state, version) => ofThisStore(state).filter((action) => action.view === state.view && !action.error && (action.number ?? Infinity) > version);

// Queues

// A record's row is the same whichever of its values leads it.
const rowKey = ({ view }, key) => (view === "predictions" ? key.split(" ", 2).join(" ") : key);

// The server's list, less what has been decided here since.
export function undecided(state) {
  const { content } = state, gone = undone(state);
  if (!content?.items) return [];
  const decided = new Set(unseen(state, content.version).filter(({ key, undoes }) => !undoes && !gone.has(key)).map(({ item }) => rowKey(state, item)));
  return content.items.filter(({ key }) => !decided.has(rowKey(state, key)));
}

// The row that says what a card says. A group goes by the member in its key.
export function rowOf(key, { members, property, values, shared, stands_for, size = members.length }) {
  const first = members.find(({ iri }) => key.startsWith(`${iri} `)) ?? members[0];
  return { key, members: [first], property, values: values.filter((value) => !value.is_offer), shared, stands_for, size };
}

// The chosen row is drawn from the card on show, so the two never differ. It stays until it is left, listed or not.
export function rows(state) {
  const { content, item, at, shown } = state, listed = undecided(state);
  if (!item || !content?.items) return listed;
  const place = listed.findIndex(({ key }) => rowKey(state, key) === rowKey(state, item.key));
  const row = { ...(shown?.members ? rowOf(item.key, shown) : (listed[place] ?? item)), key: item.key, isGone: place < 0 };
  return place >= 0 ? listed.with(place, row) : row.members ? listed.toSpliced(at, 0, row) : listed;
}

export function latestCard(state, key = state.item?.key) {
  const card = state.cards[key];
  return card && !unseen(state, card.version).some((action) => action.item === key) ? card : null;
}

// The boxes of a card, each with its triple: one for each member of a group, or for each value of a record.
export function boxes({ ticks }, card) {
  const { members = [], property, values } = card ?? {};
  const box = (term, key) => ({ term, key, isTicked: ticks[key] ?? !term.is_offer });
  if (members.length > 1) return members.map((member) => box(member, tripleKey(member, property, values[0])));
  return card?.is_record || values?.length > 1 ? values.map((value) => box(value, tripleKey(members[0], property, value))) : [];
}

// The card less what is not ticked, or null if it takes no verdict.
export function subject(state, card = state.shown) {
  if (!card?.members || card.closed || !state.server) return null;
  const all = boxes(state, card), ticked = all.filter((box) => box.isTicked).map((box) => box.term);
  return { ...card, ...(all.length && { [card.members.length > 1 ? "members" : "values"]: ticked }) };
}

export const hasNoGuess = ({ view }, about) => view === "questions" && !!about?.values?.[0].iri.endsWith("owl#Thing");

// Each answer to the card, with its key. The buttons and the keyboard both go by this list.
export function answers(state) {
  const { view, shown } = state, alternatives = shown?.alternatives ?? [], all = boxes(state, shown);
  const decide = (verdict, more) => ({ type: "decide", verdict, ...more });
  if (view === "gaps" || hasNoGuess(state, shown)) {
    return [{ key: "c", label: view === "gaps" ? "Name their class…" : "Name it…", kind: "for", event: { type: "pick", verdict: "name" } }];
  }
  const size = all.length ? ` ${all.filter((box) => box.isTicked).length.toLocaleString("en")}` : "";
  const [yes, no] = view === "suspects" ? [["Keep", "keep"], ["Remove", "remove"]] : [[`Accept${size}`, "accept"], [`Reject${size}`, "reject"]];
  const main = [{ key: "a", label: yes[0], kind: "for", event: decide(yes[1]) }, { key: "r", label: no[0], kind: "against", event: decide(no[1]) }];
  if (all.length && shown.members.length === 1) {
    const toggles = all.slice(0, 9).map(({ key }, place) => ({ key: `${place + 1}`, event: { type: "toggle", key } }));
    return [...main, { key: "c", label: "Accept with another…", kind: "plain", event: { type: "pick", verdict: "add" } }, ...toggles];
  }
  return [
    ...main,
    ...alternatives.map((to, place) => ({ key: `${place + 1}`, to, kind: "other", event: decide("correct", { to }) })),
    { key: "c", label: "Another…", kind: "other", event: { type: "pick", verdict: "correct" } },
    ...(alternatives.length && view !== "suspects" ? [{ key: "n", label: "None of these", kind: "other", event: decide("reject", { also: alternatives }) }] : []),
  ];
}

// The picker's choices for the text as it stands, or null while they are on their way.
export function options({ picker: { found, typed, about } }) {
  return found?.typed === typed ? found.classes.filter((cls) => !about.values.some(({ iri }) => iri === cls.iri)) : null;
}

// The server

export const isBehind = ({ view, content, server }) => FETCHED.includes(view) && content?.revision !== server?.revision;

// What should be on its way now, by channel. A channel carries one request at a time, and is cut when it is not here.
export function requests(state) {
  const { view, filters, content, size, item, cards, picker, server, polls, failures, console } = state;
  const wanted = state.isDue ? { state: { path: "api/state" } } : {};
  if (!server || failures.state) return wanted;
  const want = (channel, request) => failures[channel]?.polls !== polls && (wanted[channel] = { ...request, revision: server.revision });
  const needs = (got, isOld = got?.revision !== server.revision) => !got || (isOld && got.polls < polls); // once a poll at most

  const waiting = unsent(state);
  if (waiting.length) want("actions", { path: "api/actions", json: waiting.map((action) => action.body) });
  if (FETCHED.includes(view) && (needs(content) || content.size < size)) {
    want(`list ${listAddress(state)}`, { path: `api/${view}`, parameters: { ...filters, limit: size } });
  }
  if (item) { // the chosen card first, then those after it; a held key thus asks only for the item where it stops
    const near = [item, ...rows(state).slice(state.at + 1, state.at + 1 + AHEAD)].map(({ key }) => key);
    const key = near.find((key, place) => (place ? !cards[key] : needs(cards[key]) || needs(cards[key], !latestCard(state))))
      ?? near.find((key) => needs(cards[key]));
    if (key) want(`card ${listAddress(state)}`, { path: "api/card", parameters: { ...filters, view, item: key } });
  }
  if (picker && !options(state)) {
    const { members, property } = picker.about;
    want(`classes ${property.iri}`, { path: "api/classes", parameters: { q: picker.typed, near: members[0].iri, property: property.iri } });
  }
  for (const [key, { parameters, found }] of Object.entries(state.reasons)) if (!found) want(`reason ${key}`, { path: "api/reason", parameters });
  const answer = ofThisStore(state).findLast((action) => action.view === "questions" && action.number);
  if (answer && !answer.undoes && !answer.isTold && server.current && !server.pending && answer.polls < polls) {
    want(`settled ${answer.key}`, { path: "api/settled", parameters: { item: answer.item } });
  }
  if (state.drawing) want("draw", { path: "api/draw", parameters: { size: state.drawing }, json: null });
  if (console.running) want(`sparql ${console.runs}`, { path: "sparql", form: console.running });
  return wanted;
}
