"""Deduce, predict, explain and follow a change, on a store in memory."""

from pathlib import Path

from kpreason import Plugin

here = Path(__file__).parent
plugin = Plugin()
print(plugin.materialize(here / "ontology.ttl", here / "animals.ttl"), end="\n\n")

for prediction in plugin.predictions(min_confidence=0.9, limit=3):
    print(prediction.individual_label, prediction.cls, prediction.confidence)

for animal, cls in [("ex:splash", "ex:Mammal"), ("ex:puddle", "ex:Duck"), ("ex:platypus", "ex:Duck")]:
    print(f"\n{plugin.explain(animal, cls)}")

with plugin.watch() as watcher:
    plugin.update('INSERT DATA { ex:new ex:seenAt ex:barn ; ex:eats ex:moths ; ex:note "roosting" }')
    watcher.wait()
    print(f"\n{plugin.explain('ex:new', 'ex:Bat').summary}")
