"""Small synthetic catalogues, and ways to read what is predicted about them."""

from tests.support.graphs import HEADER, loaded, scores, short

SKOS = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
ABOUT = {"property": ":about"}
DISHES = {"soup": "broth chowder bisque", "cake": "sponge torte gateau", "bread": "loaf bagel brioche"}
_WAYS = ("quick", "plain", "festive", "rustic", "light", "winter", "summer")
ASKED = ':q0 :title "Rustic chowder" . :q1 :title "Light torte" . :q2 :title "Festive bagel" .\n'
"""Three recipes without a subject: a soup, a cake and a bread."""
RIGHT = {(":q0", ":soup"), (":q1", ":cake"), (":q2", ":bread")}


def recipes(value=":{}", predicate=":about"):
    """63 recipes, whose titles tell their subjects."""
    titles = [(dish, f"{way} {word}") for way in _WAYS for dish, words in DISHES.items() for word in words.split()]
    return "".join(
        f':r{i * 37 % 101} :title "{title.capitalize()}" ; {predicate} {value.format(dish)} .\n'
        for i, (dish, title) in enumerate(titles)
    )


def indexed(turtle, store=None, **options):
    """A plugin after its run, whose `report` it keeps."""
    plugin = loaded(SKOS + turtle, store)
    plugin.report = plugin.materialize(**options).predicting
    return plugin


def published(plugin):
    return set(scores(plugin))


def pairs(rows):
    """Of listed predictions or suggestions, in their order."""
    return [(short(f"<{row.individual}>").strip("<>"), short(f"<{row.cls}>")) for row in rows]


def written(folder, turtle, name="more.ttl"):
    (folder / name).write_text(HEADER + SKOS + turtle, encoding="utf-8")
    return folder / name
