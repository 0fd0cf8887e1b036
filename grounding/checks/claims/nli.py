"""A natural-language-inference model as the verifier."""

import threading
from typing import Any

from grounding.errors import ModelError
from grounding.extras import require_extra
from grounding.rendering import storable

_MAX_TOKENS = 512


class NliVerifier:
    """A sequence classifier from the hub or a folder, with an `entailment` label. Loaded on first use."""

    def __init__(self, source: str) -> None:
        require_extra("local", "An NLI verifier", "torch", "transformers")
        self.name = f"nli:{source}"
        self._source = source
        self._loaded: tuple[Any, Any] | None = None
        self._lock = threading.Lock()  # The tokenizer is not thread-safe.

    def verify(self, claim: str, evidence: str) -> tuple[float, float]:
        import torch

        pair = [storable(text) for text in (evidence, claim)]
        with self._lock, torch.inference_mode():
            tokenizer, model = self._loaded = self._loaded or self._load()
            # Only the evidence may be cut: half a claim could pass where the whole would not.
            inputs = tokenizer(*pair, truncation="only_first", max_length=_MAX_TOKENS, return_tensors="pt")
            chances = model(**inputs).logits[0].softmax(-1).tolist()
        labelled = {label.lower(): chances[index] for index, label in model.config.id2label.items()}
        # These models call most of what the evidence leaves out a contradiction, so only support is believed.
        return labelled["entailment"], 0.0

    def _load(self) -> tuple[Any, Any]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

        logging.disable_progress_bar()
        try:
            tokenizer = AutoTokenizer.from_pretrained(self._source)
            model = AutoModelForSequenceClassification.from_pretrained(self._source, dtype=torch.float32)
        except Exception as error:  # The hub, tokenizers and safetensors share no base class.
            cause = str(error).strip().partition("\n")[0][:300]
            raise ModelError(f"Cannot load {self.name}: {cause}", "load") from error
        if "entailment" not in map(str.lower, model.config.id2label.values()):
            raise ModelError(f"{self.name} has no `entailment` label. Name a model trained for NLI.", "load")
        return tokenizer, model.eval()
