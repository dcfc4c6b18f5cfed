"""A seeded generator of calls in which a card, or a number that must survive, is spoken."""

import random
from dataclasses import dataclass, field

from stdnum import luhn

from livegist.processors.events import Word

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
_NAMES = f"{_ONES} fifteen sixteen seventeen eighteen nineteen".split()
_TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_HOMOPHONES = {"one": "won", "two": "to", "four": "for", "eight": "ate"}
STYLES = ("written", "digits", "doubles", "pairs")
_CARD_PROMPTS = (
    "Can I take your card number please?",
    "What is the long number on the front of the card?",
    "Please read me the sixteen digits on your Visa.",
    "Which card would you like to use today?",
)
_NEUTRAL_PROMPTS = ("Go ahead when you are ready.", "How would you like to settle that?")
_CODE_PROMPTS = ("And the security code?", "What are the three digits on the back?", "And the CVV?")
_OTHER_NUMBERS = (
    ("What is your order number?", "It is {}", (6, 8, 10, 12)),
    ("Let me look that up.", "My tracking number is {}", (12, 18)),
    ("What is the best phone number for you?", "Use {}", (10, 11)),
    ("How much was the charge?", "It was {} dollars", (2, 3, 4)),
    ("I have put that through for you.", "So the total is {}", (3, 4)),
    ("And when does it expire?", "It expires {}", (4,)),
    ("What is your date of birth?", "{}", (6, 8)),
)


@dataclass
class Call:
    """`labels` has, for each word, "card", "code", "number" (which must survive) or None."""

    words: list[tuple[str, Word]] = field(default_factory=list)
    labels: list[str | None] = field(default_factory=list)
    turns: list[tuple[str, str, str | None]] = field(default_factory=list)
    time: float = 0.0

    def add_turn(self, speaker, text, label=None, pause=0.6):
        self.turns.append((speaker, text, label))
        self.time += pause
        for token in text.split():
            duration = 0.3 * max(1, sum(map(str.isdigit, token)))
            self.words.append(
                (speaker, Word(token, round(self.time, 2), round(self.time + duration, 2)))
            )
            self.labels.append(label)
            self.time += duration


def generate_card_groups(rng):
    prefix = rng.choice(["4", "4", "51", "55", "2221", "34", "37", "6011"])
    sizes = (4, 6, 5) if prefix[0] == "3" else (4, 4, 4, 4)
    # Repeats are frequent, so that "double" is.
    digits = prefix
    while len(digits) < sum(sizes) - 1:
        digits += digits[-1] if rng.random() < 0.2 else rng.choice("0123456789")
    digits += luhn.calc_check_digit(digits)
    return [digits[sum(sizes[:index]) :][:size] for index, size in enumerate(sizes)]


def spell_digits(digits, style, rng):
    if style == "written":
        return digits
    words, zero = [], rng.choice(["oh", "zero"])
    while digits:
        size, name = 1, zero if digits[0] == "0" else _NAMES[int(digits[0])]
        if style == "doubles" and digits[:2] == digits[0] * 2:
            size = 3 if digits[:3] == digits[0] * 3 else 2
            name = f"{'triple' if size == 3 else 'double'} {name}"
        elif style == "pairs" and len(digits) > 1 and "0" not in (digits[0], digits[1:-1]):
            # 801 is not "eighty one".
            size, (tens, ones) = 2, map(int, digits[:2])
            name = (
                _NAMES[10 + ones] if tens == 1 else f"{_TENS[tens]} {_NAMES[ones] if ones else ''}"
            )
        words.append(name.strip())
        digits = digits[size:]
    return " ".join(words)


def _add_recognition_error(groups, rng):
    """Replace, drop or insert one digit."""
    index = rng.randrange(len(groups))
    offset = rng.randrange(len(groups[index]))
    head, digit, tail = groups[index][:offset], groups[index][offset], groups[index][offset + 1 :]
    replacement = rng.choice([str((int(digit) + rng.randint(1, 9)) % 10), "", digit * 2])
    return [*groups[:index], head + replacement + tail, *groups[index + 1 :]]


def generate_card_call(seed, *, has_cue=True, has_error=False, styles=STYLES):
    """A card, its expiry, its security code, and then a number that must survive."""
    rng, call = random.Random(seed), Call()
    style, groups = rng.choice(styles), generate_card_groups(rng)
    groups = _add_recognition_error(groups, rng) if has_error else groups
    texts = [spell_digits(group, style, rng) for group in groups]
    if has_error:
        index = rng.randrange(1, len(texts) - 1)
        texts[index] = " ".join(
            _HOMOPHONES.get(w, w) if rng.random() < 0.3 else w for w in texts[index].split()
        )
    call.add_turn("Agent", rng.choice(_CARD_PROMPTS if has_cue else _NEUTRAL_PROMPTS))
    call.add_turn("Caller", rng.choice(["Sure, it is", "Yes, hang on. Here it is,", "Okay"]))
    delivery = rng.choice(["continuous", "pauses", "acknowledged", "echoed"])
    for index, text in enumerate(texts):
        if index and delivery == "pauses" and rng.random() < 0.3:
            call.add_turn("Caller", rng.choice(["um", "and then"]))
        call.add_turn(
            "Caller", text, "card", 0.1 if delivery == "continuous" else rng.uniform(0.5, 3)
        )
        if delivery == "acknowledged":
            call.add_turn("Agent", rng.choice(["Yes.", "Okay.", "Go on."]))
        elif delivery == "echoed":
            call.add_turn("Agent", text, "card")
    if rng.random() < 0.5:
        call.add_turn("Agent", "Let me read that back to you,")
        for text in texts:
            call.add_turn("Agent", text, "card", 0.3)
        call.add_turn("Caller", "That is correct.")
    call.add_turn("Agent", "And the expiry date?")
    call.add_turn(
        "Caller",
        spell_digits(f"{rng.randint(1, 12):02}{rng.randint(27, 33)}", style, rng),
        "number",
    )
    call.add_turn("Agent", rng.choice(_CODE_PROMPTS))
    call.add_turn("Caller", spell_digits(f"{rng.randrange(1000):03}", style, rng), "code")
    _add_other_number(call, style, rng)
    return call


def generate_cardless_call(seed, styles=STYLES):
    """A call that mentions a card, and has three numbers that must survive."""
    rng, call = random.Random(seed), Call()
    call.add_turn("Caller", "I am calling about something that I bought with my card last week.")
    for _ in range(3):
        _add_other_number(call, rng.choice(styles), rng)
    return call


def _add_other_number(call, style, rng):
    prompt, template, lengths = rng.choice(_OTHER_NUMBERS)
    digits = "".join(rng.choices("0123456789", k=rng.choice(lengths)))
    before, after = template.split("{}")
    call.add_turn("Agent", prompt)
    call.add_turn("Caller", before)
    for offset in range(0, len(digits), 4):
        call.add_turn(
            "Caller", spell_digits(digits[offset : offset + 4], style, rng), "number", 0.2
        )
    call.add_turn("Caller", f"{after} I think.", pause=0.0)
