"""A random curator at the real page of a real server, among updates, reloads and a second writer.

What a key means is read off the screen at the moment that it goes down. What it did is read from the store.
"""

import random
from contextlib import suppress

from kpreason.model.errors import InputError
from tests.support.browsing import LIKE_A_BAT, LIKE_A_DUCK, describe_anew, reviewing, sent
from tests.support.graphs import EX, RESERVE, verdicts

SEED, STEPS = 1, 90
REACHED = {"accepted", "rejected", "group", "undone", "not undone", "update", "colleague", "reload"}
WATCH = """
const all = (selector) => [...document.querySelectorAll(selector)];
const text = (selector) => all(selector)[0]?.textContent ?? "";
const terms = (selector) => all(`${selector} [title]`).map((own) => [own.title, own.textContent]);
window.look = () => ({
  row: text("#items [aria-selected=true] .title"), rowValues: text("#items [aria-selected=true] small"),
  question: terms("#card h2"), members: terms("#members li"), ticked: terms("#members li:has(:checked)"),
  values: terms("#values li:has(:checked)"), last: text("#last"), remark: text("#remark"),
  refusals: all("#notice .line").length,
});
addEventListener("keydown", () => (window.atKey = look()), true);
"""


def meant(screen):
    """The individuals and the values that a verdict is about, each as its IRI and its name."""
    if screen["members"]:
        return screen["ticked"], screen["question"][-1:]
    if screen["values"]:
        return screen["question"][1:], screen["values"]
    return screen["question"][:1], screen["question"][2:]


def check_row(screen):
    individuals, values = meant(screen)
    if screen["row"] and values:
        size, names = len(screen["members"]), [name for _, name in screen["members"] or individuals]
        assert screen["row"] in [f"{size}, such as {name}" if size else name for name in names], screen
        assert screen["rowValues"].split(" \u2039")[0] == "type " + ", ".join(name for _, name in values), screen


def without(stored, triples):
    return {verdict for verdict in stored if verdict.partition(" ")[2] not in triples}


class Curator:
    def __init__(self, page, server, rng):
        self.page, self.server, self.rng, self.reached = page, server, rng, set()
        self.stored, self.done = set(), []
        """`done` has, for each verdict that this tab gave, its triples and what it replaced; None if it was refused."""

    def press(self, key):
        """The screen before, the remark at once, and the screen once the server has answered."""
        page, is_cut = self.page, self.rng.random() < 0.15
        if is_cut:
            page.route("**/api/actions*", lambda route: route.abort())
        page.keyboard.press(key)
        before, at_once = page.evaluate("[atKey, look()]")
        if is_cut:
            assert not at_once["remark"].startswith("Undid")
            if self.rng.random() < 0.5:
                page.reload()
            page.unroute("**/api/actions*")
        sent(page)
        check_row(before)
        return before, at_once["remark"], page.evaluate("look()")

    def decide(self):
        key = self.rng.choice("ar")
        before, remark, after = self.press(key)
        if remark.startswith("Not recorded"):
            return "hindered"
        if after["refusals"] > before["refusals"]:
            self.done.append(None)
            return "refused"
        individuals, values = meant(before)
        triples = {f"{x} a {cls}".replace(EX, ":") for x, _ in individuals for cls, _ in values}
        assert triples, before
        self.done.append((triples, self.stored - without(self.stored, triples)))
        word = "accepted" if key == "a" else "rejected"
        self.stored = without(self.stored, triples) | {f"{word} {triple}" for triple in triples}
        return "group" if before["members"] else word

    def undo(self):
        before, _, after = self.press("u")
        if after["refusals"] > before["refusals"] or not (self.done and self.done[-1]):
            assert not after["remark"].startswith("Undid")
            return "not undone"
        assert after["remark"] == f"Undid: {before['last']}"
        triples, replaced = self.done.pop()
        self.stored = without(self.stored, triples) | replaced
        return "undone"

    def somebody(self):
        """Whom the card is about, or else whom the last verdict was."""
        names = [x.removeprefix(EX) for x, _ in meant(self.page.evaluate("look()"))[0]]
        if self.done and self.done[-1] and self.rng.random() < 0.5:
            names = sorted(triple.split()[0][1:] for triple in self.done[-1][0])
        return self.rng.choice(names or ["puddle"])

    def update(self):
        describe_anew(self.server, self.somebody(), self.rng.choice([LIKE_A_BAT, LIKE_A_DUCK]))
        if self.rng.random() < 0.5:
            self.server.get("health?wait=true")
            self.page.wait_for_timeout(900)
        return "update"

    def colleague(self):
        triple = f":{self.somebody()} a :{self.rng.choice(['Duck', 'Bat', 'Otter'])}"
        with suppress(InputError):
            self.server.plugin.reject(*triple.replace(":", EX).split(" a "))
            self.stored = without(self.stored, {triple}) | {f"rejected {triple}"}
            return "colleague"

    def move(self):
        self.page.keyboard.press(self.rng.choice("jjk"))

    def untick(self):
        self.page.evaluate("document.querySelector('#members input')?.click()")

    def renew(self):
        self.page.evaluate("document.querySelector('#renew')?.click()")

    def switch(self):
        self.page.get_by_role("link", name=self.rng.choice(["Groups", "Predictions"]), exact=True).click()

    def reload(self):
        self.page.reload()
        return "reload"


def test_the_store_holds_what_the_screen_said_at_each_key(browser, tmp_path):
    with reviewing(browser, tmp_path, *RESERVE) as (server, tab):
        page, rng = tab("groups"), random.Random(SEED)
        page.add_init_script(WATCH)
        page.reload()
        page.wait_for_selector("#members")
        me = Curator(page, server, rng)
        moves = {me.decide: 6, me.undo: 5, me.update: 2, me.colleague: 2, me.move: 2, me.switch: 2, me.reload: 1}
        moves |= {me.untick: 1, me.renew: 1}
        for step, move in enumerate(rng.choices(list(moves), list(moves.values()), k=STEPS)):
            page.evaluate("window.unfold?.textContent.includes('more') && unfold.click()")
            me.reached.add(move())
            check_row(page.evaluate("look()"))
            if move in (me.decide, me.undo):
                assert verdicts(server.plugin) == me.stored, f"step {step}: {move.__name__}"
        assert me.reached >= REACHED
