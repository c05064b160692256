// Following the address and the server, and turning a curator's choices into actions.
import { author, flush, send, tab, whenAnswered } from "./outbox.js";
import { Away, address, change, get, isTyping, state } from "./state.js";

export const QUEUES = ["groups", "predictions", "gaps", "suspects", "audit"];
const FETCHED = [...QUEUES, "history", "individual", "search"];
const PAGE = 50, AHEAD = 2, POLL = 700;
const NOTICING = 500; // milliseconds that a person needs to notice a card which they did not ask for

const decided = new Map(); // by the key of an own action: its item, and its number once it has one
let cards = new Map(), wanted = PAGE, turn = 0, loading = null, loadedRevision = "", calmFrom = 0, wantsMore = false, isExtending = false;

const isQueue = () => QUEUES.includes(state.view);
const filters = ({ item, ...rest } = state.parameters) => rest;
const failed = (error) => change(error instanceof Away ? { isAway: true } : { error: error.message });

export function items() {
  const version = state.content?.version, isHidden = ({ number = Infinity }) => number > version;
  const hidden = new Set([...decided.values()].filter(isHidden).map((action) => action.item));
  return (state.content?.items ?? []).filter((item) => !hidden.has(`${state.view} ${item.key}`));
}

export function route() {
  const [name, query] = location.hash.slice(2).split(/\?(.*)/s);
  const view = [...FETCHED, "sparql"].includes(name) ? name : QUEUES[0], parameters = Object.fromEntries(new URLSearchParams(query));
  if (address(view, filters(parameters)) !== address(state.view, filters())) {
    [cards, wanted, loading, wantsMore] = [new Map(), PAGE, null, false];
    turn++;
    const content = view === state.view && state.content?.classes ? { classes: state.content.classes } : null;
    Object.assign(state, { view, parameters, content, error: "", item: null, card: null, newerCard: null, picker: null });
    load();
  }
  if (isQueue() && parameters.item) choose(items().find((item) => item.key === parameters.item) ?? { key: parameters.item });
  change();
}

export function go(place) {
  history.pushState(null, "", place);
  route();
}

// One request at a time. With `after`, it fetches the items that follow that cursor; without, all that are shown.
async function load(after) {
  if (loading || !FETCHED.includes(state.view)) return;
  const own = turn, revision = state.server?.revision, before = state.content;
  isExtending = !!after;
  loading = get(state.view, { ...filters(), limit: after ? PAGE : wanted, ...(after && { after }) });
  try {
    const content = await loading;
    if (own !== turn) return;
    if (after) {
      const known = new Set(before.items.map((item) => item.key));
      Object.assign(content, { version: before.version, items: [...before.items, ...content.items.filter((item) => !known.has(item.key))] });
      wanted = content.items.length;
    } else loadedRevision = content.revision;
    change({ content, error: "" });
    if (!isQueue()) return;
    if (state.item) return after ? undefined : fetchCards(true);
    if (before?.items && items().length) calmFrom = performance.now() + NOTICING;
    choose(items()[0]);
  } catch (error) {
    if (own !== turn) return;
    if (!(error instanceof Away)) loadedRevision = revision;
    failed(error);
  } finally {
    if (own === turn) loading = null;
    if (wantsMore) more();
  }
}

export function more() {
  wantsMore = loading && !isExtending;
  if (state.content?.next) load(state.content.next);
}

export function choose(item = null) {
  state.parameters = { ...state.parameters, item: item?.key };
  try {
    history.replaceState(null, "", address(state.view, state.parameters));
  } catch {} // Safari limits how often, which a held key exceeds
  change({ item, card: cards.get(item?.key) ?? null, newerCard: null, leftOut: new Set(), showsAll: false, picker: null });
  document.querySelector("#items [aria-selected=true]")?.scrollIntoView({ block: "nearest", container: "nearest" });
  if (item) fetchCards(false);
  if (items().length - items().findIndex(({ key }) => key === item?.key) < PAGE / 5) more();
}

export function move(step) {
  const all = items(), place = all.findIndex((item) => item.key === state.item?.key);
  if (all.length) choose(all[place < 0 ? 0 : Math.max(0, Math.min(place + step, all.length - 1))]);
}

let isFetching = false;
const stale = new Set();

