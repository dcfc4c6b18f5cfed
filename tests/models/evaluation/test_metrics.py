import importlib.util

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from livegist.models.corpus import read_meeting
from livegist.models.evaluation.aggregation import aggregate_metrics
from livegist.models.evaluation.cross_validation import generate_test_splits
from livegist.models.evaluation.metrics import (
    RunScorer,
    compute_pk,
    compute_summary_accuracy,
    count_boundary_matches,
)
from livegist.models.evaluation.rouge import compute_rouge
from livegist.models.evaluation.simulation import LiveSimulation
from livegist.models.inference.loader import load_models
from livegist.models.reference import Reference
from livegist.processors.settings import Settings
from tests.models.example_corpus import build_reference


def test_summary_accuracy_matches_figure_1_of_zechner_and_lavie():
    text = "this is a simplified example for the concept summary accuracy"
    words = text.split()
    meeting = {
        "id": "figure",
        "layers": ["extracts"],
        "utterances": [{"id": i, "speaker": "A", "words": [[w]]} for i, w in enumerate(words)],
        "extracts": {"ann1": [3, 4, 5, 8, 9], "ann2": [3, 4, 5, 6, 7, 8, 9]},
    }
    relevance = build_reference(meeting).relevance

    def score_summary(summary):
        return compute_summary_accuracy(relevance, [words.index(w) for w in summary.split()])

    assert score_summary("for the concept summary accuracy") == pytest.approx(0.8)
    assert score_summary("simplified example for summary accuracy") == 1


@given(st.lists(st.tuples(st.sampled_from([0, 0.5, 1]), st.booleans())))
def test_summary_accuracy_is_between_zero_and_one(words):
    selected = [index for index, (_, is_selected) in enumerate(words) if is_selected]
    assert 0 <= compute_summary_accuracy([relevance for relevance, _ in words], selected) <= 1


def test_topic_boundary_matches_once_and_within_tolerance():
    assert count_boundary_matches([100, 400], [90, 110, 431]) == 1
    assert count_boundary_matches([100, 120], [110, 140]) == 2


def test_pk_counts_the_windows_that_span_a_missed_boundary():
    assert compute_pk([50], [50], range(100)) == 0
    assert compute_pk([50], [], range(100)) == pytest.approx(25 / 75)


@given(*[st.lists(st.sampled_from(["Running", "runs", "it's", "L.C.D.", "é", "42", "-"]))] * 2)
def test_cached_rouge_matches_the_library(reference_words, summary_words):
    texts = " ".join(reference_words), " ".join(summary_words)
    expected = RougeScorer(["rouge1", "rouge2"], use_stemmer=True).score(*texts)
    assert {"rouge1": compute_rouge(*texts), "rouge2": compute_rouge(*texts, 2)} == expected


@pytest.mark.parametrize("name", ["ami/dev/ES2003a", "ami/train/ES2002a", "icsi/dev/Bed003"])
def test_metrics_match_the_corpus_scorer(shared, name):
    spec = importlib.util.spec_from_file_location("scorer", shared / "scoring/measures.py")
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    path = shared / f"corpora/{name}.json.gz"
    reference = Reference(read_meeting(path))
    run = LiveSimulation(reference.transcript, Settings(), load_models())
    expected = scorer.figures(scorer.measure(scorer.Gold(path), run.view.report()))
    metrics = aggregate_metrics([RunScorer(reference, run).compute_metrics()])
    assert len(expected) >= 7
    assert {name: round(metrics[name], 3) for name in expected} == expected


@pytest.mark.parametrize("count", [2, 5, 13])
def test_cross_validation_tests_each_item_once_and_trains_on_the_rest(count):
    splits = list(generate_test_splits(range(count), None, set))
    assert [item for _, test_items in splits for item in test_items] == list(range(count))
    assert all(trained == set(range(count)) - set(tested) for trained, tested in splits)
