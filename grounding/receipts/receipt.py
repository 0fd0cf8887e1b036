"""What a receipt says, and the exact bytes that are signed."""

import base64
import hashlib
import json
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from grounding._inventory import InputError
from grounding.trace import Trace

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

FORMAT = 1
LINE_START = b'{"receipt":{'


class Decision(BaseModel, frozen=True, extra="forbid"):
    """Digests and verdicts. It holds none of the question's or the answer's words."""

    inventory: str
    policy: str
    question: str
    answer: str
    """What the caller was given."""
    draft: str | None = None
    """The last reply that was checked, if that is something else."""
    status: str
    decision: Literal["proceed", "retry", "escalate"]
    trust: str
    """In decimals, as text: languages differ in how they write a float."""
    items: tuple[str, ...] = ()
    """Their ids."""
    findings: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    """The kind of each finding, the verdict on each claim, and the kind of each flag."""


class Receipt(Decision, frozen=True, extra="forbid"):
    format: Literal[1] = 1
    number: int
    time: str
    previous: str | None
    """The digest of the receipt before it in the log."""
    key: str
    """The signer's public key, in hex."""
    signature: str = ""

    @property
    def signed_bytes(self) -> bytes:
        return canonical(self.model_dump(mode="json", exclude={"signature"}))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.signed_bytes).hexdigest()

    @property
    def line(self) -> bytes:
        return b'{"receipt":%s,"signature":"%s"}\n' % (self.signed_bytes, self.signature.encode())

    def signed(self, key: "Ed25519PrivateKey") -> "Receipt":
        return self.model_copy(update={"signature": base64.b64encode(key.sign(self.signed_bytes)).decode()})

    def is_signed_by(self, key: "Ed25519PublicKey") -> bool:
        from cryptography.exceptions import InvalidSignature

        try:
            signature = base64.b64decode(self.signature, validate=True)
            key.verify(signature, self.signed_bytes)
        except (InvalidSignature, ValueError):
            return False
        return base64.b64encode(signature).decode() == self.signature


def read_receipt(line: bytes) -> Receipt | None:
    """None unless the line is a receipt in its one true spelling, which leaves no room for unsigned content."""
    try:
        fields = json.loads(line)
        if fields["receipt"]["format"] > FORMAT:
            raise InputError("The log holds receipts of a newer closed-inventory. Upgrade to read it.")
        receipt = Receipt(**fields["receipt"], signature=fields["signature"])
        return receipt if receipt.line.rstrip() == line.rstrip(b"\r\n") else None
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def is_torn(line: bytes) -> bool:
    """Whether a last line is what a writer that died leaves: the start of a receipt, or blocks never filled."""
    written = line.rstrip(b"\0")
    return (
        not line.endswith(b"\n")
        and LINE_START.startswith(written[: len(LINE_START)])
        and not read_receipt(line)
    )


def canonical(value: Any) -> bytes:
    """For ASCII keys and no floats, as in a receipt, this is RFC 8785."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return text.encode(errors="surrogatepass")


def digest_of(text: str) -> str:
    """SHA-256 of the text in UTF-8, as a receipt holds it for a question or an answer."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def policy_digest(trace: Trace) -> str:
    """What a receipt holds as its `policy`."""
    policy = trace.model_dump(mode="json", include={"settings", "policy", "where", "model", "embedder"})
    return digest_of(json.dumps(policy, sort_keys=True, separators=(",", ":")))
