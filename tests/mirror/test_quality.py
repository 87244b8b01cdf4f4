import json

import pytest

from tests.mirror.support import RESULT, SPEND
from training.mirror.dataset import HERE, read_corpus, read_scenario, read_writers
from training.mirror.evaluate import format_row, tabulate, try_file, try_held_out


@pytest.fixture(scope="module")
def judged():
    return try_held_out()


def test_the_published_figures_are_those_of_the_shipped_weights(judged):
    page = (HERE.parents[1] / "docs/reference/mirror.md").read_text(encoding="utf-8")
    assert format_row("Held-out scenarios of the corpus", judged) in page


def test_little_noise_passes_and_most_milestones_do(judged):
    noise = [one.is_kept for one in judged if not one.is_milestone]
    milestones = [one.is_kept for one in judged if one.is_milestone]
    assert sum(noise) <= 0.05 * len(noise)
    assert sum(milestones) >= 0.85 * len(milestones) > 0


def test_a_labelled_file_is_measured_by_source_and_a_bad_label_is_named(tmp_path):
    path = tmp_path / "labelled.jsonl"
    rows = [(RESULT, "Mirror", "a"), (SPEND, "mirror", "b"), (SPEND, "drop", "b")]
    lines = [
        json.dumps({"from": "team-lead", "to": None, "text": text, "decision": label, "source": at})
        for text, label, at in rows
    ]
    path.write_text("\r\n".join([*lines, ""]), encoding="utf-16")
    assert tabulate(list(try_file(path))).split("\n")[2:] == [
        "| a | 1 | 1 of 1 (100.0%) | none labelled |",
        "| b | 2 | 0 of 1 (0.0%) | 0 of 1 (0.0%) |",
        "| All | 3 | 1 of 2 (50.0%) | 0 of 1 (0.0%) |",
    ]
    path.write_text(lines[0].replace("Mirror", "maybe"))
    with pytest.raises(ValueError, match=r"labelled\.jsonl:1"):
        list(try_file(path))


def test_no_held_out_text_is_also_trained_on():
    corpus = read_corpus()
    held_out = {line.text.casefold() for line in corpus if line.is_held_out}
    assert held_out.isdisjoint(line.text.casefold() for line in corpus if not line.is_held_out)


def test_every_scenario_has_a_writer():
    assert set(read_writers()) == {line.scenario for line in read_corpus()}


def test_a_scenario_is_unescaped_and_a_bad_line_is_named(tmp_path):
    path = tmp_path / "one.tsv"
    path.write_text("fact\t-\ta\\nb\\\\n\n", encoding="utf-16")
    assert read_scenario(path) == [("one", "fact", None, "a\nb\\n")]
    path.write_text("\ngossip\t-\ttext\n")
    with pytest.raises(ValueError, match=r"one\.tsv:2"):
        read_scenario(path)
