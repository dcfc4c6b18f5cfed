from statistics import median

from livegist.models.corpus import to_records
from livegist.models.evaluation.conditions import count_word_errors, get_input_words
from livegist.models.evaluation.oracles import BoundaryOracle, LinkOracle
from livegist.models.evaluation.simulation import LiveSimulation
from livegist.models.inference.loader import load_models
from livegist.models.inference.proxy import CachingProxy
from livegist.processors.events import Segment
from livegist.processors.settings import Settings
from livegist.processors.view import MeetingView
from livegist.streams.embedded import run_pipeline
from tests.models.example_corpus import build_reference


def test_simulation_matches_a_batch_run_and_records_withdrawals_and_delays(reference):
    events = list(run_pipeline(to_records("m", reference.transcript), Settings()))
    run = LiveSimulation(reference.transcript, Settings(), CachingProxy(load_models()))
    assert run.view.report() == MeetingView(events).report()
    published_ids = {line.utterance for e in events if isinstance(e, Segment) for line in e.extract}
    assert run.withdrawn_count >= len(published_ids) - len(run.extract_ids) > 0
    assert len(run.extract_delays) == sum(bool(u.text) for u in run.utterances)
    assert 3 < median(run.extract_delays) < 30
    assert run.cut_delays and all(0 < delay < 120 for delay in run.cut_delays)


def test_oracles_reproduce_the_reference_utterances_and_links(reference):
    words = reference.transcript
    models = LinkOracle(BoundaryOracle(load_models(), words), words, reference)
    run = LiveSimulation(words, Settings(min_ans=0), models)
    texts = {u.id: " ".join(word.word for word in u.words) for u in run.utterances}
    assert sorted(texts.values()) == sorted(reference.texts)
    assert {texts[link.question]: [texts[i] for i in link.answer] for link in run.view.links} == {
        reference.texts[question_id]: [reference.texts[i] for i in answer_ids]
        for question_id, answer_ids in reference.answers_by_question.items()
    }


def test_asr_words_get_the_timestamps_of_their_aligned_transcript_words():
    transcript = [["we", 0, 1], ["like", 1, 2], ["the", 4, 5], ["lcd", 5, 8]]
    utterance = {"id": 0, "speaker": "A", "words": transcript, "asr": "like the l c d"}
    reference = build_reference({"id": "m", "layers": ["asr"], "utterances": [utterance]})
    words = get_input_words(reference, "asr")
    assert [item.word.word for item in words] == ["like", "the", "l", "c", "d"]
    assert (words[0].word.start, words[1].word.start, words[-1].word.end) == (1, 4, 8)
    assert count_word_errors(reference, words) == 4
