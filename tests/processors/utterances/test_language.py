"""Other languages and scripts, and a change of language within a meeting."""

import pytest

from livegist import Report
from tests.support.conversations import compute_view, load_example_words, make_words
from tests.support.transcripts import parse_words


def compute_texts_after_english(*turns):
    english = load_example_words()[:200]
    start = english[-1][1].end + 10
    view = compute_view(english + make_words(*turns, start=start))
    return [utterance.text for utterance in view.utterances if utterance.start >= start - 1]


def test_no_word_is_removed_directly_after_a_switch():
    german = ["Er ruft uns um neun zurück.", "Um neun?", "Das sind die, die noch fehlen."]
    turns = [f"{speaker}: {text}" for speaker, text in zip("ABA", german, strict=True)]
    texts = compute_texts_after_english(*turns, "B: Um, we can take the the train.")
    assert texts == [*german, "We can take the train."]


def test_names_are_not_another_language():
    texts = compute_texts_after_english("A: Um, thanks, Okonkwo, Zbigniew, Xiuying, Thandiwe.")
    assert texts == ["Thanks, Okonkwo, Zbigniew, Xiuying, Thandiwe."]


def test_names_in_unformatted_english_are_not_another_language():
    (text,) = compute_texts_after_english("A: uh i'm dr ngata okonkwo from zurbaran")
    assert text.startswith("I'm")


def test_notice_agrees_with_the_questions_in_the_minutes():
    turns = "A: Qui ferme le magasin ce soir?", 40, "A: Bon, nous avons terminé pour aujourd'hui."
    minutes = " ".join(Report(compute_view(make_words(*turns))).render().split())
    assert "Open questions" in minutes
    assert "a question mark identifies a question" in minutes


@pytest.mark.parametrize(
    ("text", "keyword"),
    [
        ("では、予算の会議は「月曜日」にZoomで始めます。", "予算"),
        ("我们决定下周发布产品，你觉得怎么样？", "产品"),  # noqa: RUF001
        ("วันนี้เราจะประชุม เรื่องโครงการใหม่.", "ประชุม"),
    ],
)
def test_script_without_spaces_keeps_its_spacing_and_has_words_as_keywords(text, keyword):
    for words in (parse_words(f"Ann: {text}"), parse_words(f"word,start,end\n{text},0,3")):
        view = compute_view(words)
        assert [utterance.text for utterance in view.utterances] == [text]
        assert keyword in view.segments[0].keywords
        assert {"ます", "我们"}.isdisjoint(view.segments[0].keywords)
        assert text in Report(view).render("srt")
