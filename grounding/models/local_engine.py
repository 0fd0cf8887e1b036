"""Loading and generation for local models. Importing this module loads torch."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import jinja2
import llguidance.hf
import numpy as np
import outlines
import torch
import transformers

from grounding.errors import ModelError
from grounding.models.decoding import Decoder, Row, decode_packed
from grounding.models.grammar import answer_grammar, layout_of
from grounding.models.inventory_mask import InventoryMask
from grounding.models.kernels import use_onednn
from grounding.models.masks import GrammarMask, Mask
from grounding.models.name_scores import padded_branches, score_names
from grounding.models.packing import PACKABLE, PackedModel
from grounding.models.protocol import Message, NameScores, Reply, Request
from grounding.models.token_index import TokenIndex

_ANSWER_TOKENS = 400
_MOST_NAMES_TO_SCORE = 50
_BY_MASK: dict[str, Any] = {"vocabulary_by": "token_mask", "schema_by": "token_mask"}


def best_device() -> str:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else "cpu"


@dataclass(frozen=True)
class Job:
    """An answer under way."""

    prompt: str
    prompt_tokens: int
    row: Row
    start: str = ""
    """What scoring has settled: the opening and the first name, or that nothing fits."""
    scores: NameScores | None = None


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
        self._packed = None
        # An accelerator does padding for nearly nothing, and would pay dearly for a call for each sequence.
        if device == "cpu" and self.model.config.model_type in PACKABLE:
            use_onednn(self.model)
            self._packed = PackedModel(self.model)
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

    @cached_property
    def _token_index(self) -> TokenIndex:
        return TokenIndex(self.mask_tokenizer)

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

    def _prompt_tokens(self, prompt: str, cap: int) -> int:
        """The length of a request's prompt, which must leave room for the answer."""
        count = len(self.tokenizer(prompt, verbose=False)["input_ids"])
        window = getattr(self.model.config, "max_position_embeddings", None)
        if window and count + cap > window:
            raise ModelError(
                f"The prompt ({count:,} tokens) and the answer ({cap:,}) do not fit this model's window of "
                f"{window:,}. Lower --context-tokens, --shortlist or --max-tokens, or use --scope shortlist.",
                "too_long",
            )
        return count

    @torch.inference_mode()
    def begin(self, request: Request) -> Job:
        """Weigh the names if asked to, and write what the form leaves no choice about. That may be everything."""
        form, prompt, cap = request.form, self.render(request.messages), request.max_tokens or _ANSWER_TOKENS
        count, layout = self._prompt_tokens(prompt, cap), layout_of(form)
        scores = self._scores(request, prompt)
        best = max(scores.names, key=scores.names.__getitem__) if scores else None
        start = layout.opening + layout.spell(best) if best else ""
        random = np.random.default_rng(None if request.seed is None else request.seed % 2**64)
        mask = self._mask(request, best)
        row = Row(mask, cap, request.temperature, random, self._stops, self.mask_tokenizer.vocab_size)
        if scores and scores.nothing_fits > math.log(0.5):
            start, row.finish = layout.nothing_fits, "stop"
        row.skip_forced()
        if scores and self._packed and not row.finish:
            row.context = self._packed.latest.shared_with(self.tokenizer(prompt + start)["input_ids"])
        return Job(prompt, count, row, start, scores)

    @torch.inference_mode()
    def generate(self, jobs: Sequence[Job]) -> None:
        """Finish the answers, in one batch."""
        decoder = Decoder([job.row for job in jobs])
        outlines.Generator(self._outlines, processor=decoder).batch(
            [job.prompt + job.start for job in jobs],
            max_new_tokens=max(job.row.cap for job in jobs) + 1,
            do_sample=False,
            eos_token_id=self._stops,
            pad_token_id=self._stops[0],
            custom_generate=self._packed and partial(decode_packed, self._packed, decoder),
        )

    def reply(self, job: Job) -> Reply:
        if job.row.error:
            raise job.row.error
        return Reply(
            # The bytes that the mask saw: a tokenizer's own decoding may tidy spaces inside a name.
            text=job.start + self.mask_tokenizer.decode_str(job.row.tokens),
            finish=job.row.finish or "length",
            scores=job.scores,
            prompt_tokens=job.prompt_tokens,
            completion_tokens=len(job.row.tokens),
            **(_BY_MASK if job.row.mask else {}),
        )

    def _scores(self, request: Request, prompt: str) -> NameScores | None:
        form = request.form
        if not request.score_names or form.unshown or not 0 < len(form.names or ()) <= _MOST_NAMES_TO_SCORE:
            return None
        closers = self._tokens_by_first_byte[layout_of(form).after_name[0].encode()]
        branches = self._packed.branches if self._packed else partial(padded_branches, self.model)
        return score_names(branches, self.tokenizer, prompt, form, closers)

    def _mask(self, request: Request, first_name: str | None) -> Mask | None:
        form = request.form
        if not form.constrains:
            return None
        if request.allowed and not form.shape:
            return InventoryMask(self._token_index, form, request.allowed, first_name)
        return GrammarMask(self.mask_tokenizer, answer_grammar(form, after_first_name=bool(first_name)))
