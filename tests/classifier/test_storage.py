import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from grounding import InputError
from grounding.checks.classifier import Classifier
from grounding.checks.classifier.storage import checksum

FIXTURE = Path(__file__).with_name("format-1.json")
ASKED = {"question": "Is KiCad good for job 7?", "context": "KiCad: Draws schematics and routes boards."}


def test_format_1_keeps_its_scores():
    """Never regenerate the fixture: if this fails, users' files have changed their meaning."""
    classifier = Classifier.load(FIXTURE)
    answers = ["KiCad draws schematics. Enjoy it.", "Yes, KiCad won 12 awards in Paris.", "Draws schematics"]
    sound = [classifier.predict(a, **ASKED, domain=domain).sound for domain in ("pcb", None) for a in answers]
    assert sound == pytest.approx([0.678735, 0.015, 0.947647, 0.684589, 0.01073, 0.96809], abs=1e-5)


def test_a_saved_classifier_scores_the_same(classifier, tmp_path):
    classifier.save(tmp_path / "c.json")
    assert Classifier.load(tmp_path / "c.json").predict("KiCad", **ASKED) == classifier.predict(
        "KiCad", **ASKED
    )


def test_scoring_does_not_load_scikit_learn():
    code = (
        "import sys; sys.modules['sklearn'] = None; from grounding.checks.classifier import Classifier;"
        "print(Classifier.load(sys.argv[1]).predict('KiCad').sound)"
    )
    assert 0 < float(subprocess.check_output([sys.executable, "-c", code, FIXTURE])) < 1


def resigned(text, **changes):
    document = json.loads(text)
    document["classifier"] |= changes
    return json.dumps(document | {"sha256": checksum(document["classifier"])})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text.replace('"format":1', '"format":2'), "newer closed-inventory"),
        (lambda text: text[:500], "cut off"),
        (lambda text: "", "cut off"),
        (lambda text: "[" * 100_000, "cut off"),
        (lambda text: pickle.dumps({"weights": 1}).decode("latin-1"), "not JSON"),
        (lambda text: '{"format": 1}', "other kind of file"),
        (lambda text: text.replace('"idf":[1', '"idf":[2'), "damaged or edited"),
        (lambda text: resigned(text, idf=[1.0]), "do not match"),
        (lambda text: resigned(text, idf=[float("nan")]), "damaged"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, spoil, message):
    (tmp_path / "c.json").write_bytes(spoil(FIXTURE.read_text()).encode("latin-1"))
    with pytest.raises(InputError, match=message):
        Classifier.load(tmp_path / "c.json")


def test_a_failed_write_leaves_the_old_file(classifier, tmp_path, monkeypatch):
    def disk_full(path, text, **_):
        path.write_bytes(text[:100].encode())
        raise OSError("No space left on device")

    (path := tmp_path / "c.json").write_bytes(FIXTURE.read_bytes())
    monkeypatch.setattr(Path, "write_text", disk_full)
    with pytest.raises(OSError, match="No space"):
        classifier.save(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [FIXTURE.read_bytes()]
