import json

from tests.models.example_corpus import FIRST_HALF, SECOND_HALF, build_meeting, write_corpus
from tests.support.command import run_expecting_error, run_livegist


def test_every_study_runs_with_and_without_timestamps(tmp_path):
    meetings = build_meeting("first", FIRST_HALF), build_meeting("second", SECOND_HALF)
    timed = write_corpus(tmp_path / "timed", *meetings)
    untimed = write_corpus(tmp_path / "untimed", build_meeting("first", FIRST_HALF, timed=False))
    # The baselines train on the same text, so a working one fits the test data.
    train = write_corpus(tmp_path / "train", build_meeting())
    options = "--train", train, "--plots", tmp_path / "plots", "--json", "--ratio", 0.4
    points = [{"passages": [[id_]], "headline": True} for id_ in meetings[0]["extracts"]["gold"]]
    labels = {name: [] for name in ("topics", "decisions", "actions", "open_questions")}
    minutes = write_corpus(tmp_path / "minutes", labels | {"id": "first", "points": points})
    options += "--minutes", minutes
    report = json.loads(run_livegist("evaluate", timed, untimed, *options).stdout)
    assert report["settings"]["ratio"] == 0.4
    assert list(report["folders"]) == [str(timed), str(untimed)]
    for result in report["folders"].values():
        assert result["pipeline"]["question_f1"] > 0.7
        assert 0.3 < result["pipeline"]["summary_ratio"] < 0.5
        for row in (result["minutes"]["punctuated"], result["minutes"]["transcript"]):
            assert row["meetings"] == 1
            assert 0 < row["headlines"] < row["points"]
        assert 0.2 < result["errors"]["noise"]["word_errors"] < 0.4
        assert [result["linking"][name]["pair_f1"] for name in ("none", "oracle")] == [0, 1]
        assert result["questions"]["unbalanced tree"]["f1"] > 0.7
        assert result["selector"]["SVM + disfluency"]["auc"] > 0.8
    assert [path.read_bytes()[1:4] for path in tmp_path.glob("plots/*")] == [b"PNG", b"PNG"]


def test_each_corpus_gets_only_the_metrics_of_its_layers(tmp_path):
    meeting = build_meeting(paragraphs=FIRST_HALF)
    abstract = {"abstract": {"abstract": [{"text": "The roof and the gutter will be repaired."}]}}
    corpora = (
        write_corpus(tmp_path / "a", meeting | {"layers": ["disfluency", "questions"]}),
        write_corpus(tmp_path / "b", meeting | abstract | {"layers": ["topics", "abstract"]}),
    )
    result = run_livegist("evaluate", *corpora, "--study", "pipeline", "--study", "linking")
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in result.stdout.splitlines()]
    has_value = {row[0]: [bool(cell) for cell in row[1:]] for row in rows if row}
    assert has_value["disfluent_f1"] == has_value["question_f1"] == [True, False]
    assert has_value["topic_pk"] == has_value["rouge1_abstract"] == [False, True]
    assert "summary_accuracy" not in has_value
    assert "the linking study requires the questions and links layers" in result.stderr


def test_invalid_meeting_file_is_rejected(tmp_path):
    (write_corpus(tmp_path, build_meeting()) / "notes.json").write_text("[]")
    assert "notes.json is not a labelled meeting" in run_expecting_error("evaluate", tmp_path)


def test_overlap_of_training_and_test_data_is_rejected(tmp_path):
    write_corpus(tmp_path, build_meeting())
    error = run_expecting_error("evaluate", tmp_path, "--train", tmp_path)
    assert "in both the test data and --train" in error
