from livegist.processors.topics.headings import MAX_PHRASES, MAX_STEMS, HeadingTable
from tests.support.conversations import compute_view, make_words


def select_heading(*texts):
    """A word of four letters or more is a content word."""
    table = HeadingTable()
    for text in texts:
        table.add_utterance(text, [0.0 if len(w) > 3 else -1e9 for w in text.split()], 0.5)
    return table, table.select_heading()


def test_heading_is_a_phrase_that_was_said():
    _, heading = select_heading(
        "So, the launch date of the test network.", "It is the test network."
    )
    assert heading == "Launch date of the test network"


def test_heading_spans_no_punctuation_and_is_no_lone_verb():
    assert select_heading("We replace it, the boiler, yes.")[1] == "Boiler"


def test_tables_are_bounded_and_keep_the_recurring_phrase():
    texts = [f"the item{n} of the list{n}, the heat pump" for n in range(600)]
    table, heading = select_heading(*texts)
    assert len(table.stems) <= MAX_STEMS
    assert len(table.phrases) <= MAX_PHRASES
    assert heading == "Heat pump"


def test_title_omits_the_speakers_names():
    turns = ["Zora: It is the roof of Zora, the roof of Zora again.", "Bo: Ah, the roof of Zora."]
    assert compute_view(make_words(*turns), language="english").segments[0].title == "Roof"
