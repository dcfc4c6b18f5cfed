"""The per-meeting part of an evaluation, which runs in worker processes."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...processors.settings import Settings
from ...processors.summary.digest import build_digest
from ...processors.text_models import TextModels
from ..baselines.speech_acts import SpeechAct, get_speech_acts
from ..corpus import read_meeting
from ..inference.loader import load_models
from ..inference.proxy import CachingProxy
from ..reference import Reference
from .conditions import Condition, count_word_errors, get_input_words
from .metrics import Metrics, Ratio, RunScorer
from .minutes_metrics import MinutesScorer
from .oracles import BoundaryOracle, LinkOracle
from .selector_data import (
    CandidateSet,
    SelectorData,
    build_candidates,
    build_selector_data,
    has_selector_labels,
    sample_selector_meetings,
)
from .simulation import LiveSimulation

type Study = Literal["pipeline", "minutes", "errors", "linking", "questions", "selector"]


class EvaluationJob(NamedTuple):
    path: Path
    studies: frozenset[Study]
    settings: Settings
    punctuated: bool = False
    is_training: bool = False
    minutes_directories: Sequence[Path] = ()


class RunResult(NamedTuple):
    metrics: Metrics
    delays: dict[str, list[float]]
    rouge_inputs: dict[str, tuple[str, str]]
    """The reference text and the pipeline's summary."""


class MeetingResult(Struct):
    """A field is empty unless its study was requested and the meeting has the required layers."""

    word_count: int
    pipeline: RunResult | None = None
    minutes: dict[str, Metrics] = {}
    errors: dict[str, RunResult] = {}
    linking: dict[str, Metrics] = {}
    speech_acts: list[SpeechAct] = []
    question_predictions: list[bool] = []
    """The pipeline's prediction for each of `speech_acts`."""
    selector_data: SelectorData | None = None


def create_training_jobs(
    paths: Sequence[Path],
    studies: Collection[Study],
    settings: Settings,
    minutes_directories: Sequence[Path],
) -> Iterator[EvaluationJob]:
    """Yield a job for each of `paths` that a baseline in `studies` trains on."""
    selector_paths = (
        sample_selector_meetings(paths, minutes_directories) if "selector" in studies else []
    )
    for path in paths:
        trainable = {"questions", "selector"} if path in selector_paths else {"questions"}
        if job_studies := frozenset(studies) & trainable:
            yield EvaluationJob(
                path,
                job_studies,
                settings,
                is_training=True,
                minutes_directories=minutes_directories,
            )


def evaluate_meeting(job: EvaluationJob) -> MeetingResult:
    meeting = read_meeting(job.path, job.minutes_directories)
    reference, studies, layers = Reference(meeting), job.studies, meeting.layers
    result = MeetingResult(sum(len(utterance.words) for utterance in meeting.utterances))
    if not result.word_count:
        return result
    get_runner = cache(partial(_ConditionRunner, reference, job.settings))
    conditions: list[Condition] = ["transcript"]
    if "asr" in layers and not job.is_training:
        conditions.append("asr")
    if "pipeline" in studies:
        result.pipeline = get_runner("punctuated" if job.punctuated else "transcript").end_to_end
    if "minutes" in studies and meeting.minutes:
        for name in ("punctuated", "transcript"):
            scorer = MinutesScorer(meeting.minutes, get_runner(name).simulation)
            result.minutes[name] = scorer.compute_metrics()
    if "errors" in studies:
        result.errors = {name: get_runner(name).end_to_end for name in (*conditions, "noise")}
    if "linking" in studies and {"questions", "links"} <= layers:
        result.linking = get_runner("transcript").compare_linkers()
    if "questions" in studies and "questions" in layers:
        labelled = [u for u in meeting.utterances if u.id not in reference.unlabelled_ids]
        result.speech_acts = get_speech_acts(meeting)
        if not job.is_training:
            predictions = get_runner("transcript").predict_questions()
            result.question_predictions = [predictions[utterance.id] for utterance in labelled]
    if "selector" in studies and has_selector_labels(meeting):
        candidates = {str(name): get_runner(name).build_candidates() for name in conditions}
        result.selector_data = build_selector_data(reference, candidates)
    return result


class _ConditionRunner:
    """Runs the pipeline on one input condition of a meeting, and caches each run."""

    def __init__(self, reference: Reference, settings: Settings, condition: Condition) -> None:
        self._reference, self._settings, self._condition = reference, settings, condition
        self._words = get_input_words(reference, condition)
        self._models = CachingProxy(load_models(settings.models))
        self._scorers: dict[tuple[str, str], RunScorer] = {}

    @cached_property
    def simulation(self) -> LiveSimulation:
        return LiveSimulation(self._words, self._settings, self._models)

    @cached_property
    def end_to_end(self) -> RunResult:
        reference, words, run = self._reference, self._words, self.simulation
        metrics = RunScorer(reference, run).compute_metrics()
        if self._condition in ("asr", "noise"):
            error_count = count_word_errors(reference, words)
            metrics["word_errors"] = Ratio(error_count, len(reference.transcript))
        rouge_inputs = {}
        if "extracts" in reference.layers:
            extract = " ".join(words[index].word.word for index in run.extract_word_indices)
            rouge_inputs["extract"] = reference.extract, extract
        if "abstract" in reference.layers and (abstract := reference.abstract):
            lines = build_digest(run.view, len(abstract.split()))
            rouge_inputs["abstract"] = abstract, " ".join(line.text for line in lines)
        delays = {"extract": run.extract_delays, "cut": run.cut_delays}
        return RunResult(metrics, delays, rouge_inputs)

    def compare_linkers(self) -> dict[str, Metrics]:
        return {
            linker: self._run_segmented(linker, self._settings.ranker).compute_metrics()
            for linker in ("none", "rules", "learned", "oracle")
        }

    def predict_questions(self) -> list[bool]:
        """Return the pipeline's prediction for each reference utterance."""
        scorer = self._run_segmented(self._settings.linker, self._settings.ranker)
        question_ids = {utterance.id for utterance in scorer.run.utterances if utterance.question}
        return [id_ in question_ids for id_ in scorer.get_aligned_ids()]

    def build_candidates(self) -> CandidateSet:
        return build_candidates(self._run_segmented(self._settings.linker, "learned"))

    def _run_segmented(self, linker: str, ranker: str) -> RunScorer:
        """Run with the reference utterance boundaries, as both papers do."""
        if (linker, ranker) not in self._scorers:
            models: TextModels = BoundaryOracle(self._models, self._words)
            settings = replace(self._settings, linker=linker, ranker=ranker)
            if linker == "oracle":
                models = LinkOracle(models, self._words, self._reference)
                # The paper's oracle returns only the core answer.
                settings = replace(settings, linker="learned", min_ans=0)
            run = LiveSimulation(self._words, settings, models)
            self._scorers[linker, ranker] = RunScorer(self._reference, run)
        return self._scorers[linker, ranker]
