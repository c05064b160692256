// Verdicts on their way. Each stays in the browser's storage until the server has it on disk, and has a key under
// which sending it twice counts once. So neither a reload nor an absent server loses one.
import { Away, call, change, state } from "./state.js";

const MOST_KEPT_ALIVE = 30_000; // browsers allow 64 KB for requests that outlive their page
const random = () => crypto.getRandomValues(new Uint32Array(2)).join("");

function stored(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise; // storage is switched off, or full
  }
}

export const tab = stored(() => (sessionStorage.tab ??= random()), random());
export const author = `${tab}.${random()}`; // a duplicated tab shares `tab`

let waiting = stored(() => Object.keys(localStorage).filter((key) => key.startsWith("verdict ")).map((key) => JSON.parse(localStorage[key])), [])
  .sort((a, b) => a.made - b.made);
let isSending = false, made = 0, answered = () => {};

export const whenAnswered = (action) => (answered = action);
export const unsent = () => waiting.filter((action) => action.store === state.server?.store); // the port may serve another store now

export function send(request) {
  made = Math.max(made + 1, Date.now());
  const action = { ...request, key: random(), author, store: state.server.store, made };
  waiting.push(action);
  stored(() => localStorage.setItem(`verdict ${action.key}`, JSON.stringify(action)));
  flush();
  return action;
}

function post(actions) {
  const body = JSON.stringify(actions), headers = { "content-type": "application/json" };
  return call("api/actions", {}, { method: "POST", body, headers, keepalive: body.length < MOST_KEPT_ALIVE });
}

export async function flush() {
  const actions = unsent();
  if (isSending || !actions.length) return;
  isSending = true;
  try {
    const answers = await (await post(actions)).json();
    waiting = waiting.filter((action) => !actions.includes(action));
    actions.forEach((action, place) => {
      stored(() => localStorage.removeItem(`verdict ${action.key}`));
      answered(action, answers[place]);
    });
  } catch (error) {
    return change(error instanceof Away ? { isAway: true } : { notice: `Not saved yet: ${error.message}` });
  } finally {
    isSending = false;
  }
  flush();
}

addEventListener("pagehide", () => unsent().length && post(unsent()).catch(() => {}));
