"""Rebuild what the detector knows about English: dictionary.npz and pieces.npz in grounding/detect.

python -m training.lexicon /usr/share/dict/american-english-large

The word list is SCOWL's, from Debian's wamerican-large. The vectors are all-MiniLM-L6-v2's, compressed.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from grounding.detect.words import zipf

SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
PACKAGE = Path(__file__).parents[1] / "grounding/detect"
DIMENSIONS = 64
LEVELS_PER_DEVIATION = 6
RAREST_ZIPF = 2.0


def as_bytes(words: list[str]) -> np.ndarray:
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def principal_components(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(axis=0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :DIMENSIONS]
    reduced = vectors @ (axes * np.sign(axes[0]))
    return reduced / reduced.std()


@torch.inference_mode()
def meanings(words: list[str], tokenizer, model) -> np.ndarray:
    rows = []
    for first in range(0, len(words), 256):
        batch = tokenizer(words[first : first + 256], padding=True, return_tensors="pt")
        mask = batch["attention_mask"][:, :, None]
        rows.append((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1))
    return torch.nn.functional.normalize(torch.cat(rows)).double().numpy()


def piece_vectors(dictionary: list[str]) -> tuple[list[str], np.ndarray]:
    """The model's word pieces, then the dictionary words that it splits, placed among them by meaning."""
    tokenizer, model = AutoTokenizer.from_pretrained(SOURCE), AutoModel.from_pretrained(SOURCE)
    rows = tokenizer.get_vocab()
    pieces = sorted((p for p in rows if p.isascii() and not (p[0] == "[" and len(p) > 1)), key=rows.get)
    table = model.get_input_embeddings().weight.detach().double().numpy()
    vectors = principal_components(table[[rows[piece] for piece in pieces]])

    anchors = [row for row, piece in enumerate(pieces) if piece.isalpha() and len(piece) > 3][::3]
    known = meanings([pieces[row] for row in anchors], tokenizer, model)
    projection = np.linalg.solve(known.T @ known + 0.1 * np.eye(known.shape[1]), known.T @ vectors[anchors])
    words = {word for word in map(str.lower, dictionary) if word not in rows and zipf(word) >= RAREST_ZIPF}
    extra = sorted(words, key=lambda word: (len(tokenizer.tokenize(word)), word))
    return pieces + extra, np.vstack([vectors, meanings(extra, tokenizer, model) @ projection])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word_list", type=Path)
    entries = parser.parse_args().word_list.read_text("utf-8").split()
    dictionary = sorted(word for word in entries if word.isalpha() and (word.islower() or word.istitle()))
    np.savez_compressed(PACKAGE / "dictionary.npz", words=as_bytes(dictionary))

    torch.set_num_threads(1)
    pieces, vectors = piece_vectors(dictionary)
    levels = np.clip(np.round(vectors * LEVELS_PER_DEVIATION), -127, 127)
    np.savez_compressed(
        PACKAGE / "pieces.npz",
        pieces=as_bytes(["", *pieces]),
        vectors=np.vstack([np.zeros(DIMENSIONS), levels]).astype(np.int8),
        scale=np.float32(1 / LEVELS_PER_DEVIATION),
    )


if __name__ == "__main__":
    main()