// The chosen card first, then those after it. One at a time, so that a held key asks only for the item where it stops.
async function fetchCards(again) {
  if (again) cards.forEach((_, key) => stale.add(key));
  if (isFetching) return;
  isFetching = true;
  try {
    while (state.item) {
      const keys = items().map((item) => item.key), from = keys.indexOf(state.item.key) + 1, own = cards;
      const near = [state.item.key, ...keys.slice(from, from + AHEAD)];
      const key = near.find((key) => !cards.has(key)) ?? near.find((key) => stale.has(key));
      if (!key) break;
      stale.delete(key);
      const card = await get("card", { ...filters(), view: state.view, item: key }).catch((error) => {
        if (error instanceof Away) throw error;
        return { closed: error.message };
      });
      own.set(key, card);
      if (own === cards && key === state.item?.key) show(card);
    }
  } catch (error) {
    failed(error);
  } finally {
    isFetching = false;
  }
}

// What a key would do never changes unasked: a card with other members or choices waits until the curator wants it.
function show(card) {
  const old = state.card, iris = (some = []) => some.map((one) => one.iri);
  const choices = ({ members, alternatives }) => `${iris(members).sort()} ${iris(alternatives)}`;
  const isOverruled = card.closed && (card.members || state.server?.foreign > old?.version);
  if (old?.closed && !card.closed) calmFrom = performance.now() + NOTICING;
  if (!old || old.closed || isOverruled || choices(old) === choices(card)) change({ card, newerCard: null });
  else change({ newerCard: card });
}

// What a verdict would be about now, or null. A single prediction needs no more than its heading.
export function subject() {
  const { card, item, leftOut, content } = state, shown = card ?? (item?.members ? { ...item, version: content?.version } : null);
  if (!shown || shown.closed || !state.server) return null;
  const members = shown.members.filter((member) => !leftOut.has(member.iri));
  return members.length ? { ...shown, members } : null;
}

const WORDS = {
  accept: (who, [cls]) => `Accepted ${who} as ${cls}`,
  keep: (who, [cls]) => `Kept ${who} as ${cls}`,
  reject: (who, classes) => `Rejected ${who} as ${classes.join(", ")}`,
  remove: (who, [cls]) => `Removed ${who} from ${cls}`,
  correct: (who, [cls], to) => `Corrected ${who} from ${cls} to ${to.name}`,
  retract: (who, [cls]) => `Took back the verdict on ${who} as ${cls}`,
};

// Without a property, the server takes the one that has such values, or refuses.
export function act(verdict, members, property, classes, seen, to) {
  const who = members.length === 1 ? members[0].name : `${members.length.toLocaleString("en")} individuals`;
  const fresh = [...classes, to].find((cls) => cls?.is_new), iris = (some) => some.map((one) => one.iri);
  const action = send({
    verdict: verdict === "keep" ? "accept" : verdict,
    individuals: iris(members),
    property: property?.iri,
    classes: iris(classes),
    to: to?.iri,
    define: fresh && [fresh.iri, fresh.name, state.card?.parent?.iri ?? ""],
    title: WORDS[verdict](who, classes.map((cls) => cls.name), to) + (isTyping(property) ? "" : ` (${property.name})`),
    place: location.hash,
    seen,
  });
  decided.set(action.key, { item: isQueue() && `${state.view} ${state.item.key}`, title: action.title });
  change({ notice: "", picker: null });
}

export function decide(verdict, classes, to) {
  const about = subject();
  if (!about || performance.now() < calmFrom) return;
  const all = items(), place = all.findIndex((item) => item.key === state.item.key), next = all[place + 1] ?? all[place - 1];
  act(verdict, about.members, about.property, classes ?? [about.class], about.version, to);
  cards.delete(state.item.key);
  choose(next);
}

export function undo(number) {
  if (state.server) send({ undo: number ?? "last", tab });
  change({ notice: "" });
}

whenAnswered((request, answer) => {
  if (answer.error) {
    decided.delete(request.key);
    change({ notice: request.undo ? answer.error : `Not recorded: ${request.title}. ${answer.error}` });
  } else if (decided.has(request.key)) decided.get(request.key).number = answer.number;
  if (request.undo === "last" && request.author === author && answer.place) {
    for (const [key, { number }] of decided) if (number === answer.undoes) decided.delete(key);
    cards = new Map();
    go(answer.place);
  }
  poll();
});

let timer, polls = 0;

export async function poll() {
  clearTimeout(timer);
  const own = ++polls;
  try {
    const server = await get("state", { tab, author });
    if (own !== polls) return;
    change({ server, isAway: false });
    flush();
    if (server.revision !== loadedRevision) load();
    else if (state.item && !state.card) fetchCards(false);
  } catch (error) {
    change({ isAway: true });
  }
  if (own === polls) timer = setTimeout(poll, document.hidden ? 4 * POLL : POLL);
}

export const isBehind = () => FETCHED.includes(state.view) && state.server.revision !== loadedRevision;
