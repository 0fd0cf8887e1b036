from grounding import Grounder, ReceiptLog
from grounding.receipts import check_log, create_keys, digest_of
from grounding.serve import create_app
from tests.fake_server import completion
from tests.serve.conftest import GOOD, INVENTORY, running


def proxy_with(server, **options):
    app = create_app(
        INVENTORY, server.url, grounder=lambda each: Grounder(each, None, embedder=None, **options)
    )
    return running(app, "key")


def test_a_false_claim_is_withheld_and_each_answer_has_a_receipt(server, tmp_path):
    public = create_keys(tmp_path / "key")
    server.script(completion("KiCad is good. PLECS has a price of 5."), completion(GOOD))
    with proxy_with(
        server, checks="claims", receipts=ReceiptLog(tmp_path / "log", tmp_path / "key")
    ) as proxy:
        rejected, passed = proxy.chat(), proxy.chat()
    assert rejected.grounding["findings"] == ["contradicted"]
    assert "PLECS" not in rejected.model_dump_json()
    assert passed.grounding["receipt"]["answer"] == digest_of(GOOD)
    assert check_log(tmp_path / "log", public).receipts == 2


def test_the_upstream_is_sampled_for_a_vote(server):
    server.script(completion("Use Gerbv."), completion(GOOD))
    with proxy_with(server, vote=2) as proxy:
        assert proxy.chat().choices[0].message.content == GOOD
    assert len(server.requests) == 4
