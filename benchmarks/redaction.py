"""Card masking on text: recall on generated calls, and false masks on real conversations."""

import gzip
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from livegist.processors.events import End, Word, Words
from livegist.processors.redaction.digits import parse_lexeme
from livegist.processors.redaction.masks import is_masked
from livegist.processors.redaction.records import redact_records
from livegist.processors.redaction.settings import ALL_KINDS
from tests.support.spoken_cards import Call, generate_card_call, generate_cardless_call

from .measurement import Measurement

type SpeakerWords = Sequence[tuple[str, Word]]

# Tests use lower seeds.
FIRST_SEED = 1_000_000


def find_masked_words(words: SpeakerWords, kinds: Sequence[str] = ("cards",)) -> list[bool]:
    records = [Words(meeting="m", speaker=s, words=(w,), seq=n) for n, (s, w) in enumerate(words)]
    masked = redact_records([*records, End(meeting="m")], kinds)
    return [is_masked(record.words[0].word) for record in masked if isinstance(record, Words)]


def count_outcomes(calls: Iterable[Call]) -> Counter[str]:
    """Count, for each label, its words and masked words, and the calls with all or any masked."""
    counts: Counter[str] = Counter()
    for call in calls:
        counts["calls"] += 1
        pairs = list(zip(call.labels, find_masked_words(call.words), strict=True))
        for label in ("card", "code", "number"):
            flags = [flag for word_label, flag in pairs if word_label == label]
            counts.update({f"{label} words": len(flags), f"{label} masked": sum(flags)})
            counts.update({f"{label} all": all(flags), f"{label} any": any(flags)})
    return counts


def read_conversations(data_directory: Path, corpus: str) -> Iterator[SpeakerWords]:
    """Yield each conversation's words as written. Untimed words take 0.3 s each."""
    for path in sorted((data_directory / "corpora" / corpus).glob("*/*.json.gz")):
        words: list[tuple[str, Word]] = []
        for utterance in json.loads(gzip.decompress(path.read_bytes()))["utterances"]:
            for text, (_, start, end, _) in zip(
                utterance["text"].split(), utterance["words"], strict=True
            ):
                if start is None:
                    start, end = 0.3 * len(words), 0.3 * (len(words) + 1)
                words.append((utterance["speaker"], Word(text, start, max(start, end))))
        yield sorted(words, key=lambda pair: pair[1].start)


def run_benchmark(data_directory: Path, quick: bool) -> Iterator[Measurement]:
    seeds = range(FIRST_SEED, FIRST_SEED + (50 if quick else 1000))
    for has_cue in (True, False):
        for has_error in (False, True):
            counts = count_outcomes(
                generate_card_call(seed, has_cue=has_cue, has_error=has_error) for seed in seeds
            )
            name = f"{'Cued' if has_cue else 'Uncued'}, {'misheard' if has_error else 'exact'}"
            yield Measurement(
                f"{name}: card words masked",
                100 * counts["card masked"] / counts["card words"],
                "%",
            )
            for key, text in (
                ("card all", "whole card"),
                ("code all", "code"),
                ("number any", "other number"),
            ):
                yield Measurement(
                    f"{name}: calls with the {text} masked", 100 * counts[key] / len(seeds), "%"
                )
    counts = count_outcomes(map(generate_cardless_call, seeds))
    yield Measurement(
        "No card: calls with a number masked", 100 * counts["number any"] / len(seeds), "%"
    )
    corpora = sorted(path.name for path in (data_directory / "corpora").iterdir() if path.is_dir())
    for corpus in ["bank"] if quick else corpora:
        conversations = list(read_conversations(data_directory, corpus))
        texts = [word.word for words in conversations for _, word in words]
        number_count = sum(bool(parse_lexeme(text).parts) for text in texts)
        name = f"{corpus}: {len(texts):,} words, {number_count:,} numbers"
        yield Measurement(
            name, sum(sum(find_masked_words(words)) for words in conversations), "masked"
        )
        if corpus in ("bank", "primock"):
            count = sum(sum(find_masked_words(words, ALL_KINDS)) for words in conversations)
            yield Measurement(f"{name}, with --redact all", count, "masked")
