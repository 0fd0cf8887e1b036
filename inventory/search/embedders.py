"""Turn texts into unit vectors, with an ONNX model or an OpenAI-compatible endpoint."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from ..errors import ClosedInventoryError

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
Vectors = NDArray[np.float32]
_ONNX_FILES = ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx", "model_quantized.onnx")
_MAX_TOKENS = 256


class EmbedderError(ClosedInventoryError):
    """An embedder could not be loaded or did not answer."""


class Embedder(Protocol):
    @property
    def id(self) -> str:
        """Changes whenever the vectors would, since stored vectors are filed under it."""
        ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row for each text."""
        ...


def load_embedder(spec: str) -> Embedder:
    """The embedder for a hub name, a folder, `openai:NAME` or `openai:NAME@URL`."""
    try:
        if spec.startswith("openai:"):
            name, at, url = spec.removeprefix("openai:").partition("@http")
            return EndpointEmbedder(name, "http" + url if at else None)
        return OnnxEmbedder(spec.removeprefix("hf:"))
    except Exception as error:  # The hub, tokenizers and onnxruntime share no base class.
        raise EmbedderError(f"Cannot load the embedder: {_first_line(error)}") from error


class OnnxEmbedder:
    """A sentence-transformers model in ONNX form, which needs no torch."""

    def __init__(self, source: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        model = _find(source, _ONNX_FILES)
        self._tokenizer = Tokenizer.from_file(str(_find(source, ["tokenizer.json"])))
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.enable_padding()
        options = onnxruntime.SessionOptions()
        # Idle threads that spin would take the cores from a local language model.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
        pooling = model.parent.parent if model.parent.name == "onnx" else model.parent
        pooling /= "1_Pooling/config.json"
        self._first_token = pooling.exists() and json.loads(pooling.read_bytes()).get(
            "pooling_mode_cls_token"
        )
        with model.open("rb") as file:
            self.id = "onnx:" + hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def embed(self, texts: Sequence[str]) -> Vectors:
        encodings = self._tokenizer.encode_batch([text.encode(errors="replace").decode() for text in texts])
        mask = np.array([encoding.attention_mask for encoding in encodings], dtype=np.int64)
        inputs = {
            "input_ids": np.array([encoding.ids for encoding in encodings], dtype=np.int64),
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(mask),
        }
        states = self._session.run(
            None, {slot.name: inputs[slot.name] for slot in self._session.get_inputs()}
        )[0]
        if states.ndim == 3:
            states = states[:, 0] if self._first_token else (states * mask[..., None]).sum(1)
        return unit(states)


class EndpointEmbedder:
    def __init__(self, model: str, base_url: str | None) -> None:
        import openai

        key = os.environ.get("OPENAI_API_KEY") or "not-needed"
        self._client = openai.OpenAI(base_url=base_url, api_key=key, timeout=60)
        self._model = model
        url = urlsplit(str(self._client.base_url))
        self.id = f"openai:{model}@{url.netloc.rpartition('@')[2]}{url.path}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        import openai

        inputs = [text[: 8 * _MAX_TOKENS].encode(errors="replace").decode() or "-" for text in texts]
        try:
            data = self._client.embeddings.create(
                model=self._model, input=inputs, encoding_format="float"
            ).data
            return unit(np.array([row.embedding for row in data], dtype=np.float32).reshape(len(texts), -1))
        except (openai.OpenAIError, AttributeError, TypeError, ValueError) as error:
            cause = str(error).replace(self._client.api_key, "***")
            raise EmbedderError(f"The embedder {self.id} failed: {_first_line(cause)}") from None


def unit(vectors: NDArray[np.floating]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)


def _find(source: str, filenames: Sequence[str]) -> Path:
    """The first of these files in a folder or a hub repository, with no network call once it is cached."""
    if (folder := Path(source).expanduser()).is_dir():
        found = (folder / name for name in filenames if (folder / name).is_file())
    else:
        import huggingface_hub as hub

        cached = (hub.try_to_load_from_cache(source, name) for name in filenames)
        if path := next((path for path in cached if isinstance(path, str)), None):
            return Path(path)
        held = hub.list_repo_files(source)
        if "1_Pooling/config.json" in held:
            hub.hf_hub_download(source, "1_Pooling/config.json")
        found = (Path(hub.hf_hub_download(source, name)) for name in filenames if name in held)
    if first := next(found, None):
        return first
    raise FileNotFoundError(f"{source} has no {filenames[0]}")


def _first_line(error: object) -> str:
    return str(error).strip().partition("\n")[0][:300]
