"""The packed loop against each architecture's usual run, on tiny models with random weights."""

import pytest
import torch
import transformers

from grounding.models import AnswerForm, Message, Request, local_engine
from grounding.models.kernels import use_onednn
from grounding.models.local_engine import Engine
from grounding.models.packing import PACKABLE, Context, PackedModel, Part
from tests.real_parts import TEST_MODEL

WINDOWS = {
    "gemma3_text": {"sliding_window": 5, "layer_types": ["sliding_attention", "full_attention"]},
    "mistral": {"sliding_window": 5},
    "qwen2": {"sliding_window": 5, "use_sliding_window": True, "max_window_layers": 1},
    "qwen3": {"sliding_window": 5, "use_sliding_window": True, "max_window_layers": 1},
}


def tiny_model(kind, vocabulary=50):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": vocabulary}
    tokens = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = transformers.AutoConfig.for_model(
        kind, initializer_range=0.2, **sizes, **tokens, **WINDOWS.get(kind, {})
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.mark.parametrize("kind", PACKABLE)
@torch.inference_mode()
def test_packed_sequences_get_the_logits_that_they_would_alone(kind):
    model = tiny_model(kind)
    long, short = torch.randint(50, (300,)).tolist(), torch.randint(50, (9,)).tolist()
    forks = [[*long[:200], 3, 4], [*long[:200], 3, 5, 6], [*long[:200], 3], [*long[:200], 7]]
    expected = [model(torch.tensor([each])).logits[0] for each in (long, short, *forks)]
    use_onednn(model)
    packed, other = PackedModel(model), Context()
    packed.read([Part(packed.latest, 0, long[:20]), Part(other, 0, short[:8])], [0])
    logits = packed.read([Part(other, 8, short[8:]), Part(packed.latest, 20, long[20:])], range(281))
    got = [logits[1:], logits[:1], *packed.branches(forks, 199)]
    for ours, theirs in zip(got, expected, strict=True):
        torch.testing.assert_close(ours, theirs[-len(ours) :], atol=1e-3, rtol=1e-3)


def test_replies_are_those_of_the_padded_loop_in_fewer_passes(tmp_path, monkeypatch):
    model = tiny_model("llama", 49_152)
    model.generation_config.repetition_penalty = 1.5
    model.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(TEST_MODEL).save_pretrained(tmp_path)
    names = ("KiCad", "KiCad Pro", "立创EDA")
    picks = AnswerForm(as_json=True, names=names, fill_slots=True, max_picks=2)
    options = [
        {"form": picks, "max_tokens": 20},
        {"form": picks.model_copy(update={"reasons": False}), "temperature": 1.0, "seed": 1},
        {"form": AnswerForm(names=names), "score_names": True, "max_tokens": 6},
        {"max_tokens": 3},
    ]
    messages = [(Message(role="user", content="Why? " * count),) for count in (1, 9, 4, 4)]
    requests = [Request(messages=each, **more) for each, more in zip(messages, options, strict=True)]

    def replies():
        engine, passes = Engine(str(tmp_path), "cpu"), []
        engine.model.register_forward_hook(lambda *_: passes.append(1))
        jobs = [engine.begin(request) for request in requests]
        engine.generate([job for job in jobs if not job.row.finish])
        return [engine.reply(job) for job in jobs], len(passes)

    packed, few = replies()
    monkeypatch.setattr(local_engine, "PACKABLE", ())
    padded, many = replies()
    assert [(each.text, each.finish) for each in packed] == [(each.text, each.finish) for each in padded]
    assert packed[2].scores.names == pytest.approx(padded[2].scores.names, abs=1e-3)
    assert few < many


def test_a_pick_with_no_reason_takes_one_pass_that_skips_the_shared_start(local_model):
    form = AnswerForm(as_json=True, names=("Paris", "Rome"), reasons=False, max_picks=1)
    system = Message(role="system", content="You name the capital of each country that you are given. " * 3)
    first, second = (
        Request(messages=(system, Message(role="user", content=country)), form=form, score_names=True)
        for country in ("France", "Italy")
    )
    local_model.complete(first)
    read = []
    with local_model._load().model.register_forward_hook(lambda _, given, __: read.append(given[0].numel())):
        reply = local_model.complete(second)
    assert len(read) == 1 and read[0] < reply.prompt_tokens / 2
