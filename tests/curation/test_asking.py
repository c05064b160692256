from dataclasses import replace

from kpreason.curation import listing
from tests.support.graphs import EX, run


def test_the_first_questions_go_to_different_crowds_of_doubtful_look_alikes():
    text = "".join(f":k{i} a :C{i % 2} ; :side :s{i % 2} ; :hand :h{i % 2} ; :lot :l{i % 3} ." for i in range(60))
    text += "".join(f":sure{i} :side :s{i % 2} ; :hand :h{i % 2} ." for i in range(60))
    text += "".join(f":left{i} :side :s0 ; :hand :h1 . :right{i} :side :s1 ; :hand :h0 ." for i in range(20))
    with run(text)._reading() as state:
        found = listing.select(state)
        is_sure = state.terms.values(found.individuals).str.contains("sure").to_numpy()
        first = listing.listed(state, replace(found, confidences=0.5 + 0.48 * is_sure), "ask", limit=2)
    assert {p.individual.removeprefix(EX).rstrip("0123456789") for p in first} == {"left", "right"}
