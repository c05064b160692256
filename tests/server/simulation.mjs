// A random curator at the page's own views and state, against a server that changes its mind, refuses and goes away.
// What was meant is read off the rendered screen, never off the state. Usage: node simulation.mjs FIRST_SEED SEEDS STEPS
import assert from "node:assert/strict";
import { Frame } from "../../kpreason/server/page/frame.js";
import { next } from "../../kpreason/server/page/next.js";
import { listen } from "../../kpreason/server/page/parts.js";
import { keep, ownAddress, requests, start, unsent } from "../../kpreason/server/page/state.js";

const term = (iri) => ({ iri, name: iri, above: [] });
const CLASSES = ["Ant", "Bee", "Cat", "Dog"], TOPICS = ["art", "law", "sea", "war"];

class Server {
  actions = [];
  guesses = new Map(); // by individual and property: the values
  revision = 0;

  constructor(random) {
    this.random = random;
    for (let i = 0; i < 90; i++) this.rethink(`x${i}`);
  }

  rethink(x) {
    const some = (all) => all.filter(() => this.random() < 0.4), isRecord = x.slice(1) % 3 === 0;
    this.guesses.set(`${x} ${isRecord ? "topic" : "type"}`, isRecord ? some(TOPICS) : some(CLASSES).slice(0, 1));
    this.revision++;
  }

  standing = () => this.actions.filter((action) => !action.undoes && !this.actions.some(({ undoes }) => undoes === action.key));
  decided = () => new Set(this.standing().flatMap((a) => a.individuals.flatMap((x) => a.classes.map((c) => `${x} ${a.property} ${c}`))));

  open() {
    const decided = this.decided();
    return [...this.guesses].flatMap(([record, values]) => values.map((c) => `${record} ${c}`)).filter((key) => !decided.has(key)).map((key) => key.split(" "));
  }

  items(view) {
    const together = new Map();
    for (const [x, p, c] of this.open()) {
      const key = ["groups", "gaps"].includes(view) ? `${p} ${c}` : view === "predictions" ? `${x} ${p}` : `${x} ${c}`;
      together.set(key, [...(together.get(key) ?? []), [x, p, c]]);
    }
    return [...together.values()].map((all) => {
      const [members, [property], values] = [0, 1, 2].map((part) => [...new Set(all.map((triple) => triple[part]))].map(term));
      return { key: all[0].join(" "), members, property, values, shared: [], ...(view !== "predictions" && { size: members.length }) };
    });
  }

  card({ view, item }) {
    const [x, p, c] = item.split(" "), has = (terms, iri) => terms.some((own) => own.iri === iri);
    if (this.decided().has(item)) return { closed: `decided ${item}` };
    const card = this.items(view).find(({ members, values }) => has(members, x) && has(values, c));
    if (!card) return { gone: "gone" };
    const others = (p === "type" ? CLASSES : TOPICS).filter((iri) => !has(card.values, iri)).slice(this.revision % 2).map(term);
    if (view !== "predictions" || p === "type") return { ...card, alternatives: others.slice(0, 2) };
    return { ...card, is_record: true, values: [...card.values, ...others.map((value) => ({ ...value, is_offer: true }))] };
  }

  submit(action) {
    const known = this.actions.find(({ key }) => key === action.key);
    if (known) return known;
    if (action.undoes && ![action.undoes, ...action.after].every((own) => this.actions.some(({ key }) => key === own))) return { error: "No." };
    const isUnseen = (other) => other.number > action.seen && other.author === "other" && action.individuals.includes(other.individuals[0]);
    if (!action.undoes && (action.to === "Dog" || action.individuals[0].endsWith("7") || this.standing().some(isUnseen))) return { error: "No." };
    this.revision++;
    this.actions.push({ ...action, number: this.actions.length + 1, state: "done" });
    return this.actions.at(-1);
  }

