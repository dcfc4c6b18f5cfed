"""Runs the pipeline with chosen minutes probabilities, to test the logic apart from the weights."""

import numpy as np

from livegist.models.inference.loader import load_models
from livegist.models.inference.proxy import ModelsProxy
from livegist.processors.notes.verification import VERIFIED_LABELS
from livegist.processors.pipeline import Pipeline
from livegist.processors.settings import Settings
from livegist.processors.text_models import MinutesLabel, MinutesWordLabel, TextEmbedding
from tests.support.conversations import make_records, make_words


class ScriptedModels(ModelsProxy):
    """`script` maps a substring of an utterance to its probabilities, by label name."""

    def __init__(self, script, word_labels):
        super().__init__(load_models())
        self._script, self._word_labels = script, word_labels

    def embed_text(self, text):
        logits = np.full((len(text.split()), len(MinutesWordLabel)), -5, np.float32)
        for row, word in zip(logits, text.split(), strict=True):
            if name := self._word_labels.get(word.strip(".,?")):
                row[MinutesWordLabel[name]] = 3
        return TextEmbedding(text.encode(), logits, 0.5)

    def verify_note(self, lines, index):
        return self.score_minutes([lines[index][1].encode()], [b""])[0, list(VERIFIED_LABELS)]

    def score_minutes(self, embeddings, rows):
        probabilities = np.full((len(rows), len(MinutesLabel)), 0.01, np.float32)
        for row, text in zip(probabilities, embeddings, strict=True):
            for substring, values in self._script.items():
                if substring in text.decode():
                    row[[MinutesLabel[name] for name in values]] = list(values.values())
        return np.log(probabilities / (1 - probabilities))


def run_script(turns, script, **word_labels):
    """Return the events. The pipeline is restored from a snapshot after every record."""
    models, snapshot, events = ScriptedModels(script, word_labels), None, []
    for record in make_records(make_words(*turns)):
        pipeline = Pipeline("m", Settings(language="english"), models, snapshot)
        events += pipeline.push(record)
        snapshot = pipeline.create_snapshot()
    return events
