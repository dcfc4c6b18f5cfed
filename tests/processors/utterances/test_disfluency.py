import numpy as np
import pytest

from livegist.processors.text.tokens import parse_token
from livegist.processors.text_models import WordLabel
from livegist.processors.utterances.disfluency import tag_words
from tests.support.conversations import compute_text, compute_view, make_words


def make_fluent_scores(words):
    scores = np.zeros((len(words), len(WordLabel)), np.float32)
    scores[:, WordLabel.FLUENT] = 5
    return scores


def normalize_words(text):
    return " ".join(parse_token(word).normalized for word in text.split())


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("um i think the the budget is uh too small", "i think the budget is too small"),
        ("we should we should order more paper", "we should order more paper"),
        ("we need to um we need to call them", "we need to call them"),
        ("it is on the it is on the top shelf", "it is on the top shelf"),
        ("i don't i don't want a red one", "i don't want a red one"),
        ("the scr- screen is you know too dark", "the screen is too dark"),
        ("and so the printer is broken", "the printer is broken"),
    ],
)
def test_disfluencies_are_removed(source, expected):
    assert normalize_words(compute_text(source)) == expected


@pytest.mark.parametrize(
    "source",
    [
        "no no that is wrong",
        "it is very very slow",
        "i like it",
        "yeah",
        "call five five five one two one two",
        "the code is 4 4 7",
        "do you know the answer",
        "it is spelled b e l l",
    ],
)
def test_meaningful_words_are_retained(source):
    assert normalize_words(compute_text(source)) == source


@pytest.mark.parametrize(
    ("source", "indices", "tag"),
    [
        ("we will not ship it", [2], WordLabel.REPARANDUM),
        ("we can't we can ship it", [0, 1], WordLabel.FALSE_START),
        ("forty two forty two", [0, 1], WordLabel.REPARANDUM),
        ("i like it", [1], WordLabel.MARKER),
        ("yeah", [0], WordLabel.FILLER),
        ("okay", [0], WordLabel.MARKER),
        ("page seven page eight", [1], WordLabel.REPARANDUM),
    ],
)
def test_guards_override_incorrect_model_tags(source, indices, tag):
    scores = make_fluent_scores(source.split())
    scores[indices, tag] = 9
    assert set(tag_words([parse_token(word) for word in source.split()], scores)) == {"fluent"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [("the b- green one", ["b-"]), ("on- and offline", []), ("no- keep the budget- please", [])],
)
def test_word_fragments_are_tagged_by_rule(source, expected):
    scores = make_fluent_scores(source.split())
    tags = tag_words([parse_token(word) for word in source.split()], scores)
    assert [
        word for word, tag in zip(source.split(), tags, strict=True) if tag != "fluent"
    ] == expected


def test_repetition_across_a_false_start_is_tagged():
    words = "i've been taking i've been chewing ginger".split()  # noqa: SIM905
    scores = make_fluent_scores(words)
    scores[1:3, WordLabel.FALSE_START] = 9
    tags = tag_words([parse_token(word) for word in words], scores)
    assert [word for word, tag in zip(words, tags, strict=True) if tag == "fluent"] == words[3:]


@pytest.mark.parametrize(
    "source",
    [
        "wir treffen uns um acht und er bringt die die unterlagen mit",
        "um dos clientes pediu um desconto e nós nós aceitamos",
        "내일 아침에 회의가 회의가 있습니다",
    ],
)
def test_no_word_is_removed_in_other_languages(source):
    view = compute_view(make_words(f"A: {source}"))
    assert not view.status.english
    assert normalize_words(" ".join(u.text for u in view.utterances)) == source


@pytest.mark.parametrize(
    "source",
    [
        "The code is A A 4 4 K.",
        "The batteries are A A.",
        "My postcode ends 3 A A and that is all.",
        "it is i i nine two x",
        "my name is spelled a a r o n",
        "the extension is four oh oh two",
    ],
)
def test_repeated_characters_of_a_code_are_retained(source):
    assert normalize_words(compute_text(source)) == normalize_words(source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("we need a a new printer", "we need a new printer"),
        ("it is a a two hour drive", "it is a two hour drive"),
        ("in room two three i i think", "in room two three i think"),
    ],
)
def test_repeated_article_or_pronoun_is_removed(source, expected):
    assert normalize_words(compute_text(source)) == expected
