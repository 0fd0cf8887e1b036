import pytest

from grounding import InputError, Inventory
from grounding.checks import Check
from grounding.checks.claims import ClaimCheck

FALCON = {
    "name": "Falcon X2",
    "category": "Drone",
    "description": "Folding aircraft with a 3D camera, a quiet motor and 20+ flight modes, without a screen. "
    "Converts video into maps. Written in Rust.",
    **{"weight_g": 249, "price": 799, "max_range_km": 10, "colour": "grey", "vendor": "Aerix", "ports": 2},
    **{
        "waterproof": False,
        "has_gps": True,
        "formats": ["JPEG", "RAW"],
        "tags": ["travel"],
        "licence": "MIT",
    },
    "platforms": ["macOS", "Android"],
}
HERON = {"name": "Heron Pro", "category": "Boat", "colour": "red", "formats": ["TIFF"], "tags": ["racing"]}
SHOP = Inventory.from_records([FALCON, HERON])
CLAIMS = {
    "supported": """weighs 0.25 kg; is lighter than 1 lb; costs about $800; has a range of up to 10 km; has two ports;
        is grey; is not red; is made by Aerix; isn't waterproof; has GPS; supports only JPEG and RAW; is not free;
        is open source; is MIT-licensed; runs on OS X; is cross-platform; does not run on Linux; is a drone; folds;
        has more than 10 flight modes; has no screen; turns video into maps; is written in Rust""",
    "contradicted": """weighs under 200 grams; costs $500; is free of charge; has 3 ports; is red; is made by Acme;
        is waterproof; lacks GPS; supports TIFF; only supports JPEG; is GPL; is proprietary; runs on Ubuntu;
        is Mac-only; has 5 flight modes; has a screen; has no 3D camera""",
    "unverifiable": """costs $799 a month; has a red light; is a boat; does racing; has a 3D motor; has no lidar;
        has a 3D camera with night vision; converts maps into video; is written in Go; checks Rust;
        does not run well on Android; builds Windows drivers; has 30 flight modes; is free for students""",
}


@pytest.mark.parametrize(
    ("said", "verdict"),
    [(said.strip(), verdict) for verdict, all_said in CLAIMS.items() for said in all_said.split(";")],
)
def test_rules_use_the_inventorys_own_fields(assess, said, verdict):
    assert [claim.verdict for claim in assess(f"Falcon X2 {said}.", SHOP).claims] == [verdict]


@pytest.mark.parametrize("said", ["is free", "is not open source", "runs on Linux", "weighs 2 kg", "has GPS"])
def test_silence_is_not_contradiction(assess, said):
    assert [claim.verdict for claim in assess(f"Heron Pro {said}.", SHOP).claims] == ["unverifiable"]


def test_a_contradiction_is_a_finding_that_no_true_claims_outweigh(assess):
    text = "KiCad is free. " * 20 + "LTspice runs on Linux."
    assessment = assess(text)
    [finding] = assessment.findings
    assert (finding.kind, text[finding.start : finding.end]) == ("contradicted", "LTspice runs on Linux")
    assert '"platforms: Windows, macOS"' in finding.message
    assert assessment.claims[-1].correction == "LTspice runs on Windows, macOS."
    assert assessment.score <= 0.3


def test_unverifiable_claims_fail_when_little_else_is_supported(assess):
    text = "KiCad is free. It has a cloud vault."
    assert (assess(text).findings, assess(text).score) == ((), 0.75)
    assert assess("KiCad has a cloud vault.").findings
    assert not assess("KiCad has a cloud vault.", unverifiable="allow").findings
    assert [finding.kind for finding in assess(text, unverifiable="fail").findings] == ["unverifiable"]


def test_a_high_threshold_accepts_only_fields(assess):
    claims = assess("KiCad is free and has a 3D viewer.", threshold=0.95).claims
    assert [claim.verdict for claim in claims] == ["supported", "unverifiable"]


def test_it_is_a_check():
    assert isinstance(ClaimCheck(), Check)
    assert ClaimCheck().options == {
        "evidence": [],
        "verifier": None,
        "threshold": 0.6,
        "unverifiable": "limit",
    }


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0},
        {"threshold": "high"},
        {"unverifiable": "no"},
        {"verifier": "nli"},
        {"verifier": 3},
        {"evidence": 3},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        ClaimCheck(**options)