  answer({ path, parameters, json }) {
    const name = path.slice(4), stamp = { revision: `r${this.revision}`, version: this.actions.length };
    if (name === "actions") return json.map((action) => this.submit(action));
    if (name === "state") return { ...stamp, store: "s", problems: [], pending: 0, current: true };
    if (name === "card") return { ...this.card(parameters), ...stamp };
    if (name === "classes") return { classes: [...CLASSES, ...TOPICS].filter((c) => c.startsWith(parameters.q)).map((c) => ({ ...term(c), members: 1, is_exact: c === parameters.q })) };
    if (name === "individual") {
      const types = this.open().filter(([x]) => x === parameters.iri).map(([, p, c]) => ({ property: term(p), cls: term(c), status: "predicted" }));
      return { individual: term(parameters.iri), types, properties: [term("type")], facts: [], ...stamp };
    }
    const all = name === "history" ? this.actions.toReversed() : this.items(name).map((item) => ({ ...item, members: item.members.slice(0, 1) }));
    return { items: all.slice(0, parameters.limit), total: all.length, predictions: this.open().length, individuals: all.length, ...stamp };
  }
}

// The screen, as a tree of elements and texts.

function rendered(node) {
  if (Array.isArray(node)) return node.flatMap(rendered);
  if (typeof node !== "object" || !node) return typeof node === "string" || typeof node === "number" ? [`${node}`] : [];
  if (typeof node.type === "function") return rendered(node.type(node.props));
  return [{ ...node.props, tag: node.type, children: rendered(node.props.children) }];
}

const inside = (node, found = []) => (node?.children?.forEach((child) => child.tag && found.push(child) && inside(child, found)), found);
const text = (node) => (typeof node === "string" ? node : (node?.children.map(text).join("") ?? ""));
const named = (node) => inside(node).filter((own) => own.tag === "bdi" && own.title).map((own) => own.title);

function screenOf(state) {
  const all = inside({ children: rendered(Frame({ state })) }), at = (id) => all.find((node) => node.id === id);
  const heading = inside(at("card")).find((node) => node.tag === "h2"), names = named(heading);
  const property = names.find((name) => ["type", "topic"].includes(name)), who = names.find((name) => name[0] === "x");
  const value = [...names, ...named(at("line"))].find((name) => name !== who && name !== property);
  const boxes = [...inside(at("members")), ...inside(at("values"))].filter((node) => node.tag === "li").map((row) => {
    const [name] = named(row), input = inside(row).find((node) => node.tag === "input");
    return { name, input, triple: who ? `${who} ${property} ${name}` : value && `${name} ${property} ${value}` };
  });
  const folded = Number(text(at("unfold")).match(/\d+/)?.[0] ?? 0), ticked = boxes.filter((box) => box.input.checked).map((box) => box.name);
  return { all, at, boxes, folded, property, members: who ? [who] : ticked, values: who && boxes.length ? ticked : [value] };
}

