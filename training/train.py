"""Train one of the detector's networks.

python -m training.train DATA_FOLDER --seed 1
"""

import argparse
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from zlib import crc32

import numpy as np
import torch

from grounding.detect import BLOCK_CONFIDENCE, REPORT_CONFIDENCE, readable
from grounding.detect.features import Features
from grounding.detect.network import Weights
from grounding.detect.scoring import Record, score
from grounding.detect.spans import candidates

from .augment import sentences, short_answer, swap_names, vary
from .labels import CORPUS, TOOL, as_example, as_record, read_corpus, read_somesci
from .network import Batch, Tagger, collate

PACKAGE = Path(__file__).parents[1] / "grounding/detect"
STEPS = 2400
BATCH_TOKENS = 1500
LEARNING_RATE = 8e-3


def is_development(name: str) -> bool:
    return crc32(name.encode()) % 5 == 0


def texts(answers: list[str], papers: list[str], random: Random) -> Iterator[str]:
    """An endless mix of varied answers, single sentences and excerpts of papers."""
    names = sorted({name for answer in answers for name in TOOL.findall(answer) if not name.islower()})
    excerpts = [sentence for answer in answers for sentence in sentences(answer)]
    written = (CORPUS / "short.lines").read_text("utf-8").splitlines()
    science = [sentence for paper in papers for sentence in sentences(paper) if len(sentence) < 400]
    with_software = [sentence for sentence in science if "⟦" in sentence]
    while True:
        for answer in random.sample(answers, len(answers)):
            yield vary(answer, names, random)
            yield short_answer(random.choice(excerpts), names, random)
            yield short_answer(random.choice(written), names, random)
            yield short_answer(random.choice(written), names, random)
            if random.random() < 0.7:
                yield swap_names(f"{random.choice(science)} {random.choice(with_software)}", names, random)


def batches(marked_texts: Iterator[str]) -> Iterator[Batch]:
    examples: list[tuple[Features, np.ndarray]] = []
    for marked in marked_texts:
        examples.append(as_example(marked))
        if sum(len(tags) for _, tags in examples) >= BATCH_TOKENS:
            yield collate(examples)
            examples = []


def train(answers: list[str], papers: list[str], seed: int) -> Tagger:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    tagger = Tagger()
    optimiser = torch.optim.AdamW(tagger.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, STEPS, pct_start=0.1)
    for batch in islice(batches(texts(answers, papers, Random(seed))), STEPS):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(tagger(batch), batch.tags).backward()
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return tagger


def report(weights: Weights, records: list[Record]) -> None:
    networks = [{name: weight.astype(np.float32) for name, weight in weights.items()}]

    def spans(text: str, confidence: float) -> list[tuple[int, int]]:
        view = readable(text)
        return [view.span(*name[:2]) for name in candidates(view, networks) if name.confidence >= confidence]

    for confidence in (REPORT_CONFIDENCE, BLOCK_CONFIDENCE):
        print(confidence, score(records, partial(spans, confidence=confidence))["all"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds somesci/mentions.jsonl")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument(
        "--hold-out",
        action="store_true",
        help="leave out a fifth of the corpus, and score on it instead of saving",
    )
    arguments = parser.parse_args()

    corpus = read_corpus()
    answers = [text for name, text in corpus.items() if not (arguments.hold_out and is_development(name))]
    weights = train(answers, read_somesci(arguments.data), arguments.seed).export()
    if arguments.hold_out:
        report(weights, [as_record(name, text) for name, text in corpus.items() if is_development(name)])
    else:
        np.savez_compressed(PACKAGE / f"tagger-{arguments.seed}.npz", **weights)


if __name__ == "__main__":
    main()
