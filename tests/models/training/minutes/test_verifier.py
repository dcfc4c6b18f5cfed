import numpy as np
import pytest

from livegist.models.inference.verifier import MAX_TOKENS, NoteVerifier, encode_candidate

torch = pytest.importorskip("torch", reason="training requires the 'train' extra")

from livegist.models.training.minutes import verifier  # noqa: E402
from livegist.models.training.minutes.verifier_export import export_verifier  # noqa: E402


def test_long_context_is_cut_furthest_from_the_candidate():
    turns = [(False, range(200 + 100 * index, 240 + 100 * index)) for index in range(5)]
    ids, marks = encode_candidate(turns, 2)
    assert len(ids) == MAX_TOKENS
    assert ids[marks == 1].tolist() == [1, *range(400, 440)]
    assert ids[marks == 0].tolist() == [1, *range(332, 340), 1, *range(500, 521)]


def test_exported_verifier_classifies_as_it_was_trained(tmp_path, monkeypatch):
    monkeypatch.setattr(verifier, "_LAYER_COUNT", 1)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = verifier.VerifierNetwork(120)
    # The same tokens are a decision at index 0 and an action item at index 1.
    turns = [(False, [5, 6]), (True, [7])]
    examples = [(torch.from_numpy(encode_candidate(turns, i)), torch.eye(3)[i]) for i in (0, 1)]
    verifier.fit_verifier(network, examples * 160)
    export_verifier(network, tmp_path)
    for index, (rows, targets) in enumerate(examples):
        logits = NoteVerifier(tmp_path).score_candidate(turns, index)
        assert (logits > 0).tolist() == targets.bool().tolist()
        np.testing.assert_allclose(logits, network(rows[:1], rows[1:])[0].detach(), atol=0.2)
