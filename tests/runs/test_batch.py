import pytest

from linepatrol import Inspector
from linepatrol.runs import inspect_files, list_inputs
from linepatrol.survey import Survey


def test_threads_change_neither_order_nor_results(flight, tmp_path):
    stored = []
    for threads in (2, 4):
        survey = Survey(tmp_path / str(threads))
        inspect_files(list_inputs([flight[0].image.parent], survey), Inspector(threads=threads), survey)
        stored.append(list(survey.results()))
    assert stored[0] == stored[1]
    assert [result.path for result in stored[0]] == [photo.image.name for photo in flight]


def test_a_stopped_run_keeps_what_it_did_and_lists_the_rest(inspector, flight, tmp_path):
    def stop(result):
        raise KeyboardInterrupt

    survey = Survey(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        inspect_files(list_inputs([flight[0].image.parent], survey), inspector, survey, on_result=stop)
    assert [result.status for result in survey.results()] == ["inspected"] + ["skipped"] * 7
