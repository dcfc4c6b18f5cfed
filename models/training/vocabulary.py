"""Builds the lexicon from the training meetings."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import batched, pairwise

from ...processors.text.tokens import parse_token
from ...processors.text.wordlists import STOP_LONG
from ..corpus import LabelledMeeting, get_formatted_words
from ..inference.lexicon import Lexicon

MIN_MEETING_COUNT = 3
# The document size for IDF, which is about the length of a topic.
DOCUMENT_UTTERANCES = 60
# A capitalised word below this rank, with no lower-case entry, is a proper noun.
_MAX_PROPER_NOUN_RANK = 25_000


def build_lexicon(meetings: Iterable[LabelledMeeting], ranks: Mapping[str, int]) -> Lexicon:
    """`ranks` gives the frequency rank of cased words in general text, and may be empty."""
    meeting_counts: Counter[str] = Counter()
    document_frequencies: dict[str, Counter[str]] = defaultdict(Counter)
    document_counts: Counter[str] = Counter()
    cased_forms: dict[str, Counter[str]] = defaultdict(Counter)
    for meeting in meetings:
        utterances = [list(map(parse_token, get_formatted_words(u))) for u in meeting.utterances]
        meeting_counts.update({token.normalized for tokens in utterances for token in tokens})
        for document in batched(utterances, DOCUMENT_UTTERANCES, strict=False):
            document_counts[meeting.corpus] += 1
            stems = {token.stem for tokens in document for token in tokens}
            document_frequencies[meeting.corpus].update(stems)
        for tokens in utterances:
            for previous, token in pairwise(tokens):
                if not previous.ends_sentence:
                    cased_forms[token.normalized][token.body] += 1
    min_count = min(MIN_MEETING_COUNT, max(meeting_counts.values()))
    # Language detection uses the vocabulary, so even a small one must contain the stop words.
    words = sorted(STOP_LONG.union(w for w, count in meeting_counts.items() if count >= min_count))
    # Exclude words that the meetings mostly write in lower case, or only sentence-initially.
    casing = {
        word: proper_noun
        for word, proper_noun in _find_proper_nouns(ranks).items()
        if 2 * cased_forms[word][word] < cased_forms[word].total() or word not in meeting_counts
    }
    # A capitalised form from a single corpus ("River", "Bill") counts only if it is an acronym.
    corpus_counts = Counter(stem for stems in document_frequencies.values() for stem in stems)
    for word in words:
        form = _get_dominant_form(cased_forms[word])
        is_general = corpus_counts[parse_token(word).stem] > 1 or word.upper() in cased_forms[word]
        lower_case_rank = ranks.get(word, math.inf)
        if form and form != word and is_general and ranks.get(form, math.inf) <= lower_case_rank:
            casing[word] = form
    idf = {
        stem: _compute_idf(stem, document_frequencies, document_counts)
        for stem in sorted({parse_token(word).stem for word in words})
    }
    return Lexicon(words, idf, dict(sorted(casing.items())))


def _find_proper_nouns(ranks: Mapping[str, int]) -> dict[str, str]:
    frequent = (word for word, rank in ranks.items() if rank < _MAX_PROPER_NOUN_RANK)
    return {w.lower(): w for w in frequent if w.istitle() and len(w) > 2 and w.lower() not in ranks}


def _compute_idf(stem: str, frequencies: dict[str, Counter[str]], counts: Counter[str]) -> float:
    """Average over the corpora, so that a term frequent in only one of them keeps a high IDF."""
    values = [
        math.log((count + 2) / (frequencies[corpus][stem] + 1)) / math.log(count + 2)
        for corpus, count in counts.items()
    ]
    return round(sum(values) / len(values), 2)


def _get_dominant_form(form_counts: Counter[str]) -> str | None:
    for form, count in form_counts.most_common(1):
        if count >= 4 and count >= 0.97 * form_counts.total():
            return form
    return None
