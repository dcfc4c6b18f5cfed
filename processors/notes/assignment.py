"""An action item's owner and due date."""

from collections import Counter
from collections.abc import Sequence

from ..discourse.window import DiscourseScores
from ..summary.candidates import Candidate, CandidatePool
from ..text.tokens import parse_token
from ..text.wordlists import STOP_LONG
from ..text_models import MinutesLabel, MinutesWordLabel, TextModels

# Below this probability, the speaker of an action item gave the task to someone else.
SELF_THRESHOLD = 0.3
# Between two people, an instruction is much more often for the listener.
TWO_PARTY_SELF_THRESHOLD = 0.57
NAME_LOGIT = -0.8
DUE_LOGIT = 0.0
# The words next to a due date's best word belong to it from this logit.
_DUE_EXTENSION_LOGIT = -1.0
# The person who was asked speaks within this many utterances of the request.
_REPLY_UTTERANCES = 8
_FUNCTION_WORDS = STOP_LONG - {"today", "now", "then", "them", "it"}


def find_owner(
    passage: Sequence[Candidate], scores: DiscourseScores, pool: CandidatePool, models: TextModels
) -> str | None:
    """Return who took the task on or was asked: a speaker, a name as said, or None."""
    weights: Counter[str] = Counter()
    votes: Counter[str] = Counter()
    for line in passage:
        weight = scores.get_probability(line.id, MinutesLabel.ACTION)
        weights.update({line.speaker: weight})
        votes.update({line.speaker: weight * scores.get_probability(line.id, MinutesLabel.OWNER)})
    speaker = max(weights, key=lambda name: votes[name] / (weights[name] + 0.1))
    speakers = scores.speakers
    threshold = TWO_PARTY_SELF_THRESHOLD if scores.is_two_party else SELF_THRESHOLD
    if votes[speaker] >= threshold * weights[speaker]:
        return speaker
    if name := _find_words(passage, MinutesWordLabel.OWNER, NAME_LOGIT, NAME_LOGIT, models):
        return _resolve_name(name, speakers)
    requester = max(weights, key=weights.__getitem__)
    ids = range(max(scores.first_id, passage[0].id - 2), passage[-1].id + _REPLY_UTTERANCES)
    others = [id_ for id_ in ids if id_ in pool and pool[id_].speaker != requester]
    if others:
        best_id = max(others, key=lambda id_: scores.get_probability(id_, MinutesLabel.OWNER))
        return pool[best_id].speaker
    listeners = speakers - {requester}
    if len(listeners) == 1:
        return listeners.pop()
    return speaker if votes[speaker] >= SELF_THRESHOLD * weights[speaker] else None


def find_due(passage: Sequence[Candidate], models: TextModels) -> str | None:
    """Return the words that state the deadline, if any."""
    return _find_words(passage, MinutesWordLabel.DUE, DUE_LOGIT, _DUE_EXTENSION_LOGIT, models)


def _find_words(
    passage: Sequence[Candidate],
    label: MinutesWordLabel,
    peak_logit: float,
    extension_logit: float,
    models: TextModels,
) -> str | None:
    """Return the run of words around the highest logit of `label`, if that reaches `peak_logit`."""
    logits, text = max(
        ((models.embed_text(line.text).word_logits[:, label], line.text) for line in passage),
        key=lambda pair: float(pair[0].max()),
    )
    tokens = [parse_token(word) for word in text.split()]
    start = end = int(logits.argmax())
    if logits[start] < peak_logit:
        return None
    while start and logits[start - 1] >= extension_logit and not tokens[start - 1].trailing:
        start -= 1
    while end + 1 < len(tokens) and logits[end + 1] >= extension_logit and not tokens[end].trailing:
        end += 1
    if all(token.normalized in _FUNCTION_WORDS for token in tokens[start : end + 1]):
        return None
    # A run such as "as soon as" is completed up to the next content word.
    while (
        tokens[end].normalized in _FUNCTION_WORDS
        and not tokens[end].trailing
        and end + 1 < len(tokens)
    ):
        end += 1
    return " ".join(token.body for token in tokens[start : end + 1]).removesuffix("'s")


def _resolve_name(name: str, speakers: set[str]) -> str:
    """Return the one speaker whose label contains `name`, or else `name`."""
    words = set(name.casefold().split())
    matches = [s for s in speakers if words <= {parse_token(w).normalized for w in s.split()}]
    return matches[0] if len(matches) == 1 else name
