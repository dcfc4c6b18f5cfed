"""What is masked and what survives. In each script, brackets enclose the expected masks."""

import re

import pytest

from livegist.processors.errors import LivegistError
from livegist.processors.events import Word, Words
from livegist.processors.redaction.captions import CaptionRedactor
from livegist.processors.redaction.digits import SpokenNumber, parse_lexeme
from livegist.processors.redaction.masks import is_masked
from livegist.processors.redaction.raw_text import mask_raw_text
from livegist.processors.redaction.records import RecordRedactor, redact_records
from livegist.processors.redaction.settings import ALL_KINDS, DEFAULT_KINDS, RedactionSettings
from tests.support.spoken_cards import Call


def make_call(script):
    """Turns are separated by "|", and alternate between two speakers."""
    call = Call()
    for index, turn in enumerate(script.split("|")):
        for part_index, part in enumerate(re.split(r"[\[\]]", turn)):
            label = "card" if part_index % 2 else None
            call.add_turn("AB"[index % 2], part, label, pause=0.0 if part_index else 0.6)
    return call


def make_word_records(call):
    return [Words(meeting="m", speaker=speaker, words=(word,)) for speaker, word in call.words]


def assert_masks_match(script, kinds):
    call = make_call(script)
    records = list(redact_records(make_word_records(call), kinds))
    actual = ["#" if is_masked(r.words[0].word) else r.words[0].word for r in records]
    pairs = zip(call.words, call.labels, strict=True)
    assert actual == ["#" if label else word.word for (_, word), label in pairs]
    assert list(redact_records(records, kinds)) == records
    # A pass with no lookahead, as in the server, leaves the rest to the next pass.
    redactor = RecordRedactor(kinds)
    partly_masked = [redactor.flush([record])[0] for record in make_word_records(call)]
    assert list(redact_records(partly_masked, kinds)) == records


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("forty one eleven", "4111"),
        ("forty-one, double oh", "4100"),
        ("twenty oh five", "2005"),
        ("triple seven 12", "77712"),
        ("four thousand one hundred eleven", "4111"),
        ("fifty five hundred zero", "55000"),
        ("\uff14\uff11-\u0661\u0661", "4111"),
        ("$40 112.50 12/27 2027-01-08 10:30 3rd", ""),
    ],
)
def test_number_words_become_digits(text, expected):
    number = SpokenNumber()
    for word in text.split():
        for part in parse_lexeme(word).parts:
            number.append_part(part)
    assert number.digits == expected


@pytest.mark.parametrize(
    "script",
    [
        "It is [4111 1111 1111 1111.] Thanks.",
        "It is [4111-1111-1111-1112] thanks",
        "[卡号是4111111111111111]",
        "use [forty one eleven eleven eleven] uh [eleven eleven eleven eleven] please",
        "[3782 822463] and then [10005]",
        "[five five double five] | mhm | [triple five five] | yes | [5555 4444]",
        "[4012] | [4012] | [8888] | [8888] | [8888 1881] | so that is [4012 8888] right",
        "Your card number? | [one two three for five six] sorry [seven ate nine oh]",
        "The card number for this refund? | [4012 8888 888 1881]",
        "What is the security code? | [oh four two.] | [042,] thanks",
        "I have a Visa. | The three digits on the back? | It's [737]",
        "Card number? | [4111 1111 1111 1111] expiry twelve twenty seven CVV [123]",
        "[4111 1111 1111 1111] | And the expiry? | 12 27 | So, [4111] | yes | [1111 1111 1111]",
        "[4111 1111 1111 1111] | That is $49.99, or $449.99, on March 15 2027.",
        "[4111 1111 1111 1111.] That's $49.99.",
        "Card number? | [$22.21.] | [2221] | [$76.72. $73.45. $77.40.] | The CVV? | [$5.18.]",
        "It is [$37.35, $50.31.90, $58.06.4.]",
        "They are $37.35, $50.31, $58.06 and $41.20.",
        "[4111 1111 1111 1111] | Your order number is 5512 8890 12. | 5512 8890 12, thanks",
        "My order number is [4111 1111 1111 1111]",
        "My order number is 4111 1111 1111 1112",
        "Your card number? | I have been with you since 2019, hold on",
        "My library card number is 4417 2290",
        "My card ends in 4242 and you can call me on 415 555 0132",
        "We merged 4844 and 4788, and 2000 people came in 2024.",
        "one two three four five six seven eight nine ten",
        "It has three digits on the back, 451.",
    ],
)
def test_cards_are_masked_by_default(script):
    assert_masks_match(script, DEFAULT_KINDS)


