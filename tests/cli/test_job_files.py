"""A file of steps, as people type it."""

import pytest

from lowtide_cli.job_files import read_jobs


def read(tmp_path, first, second, also=None):
    (path := tmp_path / "jobs.yaml").write_text(f"- job_id: a\n  after: {first}\n- job_id: b\n  after: {second}\n")
    return read_jobs(path, {}, also)


@pytest.mark.parametrize("after", ["a", "1", "{a: completed}"])
def test_a_file_is_checked_as_a_whole_however_its_after_is_written(tmp_path, after):
    assert read(tmp_path, "[]", after).has_steps


def test_one_id_needs_no_list_and_an_empty_after_is_none(tmp_path):
    assert read(tmp_path, "", "a").bodies == [{"job_id": "a"}, {"job_id": "b", "after": ["a"]}]
    assert [body["after"] for body in read(tmp_path, "", "a", ["z"]).bodies] == [["z"], ["a", "z"]]
