from tests.support.graphs import EX, loaded


def test_the_first_questions_go_to_different_crowds_of_doubtful_look_alikes():
    text = "".join(f":k{i} a :C{i % 2} ; :side :s{i % 2} ; :hand :h{i % 2} ; :lot :l{i % 3} ." for i in range(60))
    text += "".join(f":sure{i} :side :s{i % 2} ; :hand :h{i % 2} ." for i in range(60))
    text += "".join(f":left{i} :side :s0 ; :hand :h1 . :right{i} :side :s1 ; :hand :h0 ." for i in range(20))
    plugin = loaded(text)
    plugin.materialize(min_confidence=0.01)
    first = plugin.predictions(order="ask", limit=2)
    assert {p.individual.removeprefix(EX).rstrip("0123456789") for p in first} == {"left", "right"}
