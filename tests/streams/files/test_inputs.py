from livegist.streams.files.inputs import find_inputs


def test_meeting_ids_are_distinct_and_stable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "b"):
        (tmp_path / "in" / name).mkdir(parents=True)
        (tmp_path / "in" / name / "call.txt").touch()
    meeting_ids = [source.meeting for source in find_inputs(["in", "in/a/../a/call.txt"])]
    assert len(set(meeting_ids)) == len(meeting_ids) == 2
    assert find_inputs([tmp_path / "in/b/call.txt"])[0].meeting == meeting_ids[1]


def test_a_symlink_loop_is_an_input_so_that_it_is_reported(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert [source.paths for source in find_inputs([tmp_path])] == [(tmp_path / "loop",)]
