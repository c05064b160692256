"""What a run says of itself: what changed, why it predicted nothing, and what to try."""

import pytest

from kpreason.runs.reports import Changes
from tests.subjects.catalogues import ABOUT, ASKED, RIGHT, indexed, published, recipes


def test_changes_are_counted_against_what_is_published_also_in_a_dry_run():
    plugin = indexed(recipes() + ASKED, **ABOUT)
    assert plugin.report.changes is None and plugin.predict().changes == Changes(0, 0, 0)
    plugin.update("""DELETE WHERE { :q0 :title ?a . :q1 :title ?b } ;
        INSERT DATA { :q0 :title "Plain loaf" . :q3 :title "Plain broth" . :q4 :title "Quick gateau" }""")
    dry = plugin.predict(dry_run=True)
    assert "Since the last run: 2 added, 1 withdrawn, 1 individual moved to another class." in str(dry)
    assert published(plugin) == RIGHT and plugin.predict().changes == dry.changes


@pytest.mark.parametrize(
    ("turtle", "options", "words"),
    [
        (ASKED + ":q0 :about :soup .", {}, "Fewer than two individuals have a value of :about"),
        (recipes(), {}, "Nobody lacks a value of :about"),
        (recipes() + ASKED, {"among": "SELECT ?x { ?x :about :soup }"}, "Nobody whom --among returns"),
        (recipes() + ':q :title "Quick" .', {"min_confidence": 0.99}, "lower --min-confidence"),
        (recipes() + ':q :title "Quick broth" .', {"exclude_classes": [":soup"]}, "--exclude-class"),
    ],
    ids=["no examples", "no candidates", "among", "unsure", "excluded"],
)
def test_a_run_that_predicts_nothing_says_why(turtle, options, words):
    report = indexed(turtle, **ABOUT, **options).report
    assert report.predictions == 0 and words in str(report)


@pytest.mark.parametrize("concepts", ["", ":soup a skos:Concept . :cake a skos:Concept . :bread a skos:Concept ."])
def test_the_report_names_the_property_that_is_likely_wanted(concepts):
    assert "add: --property :about" in str(indexed(recipes() + ASKED + concepts).report)
