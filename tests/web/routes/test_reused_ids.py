"""A meeting id that is used again after its meeting has ended."""

from concurrent.futures import ThreadPoolExecutor

from tests.support.broker import wait_until
from tests.support.payloads import build_word_batch
from tests.support.server import build_meeting_path, generate_meeting_id


def get_text(server, meeting):
    server.wait_until_ended(meeting)
    return " ".join(word["word"] for word in server.get_words(meeting))


def post_meeting(server, meeting, *sentences):
    """Post a sentence every 10 s from time 0, end the meeting, and return the ids used."""
    batches = [build_word_batch(text, start=10 * index) for index, text in enumerate(sentences)]
    run_ids = {server.post_words(meeting, batch)["meeting"] for batch in batches}
    server.http.post(f"{build_meeting_path(meeting)}/end").raise_for_status()
    return run_ids


def test_meetings_whose_times_start_again_are_kept_apart(server):
    meeting = generate_meeting_id()
    days = {meeting: "monday", f"{meeting}~run2": "tuesday", f"{meeting}~run3": "friday"}
    for run_id, day in days.items():
        assert post_meeting(server, meeting, "good morning", f"it is {day}") == {run_id}
    for run_id, day in days.items():
        assert get_text(server, run_id) == f"good morning it is {day}"

    response = server.http.post(f"{build_meeting_path(run_id)}/words", json=build_word_batch("hi"))
    assert response.status_code == 409 and "times start again" in response.text
    server.http.delete(build_meeting_path(meeting)).raise_for_status()
    assert post_meeting(server, meeting, "the id is free") == {meeting}


def test_late_retried_and_untimed_words_reopen_the_meeting(server):
    meeting = generate_meeting_id()
    post_meeting(server, meeting, "one", "two", "four")
    for body in (
        build_word_batch("four", start=20),
        build_word_batch("three", start=15, speaker="Bo"),
        {"speaker": "Bo", "text": "five"},
    ):
        assert server.post_words(meeting, body)["meeting"] == meeting
        server.http.post(f"{build_meeting_path(meeting)}/end").raise_for_status()
    wait_until(lambda: get_text(server, meeting) == "one two three four five")


def test_concurrent_speakers_start_one_run(server):
    meeting = generate_meeting_id()
    post_meeting(server, meeting, "one", "two")
    batches = [build_word_batch("hello", speaker=speaker) for speaker in "ABCDEF"]
    with ThreadPoolExecutor(len(batches)) as executor:
        responses = executor.map(lambda batch: server.post_words(meeting, batch), batches)
        assert {response["meeting"] for response in responses} == {f"{meeting}~run2"}


def test_records_of_two_runs_in_one_request_keep_their_titles(server):
    meeting = generate_meeting_id()
    records = [
        record | {"meeting": meeting}
        for title in ("Monday", "Tuesday")
        for record in (
            {"type": "describe", "title": title},
            {"type": "words"} | build_word_batch("good morning all"),
            {"type": "end"},
        )
    ]
    response = server.http.post("/api/records", json=records).json()
    assert response == {"words": 6, "runs": [f"{meeting}~run2"]}
    statuses = [server.wait_until_ended(run)["status"] for run in (meeting, *response["runs"])]
    assert [(item["title"], item["words"]) for item in statuses] == [("Monday", 3), ("Tuesday", 3)]
