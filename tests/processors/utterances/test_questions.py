import pytest

from tests.support.conversations import compute_view, make_words


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("where did you put the keys", "wh"),
        ("did you send the invoice", "yes-no"),
        ("i sent the invoice yesterday", None),
        ("Right?", None),
    ],
)
def test_question_types(source, expected):
    assert (
        compute_view(make_words(f"A: {source}", "B: yes i did")).utterances[0].question == expected
    )


def test_question_prefix_overrides_a_full_stop():
    view = compute_view(
        make_words("A: Okay, how would you rate the pain right now.", "B: About a seven.")
    )
    assert view.utterances[0].question == "wh"
    assert [link.answer for link in view.links] == [(1,)]
