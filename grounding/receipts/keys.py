"""Ed25519 keys, as PEM files that OpenSSL also reads."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from grounding._inventory import ClosedInventoryWarning, InputError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey


def create_keys(path: str | os.PathLike[str]) -> Path:
    """Write a private key that only its owner can read. Returns the path of the public key beside it."""
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    private, public = Path(path), Path(f"{path}.pub")
    if taken := next((each for each in (private, public) if each.exists()), None):
        raise InputError(f"{taken} exists, and a key is never overwritten. Choose another name.")
    if not private.parent.is_dir():
        raise InputError(f"Cannot write a key to {path}. Give a file in a folder that exists.")
    key = Ed25519PrivateKey.generate()
    _write(private, key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()), 0o600)
    _write(
        public, key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo), 0o644
    )
    return public


def _write(path: Path, content: bytes, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def load_private_key(path: str | os.PathLike[str]) -> "Ed25519PrivateKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        key = load_pem_private_key(_read(path), password=None)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(
            f"{path} is not an unencrypted Ed25519 private key. Make one with `grounding receipts key`."
        )
    if os.name == "posix" and Path(path).stat().st_mode & 0o077:
        warnings.warn(
            f"Other users can read {path}. Run: chmod 600 {path}", ClosedInventoryWarning, stacklevel=3
        )
    return key


def load_public_key(path: str | os.PathLike[str]) -> "Ed25519PublicKey":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        key = load_pem_public_key(_read(path))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InputError(f"{path} is not an Ed25519 public key. Give the file that ends in .pub.")
    return key


def _read(path: str | os.PathLike[str]) -> bytes:
    if "-----BEGIN" in str(path):
        raise InputError("Give the path of the key's file, not the key itself.")
    try:
        with Path(path).open("rb") as file:
            return file.read(10_000)
    except OSError as error:
        raise InputError(f"Cannot read the key {path}: {error.strerror}.") from None
