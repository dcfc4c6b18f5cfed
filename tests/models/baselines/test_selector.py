from random import Random

import numpy as np
import pytest

from livegist.models.baselines.entities import count_entity_words, train_gazetteer
from livegist.models.baselines.selector import stack_groups
from livegist.models.baselines.selector_training import train_selector
from livegist.models.evaluation.simulation import LiveSimulation
from livegist.models.inference.loader import load_models
from livegist.processors.events import Prosody
from livegist.processors.selector.features import HISTORY_UTTERANCES, LOOKAHEAD_SECONDS
from livegist.processors.selector.window import SelectorWindow
from livegist.processors.settings import Settings


def compute_utterances(words):
    run = LiveSimulation(words, Settings(), load_models())
    return run.features, sorted(run.utterances, key=lambda utterance: utterance.id)


def extract_features(utterances, events):
    window = SelectorWindow()
    for utterance, event in zip(utterances, events, strict=True):
        window.add_utterance(utterance, event)
    return window.extract_features()


def test_features_do_not_depend_on_utterances_past_the_lookahead(reference):
    utterances, events = compute_utterances(reference.transcript)
    expected = extract_features(utterances, events)
    for stop in (40, 101, 130):
        horizon = utterances[stop].start - LOOKAHEAD_SECONDS
        final_count = sum(utterance.start < horizon for utterance in utterances[: stop - 1])
        assert final_count > stop / 2
        for group, rows in extract_features(utterances[:stop], events[:stop]).items():
            assert np.array_equal(rows[:final_count], expected[group][:final_count]), group


@pytest.mark.parametrize("classifier", ["logistic", "svm"])
def test_selector_learns_from_pitch_if_the_words_have_it(reference, classifier):
    random = Random(0)
    prosodies = [Prosody(*[random.random()] * 8) for _ in reference.texts]
    words = [w.replace_word(prosody=prosodies[w.utterance_id]) for w in reference.transcript]
    utterances, events = compute_utterances(words)
    features = extract_features(utterances, events)
    labels = np.array([utterance.prosody[0] > 0.5 for utterance in utterances])

    def compute_accuracy(group_names):
        rows = stack_groups(features, group_names)
        scores = train_selector(classifier, rows, labels).compute_logits(rows)
        return ((scores > 0) == labels).mean()

    assert compute_accuracy(["MMR", "prosodic"]) > 0.9 > 0.7 > compute_accuracy(["MMR"])


def test_gazetteer_counts_a_two_word_entity_once(reference):
    gazetteer = train_gazetteer([count_entity_words(reference.meeting)])
    counts = gazetteer.count_entities([["ask", "tom", "about", "mill", "street"], ["okay"]])
    assert list(counts) == [(1, 1, 0, 0, 2), (0, 0, 0, 0, 0)]


def test_live_features_equal_the_training_features(reference):
    """The window is advanced as in a live meeting, beyond the length of its history."""
    utterances, events = compute_utterances(reference.transcript)
    expected = extract_features(utterances, events)
    window, final_count = SelectorWindow(), 0
    for utterance, event in zip(utterances, events, strict=True):
        window.add_utterance(utterance, event)
        horizon = utterance.start - LOOKAHEAD_SECONDS
        count = sum(item.start < horizon for item in window.pending)
        for group, rows in window.extract_features().items():
            assert np.allclose(rows[:count], expected[group][final_count:][:count]), group
        final_count += count
        list(window.compute_saliences(final_count, load_models(), Settings(ranker="svm")))
    assert final_count > len(window.history) == HISTORY_UTTERANCES


@pytest.mark.parametrize("classifier", ["logistic", "svm"])
def test_selector_is_calibrated_and_ignores_a_feature_that_was_constant(classifier):
    random = np.random.default_rng(0)
    values = random.normal(size=3000)
    probabilities = 1 / (1 + np.exp(2 - 1.5 * values))
    rows = np.column_stack([values, np.zeros_like(values)])
    selector = train_selector(classifier, rows, random.random(len(values)) < probabilities)
    logits = selector.compute_logits(rows + np.array([0, 50]))
    assert np.abs(1 / (1 + np.exp(-logits)) - probabilities).mean() < 0.03
