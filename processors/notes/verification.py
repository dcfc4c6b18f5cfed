"""The second stage: a larger model rescores each candidate note with its neighbours."""

from ..summary.candidates import CandidatePool
from ..text_models import MinutesLabel, TextModels, compute_logit, sigmoid

# The verifier's columns.
VERIFIED_LABELS = (MinutesLabel.DECISION, MinutesLabel.ACTION, MinutesLabel.OPEN_QUESTION)
CONTEXT_UTTERANCES = 3


def verify_candidate(
    id_: int, label: MinutesLabel, probability: float, pool: CandidatePool, models: TextModels
) -> float:
    """Return the probability of `label` from the mean of both stages' logits."""
    ids = [i for i in range(id_ - CONTEXT_UTTERANCES, id_ + CONTEXT_UTTERANCES + 1) if i in pool]
    logits = models.verify_note([(pool[i].speaker, pool[i].text) for i in ids], ids.index(id_))
    return sigmoid((compute_logit(probability) + float(logits[VERIFIED_LABELS.index(label)])) / 2)