function simulate(seed, steps, seen) {
  const random = () => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) >>> 8) / 2 ** 24, oneOf = (all) => all[Math.floor(random() * all.length)];
  const server = new Server(random), meant = [], ticks = new Map(), places = [], told = new Set(), note = (what) => (seen[what] = (seen[what] ?? 0) + 1);
  let state = start("a0"), flying = new Map(), now = 0, isAway = false, screen, picking;

  const isRefused = (key) => state.actions.some((action) => action.key === key && action.error);

  function dispatch(event) {
    state = next(state, { ...event, now });
    const wanted = requests(state);
    for (const channel of flying.keys()) if (!wanted[channel]) flying.delete(channel);
    for (const [channel, request] of Object.entries(wanted)) if (!flying.has(channel)) flying.set(channel, { request });
    if (ownAddress(state) !== places.at(-1)) places.push(ownAddress(state));
    screen = screenOf(state);
    for (const line of screen.at("notice").children) told.add(line);
    for (const { triple, input } of screen.boxes) if (ticks.has(triple)) assert.equal(input.checked, ticks.get(triple), `the tick of ${triple}`);
    if (text(screen.at("state")) === "Up to date") assert.doesNotMatch(text(screen.at("total")), /Working|Waiting/);
    const closed = text(screen.at("evidence")).match(/decided (\S+) (\S+) (\w+?)(?:Fetching|$)/), own = closed && `${closed[1]} ${closed[2]} ${closed[3]}`;
    if (closed && !unsent(state).length && !server.decided().has(own)) {
      assert(!state.actions.some((action) => action.undoes && !action.error && action.item === own && action.view === state.view), "an undone verdict closes a card");
    }
  }

  // The server works on a request at one time, and its answer arrives at another, or never.
  function carry(channel, loss = 0) {
    const flight = flying.get(channel), { request } = flight;
    if (!isAway && !flight.body) return (flight.body = structuredClone(server.answer(request)));
    flying.delete(channel);
    const before = state.actions.length, picker = picking;
    dispatch(isAway || random() < loss ? { type: "failure", channel, request, status: oneOf([0, 503]) } : { type: "answer", channel, request, body: flight.body });
    if (state.actions.length > before) expectPicked(picker, picker.entered), note("early Enter");
  }

  function expectCard(before, verdict, classes, to) {
    const { body } = state.actions.at(-1), extra = body.individuals.filter((x) => !before.members.includes(x));
    assert(before.members.every((x) => body.individuals.includes(x)) && extra.length === before.folded, "the members are those ticked");
    assert(!extra.some((x) => before.boxes.some((box) => box.name === x) || ticks.get(`${x} ${before.property} ${before.values[0]}`) === false), "an unticked member");
    assert(body.individuals.length && classes.length && !classes.includes(to));
    meant.push({ key: body.key, verdict, individuals: body.individuals, property: before.property, classes, to });
    note(before.boxes.some((box) => !box.input.checked) ? "partly ticked" : verdict);
  }

  function expectPicked({ before, label }, value) {
    assert(value, "a class that nobody chose");
    if (label.startsWith("Another")) expectCard(before, "correct", before.values, value);
    else expectCard(before, "accept", label.startsWith("Accept with") ? [...before.values, value] : [value]);
  }

  // Do something at a control, by key or by click, and note what the screen said it would do.
  function use(control, action) {
    const before = screen, count = state.actions.length, label = text(control), isOpen = !!before.at("classes");
    const chosen = inside(before.at("classes")).find((node) => node["aria-selected"]);
    action();
    if (!isOpen && screen.at("classes")) picking = { before: label.startsWith("Add") ? { ...before, members: [state.filters.iri], property: "type" } : before, label };
    if (state.actions.length === count) return;
    assert.equal(state.actions.length, count + 1);
    const { body } = state.actions.at(-1), buttons = inside(before.at("answers")).filter((node) => node.tag === "button");
    if (body.undoes) {
      const title = control.id === "undo" ? text(before.at("last")).replace("Sending: ", "") : control["aria-label"].replace("Undo: ", "");
      const target = [...state.actions, ...server.actions].find(({ key }) => key === body.undoes);
      assert(target.title === title && text(screen.at("remark")) === `Undoing: ${title}…`, "the undo is the one that was named");
      if (control.id === "undo") assert.equal(body.undoes, meant.findLast(({ key, undoes }) => !undoes && !meant.some((own) => own.undoes === key && !isRefused(own.key))).key);
      meant.push({ key: body.key, undoes: body.undoes }), note(isAway ? "undo while away" : "undo");
    } else if (isOpen) expectPicked(picking, named(control?.role === "option" ? control : chosen)[0]);
    else if (control["aria-label"]) {
      const [property, value] = named(inside(before.at("types")).find((node) => node.tag === "li" && inside(node).includes(control)));
      meant.push({ key: body.key, verdict: label.toLowerCase(), individuals: [state.filters.iri], property, classes: [value] }), note("on its page");
    } else if (named(control).length) expectCard(before, "correct", before.values, named(control)[0]);
    else if (label.startsWith("None")) expectCard(before, "reject", [...before.values, ...buttons.flatMap(named)]);
    else expectCard(before, { Accept: "accept", Keep: "accept", Reject: "reject", Remove: "remove" }[label.match(/Accept|Keep|Reject|Remove/)], before.values);
  }

  function press(key, isHeld = random() < 0.05) {
    const before = screen, count = state.actions.length, box = screen.at("values") && !screen.at("classes") && !isHeld && screen.boxes[key - 1];
    if (box) ticks.set(box.triple, !box.input.checked);
    if (key === "enter" && screen.at("classes")) picking.entered = screen.all.find((node) => node.role === "combobox").value;
    use(screen.all.find((node) => node["aria-keyshortcuts"] === key), () => dispatch({ type: "key", key, isHeld }));
    assert(!isHeld || state.actions.length === count, "a held key decides");
    const isAnswered = state.actions.length > count || text(screen.at("remark")) || text(screen.at("hint")).match(/Nothing is|Looking/);
    if (!isHeld && (before.at("classes") ? key === "enter" : key === "u" || (before.at("queue") && "ar".includes(key)))) assert(isAnswered, `${key} is dropped without a word`);
  }

  function click() {
    const isOpen = screen.at("classes"), within = isOpen ? inside(screen.all.find((node) => node.tag === "dialog")) : screen.all;
    const control = oneOf(oneOf([within.filter((node) => node.onClick && node.tag === "button"), within.filter((node) => node.onClick)]));
    use(control, () => control.onClick({ detail: 1 }));
    const again = screen.all.find((node) => node.onClick && node.tag === "button" && text(node) === text(control)), count = state.actions.length;
    if (again && !isOpen && !screen.at("classes") && random() < 0.2) use(again, () => again.onClick({ detail: 2 })), assert.equal(state.actions.length, count, "a double click");
  }

  function tick() {
    const box = !screen.at("classes") && oneOf(screen.boxes);
    if (box) box.triple ? ticks.set(box.triple, !box.input.checked) : 0, box.input.onChange({});
  }

  function reload() {
    for (const { request } of flying.values()) if (!isAway && random() < 0.5) server.answer(request);
    const [kept, waiting] = JSON.parse(JSON.stringify([keep(state), keep(state).actions.filter((action) => action.body)]));
    [state, flying] = [start(`a${now}`, kept, waiting), new Map()];
    dispatch({ type: "route", hash: places.at(-1) });
  }

  function settle() {
    dispatch({ type: "tick" });
    for (let turn = 0; flying.size && !isAway; turn++) carry(flying.keys().next().value), assert(turn < 100, "the page never stops asking");
  }

  const moves = [
    [22, () => flying.size && carry(oneOf([...flying.keys()]), 0.1)],
    [14, settle],
    [4, () => dispatch({ type: "tick" })],
    [26, () => press(oneOf(screen.at("classes") ? ["enter", "enter", "arrowdown", "arrowup", "a"] : [..."aarrjjjkkuuc12n"]))],
    [8, click],
    [8, tick],
    [5, () => screen.at("classes") && dispatch({ type: "type", text: oneOf(["", "B", "Cat", "Dog", "sea", "w"]) })],
    [3, () => dispatch({ type: "route", hash: oneOf(screen.all.filter((node) => node.href && !/sparql|gaps/.test(node.href))).href })],
    [2, () => dispatch({ type: "route", hash: oneOf([...places.slice(-4), "#/groups", "#/predictions", "#/predictions", "#/gaps"]) })],
    [1, () => screen.at("filters") && dispatch({ type: "filter", name: "min", value: oneOf(["", "0.8"]) })],
    [4, () => server.rethink(random() < 0.5 ? `x${Math.floor(random() * 90)}` : (screen.members[0] ?? "x0"))],
    [1, () => screen.members[0] && server.submit({ key: `o${now}`, title: `o${now}`, author: "other", individuals: screen.members.slice(0, 1), property: screen.property, classes: screen.values })],
    [2, () => (isAway = !isAway && random() < 0.4)],
    [1, reload],
  ].flatMap(([weight, move]) => Array(weight).fill(move));

  listen(dispatch);
  dispatch({ type: "route", hash: "" });
  for (let step = 0; step < steps; step++) (now += oneOf([1, 30, 600])), oneOf(moves)();

  isAway = false;
  for (let turn = 0; turn < 4; turn++) settle();
  assert.equal(text(screen.at("state")), "Up to date");
  const parts = ({ key, undoes, verdict, individuals, property, classes, to }) => ({ key, undoes, verdict, individuals, property, classes, to });
  const stored = server.actions.filter(({ author }) => author !== "other"), isStored = (key) => server.actions.some((action) => action.key === key);
  assert.deepEqual(stored.map(parts), meant.filter(({ key }) => isStored(key)).map(parts), "what is stored is what was meant, once and in order");
  const refusals = new Set([...told].map(text));
  for (const { key, undoes } of meant.filter(({ key }) => !isStored(key))) {
    const { title, body } = state.actions.find((action) => action.key === key);
    assert(!body && refusals.has(`Not ${undoes ? "undone" : "recorded"}: ${title}. No.Dismiss`), "a refusal is never shown");
    note(undoes ? "undo of a refusal" : "refusal");
  }
}

const [first, seeds, steps] = process.argv.slice(2).map(Number), seen = {};
for (let seed = first; seed < first + seeds; seed++) {
  try {
    simulate(seed * 2654435761, steps, seen);
  } catch (error) {
    console.error(`With seed ${seed}:`);
    throw error;
  }
}
console.log(JSON.stringify(seen));
