import pytest

from training.mirror.dataset import HERE, read_corpus, read_scenario, read_writers
from training.mirror.evaluate import judge_held_out, tabulate


@pytest.fixture(scope="module")
def judged():
    return judge_held_out()


def test_the_published_figures_are_those_of_the_shipped_weights(judged):
    page = (HERE.parents[1] / "docs/mirror-filter.md").read_text(encoding="utf-8")
    assert tabulate(judged) in page


def test_little_noise_passes_and_most_milestones_do(judged):
    noise = [d.decision == "mirror" for line, d in judged if not line.is_milestone]
    milestones = [d.decision == "mirror" for line, d in judged if line.is_milestone]
    assert sum(noise) <= 0.05 * len(noise)
    assert sum(milestones) >= 0.85 * len(milestones) > 0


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
