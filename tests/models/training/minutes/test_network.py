import numpy as np
import pytest

from livegist.models.inference.minutes import MinutesModel, TextTokenizer
from livegist.models.inference.sessions import SHIPPED_DIRECTORY
from livegist.processors.text_models import MinutesLabel, MinutesWordLabel

torch = pytest.importorskip("torch", reason="training requires the 'train' extra")

from livegist.models.training.minutes import trainer  # noqa: E402
from livegist.models.training.minutes.dialogues import read_dialogues  # noqa: E402
from livegist.models.training.minutes.examples import build_conversations  # noqa: E402
from livegist.models.training.minutes.export import export_minutes_network  # noqa: E402
from livegist.models.training.minutes.network import Batch, MinutesNetwork  # noqa: E402

DIALOGUE = """= call | garage
Caller: My brakes are squealing. [T Squealing brakes] [R]
Agent: Can you bring the car in on Monday? [A Caller | on Monday]
Caller: Sure, will do. [A]
Agent: Lovely weather today.
"""


def test_exported_graphs_equal_the_network_on_concatenated_utterances(tmp_path):
    torch.manual_seed(0)
    texts = ["Yes.", "", "Can you get a quote by Monday?", "The zygomorphic flowers arrive late."]
    rows = torch.randn(len(texts), 20).half()
    network = MinutesNetwork(rows.float()).eval()
    torch.nn.init.normal_(network.ngrams.weight, std=0.2)
    export_minutes_network(network, tmp_path)
    encoded = [TextTokenizer().encode_text(text) for text in texts]
    tokens = [torch.from_numpy(token_rows) for token_rows, _ in encoded]
    counts = [len(token_rows) for token_rows in tokens]
    with torch.no_grad():
        expected = network(Batch(torch.cat(tokens), torch.tensor(counts), rows.float(), [4]))
    model = MinutesModel(tmp_path)
    embeddings = [model.embed_text(text) for text in texts]
    scores = model.score_window([e.vector for e in embeddings], [r.numpy().tobytes() for r in rows])
    np.testing.assert_allclose(scores, expected.in_context, atol=0.01)
    for embedding, logits, (_, word_starts) in zip(
        embeddings, expected.by_token.split(counts), encoded, strict=True
    ):
        np.testing.assert_allclose(embedding.word_logits, logits[word_starts], atol=0.01)


@pytest.fixture
def conversation(tmp_path):
    (tmp_path / "garage.txt").write_text(DIALOGUE)
    (meeting,) = read_dialogues(tmp_path / "garage.txt")
    return build_conversations(meeting, SHIPPED_DIRECTORY)[0]


def test_dialogue_tags_become_targets(conversation):
    targets = conversation.targets.T
    assert targets[MinutesLabel.REASON].tolist() == [1, 0, 0, 0]
    assert targets[MinutesLabel.ACTION].tolist() == [0, 1, 1, 0]
    assert targets[MinutesLabel.OWNER].tolist() == [1, 0, 1, 0]
    due_ids = conversation.tokens[conversation.token_targets[:, MinutesWordLabel.DUE] == 1, 0]
    assert due_ids.tolist() == TextTokenizer().encode_text("on monday")[0][1:, 0].tolist()


def test_fine_tuning_starts_from_the_shipped_model(conversation, monkeypatch):
    monkeypatch.setattr(trainer, "fit_minutes_network", lambda *_: None)
    network = trainer.fit_conversations([conversation], from_scratch=False)
    with np.load(SHIPPED_DIRECTORY / "minutes.npz") as shipped:
        assert np.array_equal(network.head.weight.detach().numpy(), shipped["head.weight"])
