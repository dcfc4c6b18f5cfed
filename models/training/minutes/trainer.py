"""Trains the minutes model into a model directory that already has the word model."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from ...corpus import LabelledMeeting
from ...inference.minutes import read_parameters
from ...inference.sessions import SHIPPED_DIRECTORY
from .examples import Conversation, build_conversations
from .export import export_minutes_network
from .loop import fit_minutes_network
from .network import MinutesNetwork
from .verifier import fit_verifier, load_pretrained_verifier, sample_examples
from .verifier_export import export_verifier

# An epoch reads a meeting's punctuated copy and its bare copy.
EPOCHS = 1.5
LEARNING_RATE = 2e-3
# Fine-tuning is brief and slow, so that a few meetings do not overwrite what was learned.
FINE_TUNING_EPOCHS = 2.0
FINE_TUNING_RATE = 3e-4
VERIFIER_EXAMPLES = 14_000


def train_minutes_model(
    meetings: Sequence[LabelledMeeting], directory: Path, executor: Executor, from_scratch: bool
) -> None:
    """Fine-tune the shipped minutes network, or train it and the verifier `from_scratch`."""
    meetings = [m for m in meetings if m.minutes or m.extracts or m.topics]
    copies = executor.map(partial(build_conversations, model_directory=directory), meetings)
    conversations = list(chain.from_iterable(copies))
    network = fit_conversations(conversations, from_scratch)
    export_minutes_network(network, directory)
    if from_scratch:
        verifier = load_pretrained_verifier()
        fit_verifier(verifier, list(sample_examples(conversations, network, VERIFIER_EXAMPLES)))
        export_verifier(verifier, directory)


def fit_conversations(conversations: Sequence[Conversation], from_scratch: bool) -> MinutesNetwork:
    torch.manual_seed(0)
    sample = np.concatenate([conversation.rows[::3] for conversation in conversations])
    network = MinutesNetwork(torch.from_numpy(sample).float())
    if from_scratch:
        fit_minutes_network(network, conversations, EPOCHS, LEARNING_RATE)
    else:
        parameters = read_parameters(SHIPPED_DIRECTORY)
        network.load_state_dict({name: torch.from_numpy(v) for name, v in parameters.items()})
        fit_minutes_network(network, conversations, FINE_TUNING_EPOCHS, FINE_TUNING_RATE)
    return network
