"""Utterance boundaries in formatted sources."""

import pytest

from livegist.processors.events import Word
from tests.support.conversations import compute_view, make_words


@pytest.mark.parametrize(
    "source",
    [
        "We ship on Sept. 30 under contract No. 7. | It is late.",
        "Please ask T. A. Brandt about the roof. | She knows.",
        "It takes ca. two hours, see p. 4 and S. nine. | Then call me.",
        "The audit is on 3. Oktober in the main office. | Please come.",
        "We meet at 9 a.m. on Monday, or at 2 p.m. | That is up to you.",
        "We sell nails, screws etc. in the U.S. market. | Acme Inc. does too.",
        "We go with plan B. | Marketing agrees.",
        "She is older than I. | Peter is not.",
        "Is it ten? | No. | 12 is the limit.",
        "I spoke to Jan. | She has 14. | May I go?",
        "The office is in CA. | We like it.",
    ],
)
def test_abbreviation_ends_a_sentence_only_in_context(source):
    view = compute_view(make_words("A: " + source.replace("| ", "")))
    assert [u.text for u in view.utterances] == source.split(" | ")


def test_abbreviation_does_not_join_two_turns():
    view = compute_view(make_words("A: I asked Jan.", "B: And?", "A: 5 are left.", gap=0.2))
    assert [u.text for u in view.utterances] == ["I asked Jan.", "And?", "5 are left."]


@pytest.mark.parametrize("word_seconds", [2, 5, 9, 14])
def test_slow_estimated_words_are_one_utterance(word_seconds):
    text = "The roof needs a new gutter."
    words = [
        ("A", Word(word, n * word_seconds, (n + 1) * word_seconds, estimated=True))
        for n, word in enumerate(text.split())
    ]
    assert [u.text for u in compute_view(words).utterances] == [text]
