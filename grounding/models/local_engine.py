"""Loading and generation for local models. Importing this module loads torch."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2
import llguidance.hf
import numpy as np
import outlines
import torch
import transformers

from grounding.errors import ModelError
from grounding.models.decoding import Decoder, Row
from grounding.models.grammar import answer_grammar, layout_of
from grounding.models.masks import GrammarMask
from grounding.models.name_scores import score_names
from grounding.models.protocol import Message, Reply, Request

_ANSWER_TOKENS = 400
_BY_MASK: dict[str, Any] = {"vocabulary_by": "token_mask", "schema_by": "token_mask"}


def best_device() -> str:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else "cpu"


class Engine:
    def __init__(self, source: str, device: str | None) -> None:
        device = device or best_device()
        if source.startswith("~"):
            source = str(Path(source).expanduser())
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
            # Most processors emulate half precision, several times slower than float32.
            dtype = torch.float32 if device == "cpu" else "auto"
            self.model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=dtype).to(device)
            stops = self.model.generation_config.eos_token_id or []
            self._stops = [self.tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])]
            self.mask_tokenizer = llguidance.hf.from_tokenizer(self.tokenizer)
        except Exception as error:  # The hub, transformers and torch share no base class.
            cause = str(error).strip().partition("\n")[0][:300]
            raise ModelError(
                f"Cannot load the model {source!r}: {cause} Give the name of a causal language model on "
                "huggingface.co, or a folder that holds one.",
                "load",
            ) from error
        self.parameters: int = self.model.num_parameters()
        self._outlines = outlines.from_transformers(self.model, self.tokenizer)
        # The template is applied here, so that an answer can be started for the model.
        self._outlines.type_adapter.has_chat_template = False
        special = [t.content for t in self.tokenizer.added_tokens_decoder.values() if t.special and t.content]
        self._special = re.compile("|".join(map(re.escape, special)) or "(?!)")

    @cached_property
    def _tokens_by_first_byte(self) -> dict[bytes, list[int]]:
        tokens = defaultdict(list)
        for token in range(self.mask_tokenizer.vocab_size):
            tokens[self.mask_tokenizer.decode_bytes([token])[:1]].append(token)
        return tokens

    def render(self, messages: Sequence[Message]) -> str:
        """The prompt as text, in which nothing that a user wrote can act as a control token."""
        turns = [
            {"role": m.role, "content": self._special.sub(lambda t: f"{t[0][0]} {t[0][1:]}", m.content)}
            for m in messages
        ]
        if not self.tokenizer.chat_template:
            return "".join(f"{turn['role']}: {turn['content']}\n\n" for turn in turns) + "assistant:\n"
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        try:
            prompt: str = self.tokenizer.apply_chat_template(turns, **options)
        except jinja2.TemplateError:  # Some templates have no system role.
            first = {"role": "user", "content": "\n\n".join(turn["content"] for turn in turns[:2])}
            prompt = self.tokenizer.apply_chat_template([first, *turns[2:]], **options)
        adds_bos = self.tokenizer("")["input_ids"][:1] == [self.tokenizer.bos_token_id]
        return prompt.removeprefix(self.tokenizer.bos_token) if adds_bos else prompt

    def prompt_tokens(self, request: Request) -> int:
        """The length of a request's prompt, which must leave room for the answer."""
        count = len(self.tokenizer(self.render(request.messages), verbose=False)["input_ids"])
        cap = request.max_tokens or _ANSWER_TOKENS
        window = getattr(self.model.config, "max_position_embeddings", None)
        if window and count + cap > window:
            raise ModelError(
                f"The prompt ({count:,} tokens) and the answer ({cap:,}) do not fit this model's window of "
                f"{window:,}. Lower --context-tokens, --shortlist or --max-tokens, or use --scope shortlist.",
                "too_long",
            )
        return count

    @torch.inference_mode()
    def generate(self, requests: Sequence[Request], *, start: str = "", cache: Any = None) -> list[Reply]:
        """Answer the requests in one batch. `start` is the opening and first name, if already chosen."""
        counts = [self.prompt_tokens(request) for request in requests]
        rows = [self._row(request, started=bool(start)) for request in requests]
        decoder = Decoder(rows, self._stops, self.mask_tokenizer.vocab_size)
        outlines.Generator(self._outlines, processor=decoder).batch(
            [self.render(request.messages) + start for request in requests],
            max_new_tokens=max(row.cap for row in rows) + 1,
            do_sample=False,
            eos_token_id=self._stops,
            pad_token_id=self._stops[0],
            **({} if cache is None else {"cache": cache}),
        )
        return [
            Reply(
                # The bytes that the mask saw: a tokenizer's own decoding may tidy spaces inside a name.
                text=start + self.mask_tokenizer.decode_str(row.tokens),
                finish=row.finish or "length",
                prompt_tokens=count,
                completion_tokens=len(row.tokens),
                **(_BY_MASK if row.mask else {}),
            )
            for row, count in zip(rows, counts, strict=True)
        ]

    @torch.inference_mode()
    def generate_by_score(self, request: Request) -> Reply:
        """Weigh each whole name, and go on from the best one."""
        count, layout = self.prompt_tokens(request), layout_of(request.form)
        closers = self._tokens_by_first_byte[layout.after_name[0].encode()]
        scores, cache = score_names(
            self.model, self.tokenizer, self.render(request.messages), request.form, closers
        )
        if scores.nothing_fits > math.log(0.5):
            return Reply(text=layout.nothing_fits, scores=scores, prompt_tokens=count, **_BY_MASK)
        start = layout.opening + layout.spell(max(scores.names, key=scores.names.__getitem__))
        return self.generate([request], start=start, cache=cache)[0].model_copy(update={"scores": scores})

    def _row(self, request: Request, *, started: bool) -> Row:
        form, mask = request.form, None
        if form.constrains:
            mask = GrammarMask(self.mask_tokenizer, answer_grammar(form, after_first_name=started))
        random = np.random.default_rng(None if request.seed is None else request.seed % 2**64)
        return Row(mask, request.max_tokens or _ANSWER_TOKENS, request.temperature, random)