@pytest.mark.parametrize(
    ("kind", "script"),
    [
        ("phones", "Try [(415) 867-5309] today"),
        ("phones", "Try [+44 20 7946 0958] today"),
        ("phones", "Your phone number? | [five five five oh one double nine] thanks"),
        ("phones", "My order number is 415 867 5309"),
        ("emails", "Write to [ana.silva@example.org.] Thanks"),
        ("emails", "it is [ana dot silva at example dot co dot uk] thanks"),
        ("emails", "it is [j s m i t h forty two at gmail.com] thanks"),
        ("emails", "we meet at noon on the dot"),
        ("addresses", "I live at [221b Baker Street,] London, [NW1 6XE]"),
        ("addresses", "it's [twelve oh five north elm avenue apartment four] thanks"),
        ("addresses", "there is one other way, two minutes drive from here"),
        ("ids", "It is [536-90-4399] thanks"),
        ("ids", "Your social security number? | [five three six nine oh four three nine nine]"),
        ("ids", "It is [AB123456C] thanks"),
    ],
)
def test_personal_data_is_masked_only_on_request(kind, script):
    assert_masks_match(script, ("cards", kind))
    other_kinds = [other for other in ALL_KINDS if other != kind]
    assert_masks_match(re.sub(r"[\[\]]", "", script), other_kinds)


@pytest.mark.parametrize(
    ("values", "expected"),
    [((), ("cards",)), (("ids",), ("cards", "ids")), (("all",), ALL_KINDS), (("none",), ())],
)
def test_setting_adds_to_cards_or_disables_masking(values, expected):
    assert RedactionSettings(redact=values).redacted_kinds == expected


def test_setting_rejects_none_with_another_value():
    with pytest.raises(LivegistError, match="'none'"):
        RedactionSettings(redact=("none", "ids"))


def test_unit_after_a_number_shows_that_it_is_not_a_read_back():
    call = make_call("4111 1111 1111 1111 | That is 450 dollars")
    records = list(redact_records(make_word_records(call), DEFAULT_KINDS))
    assert [record.words[0].word for record in records[3:]] == [
        "••••",
        "That",
        "is",
        "450",
        "dollars",
    ]


def test_flush_masks_an_announced_group_and_a_retry_equals_its_original():
    redactor = RecordRedactor(DEFAULT_KINDS)
    records = make_word_records(make_call("Use 415 555 0132 | Your card number? | 4111"))
    originals = [redactor.flush([record])[0] for record in records]
    assert originals[:-1] == records[:-1]
    assert originals[-1].words[0].word == "••••"
    assert redactor.flush(records[1:4] + records[-1:]) == originals[1:4] + originals[-1:]


def test_captions_hide_a_possible_card_until_it_is_ruled_out():
    redactor = CaptionRedactor(DEFAULT_KINDS)
    words = [Word(text, n, n + 0.5) for n, text in enumerate(["It's", "4111", "people"])]
    assert redactor.mask_interim("A", "it's four one one one", 0) == "it's •••• •••• •••• ••••"
    assert redactor.mask_interim("A", "we need two", 0) == "we need two"
    redactor.add_words("A", words[:2])
    assert redactor.format_words(words[:2]) == "It's ••••"
    assert redactor.mask_interim("A", "one one", 2) == "•••• ••••"
    redactor.add_words("A", words[2:])
    assert redactor.format_words(words) == "It's 4111 people"


def test_raw_text_keeps_times_but_no_other_number():
    text = '{"word":"4111","start":1.5},{"word":4111111111111111,"end": 2} forty-one'
    expected = '{"word":"••••","start":1.5},{"word":"••••","end": 2} ••••-••••'
    assert mask_raw_text(text, DEFAULT_KINDS) == expected
    assert mask_raw_text(text, ALL_KINDS) == "•••"
    assert mask_raw_text(text, ()) == text
