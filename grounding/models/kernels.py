"""Faster linear layers for x86 processors, in the same float32.

By default torch multiplies with MKL, which rearranges the weights at every call and leaves AMD's widest
instructions unused. It also ships oneDNN, which `torch.compile` would use, but that needs a C++ compiler.
"""

import platform

import torch

_TYPICAL_TOKENS = 64


class _Linear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _TYPICAL_TOKENS)
        self._bias = linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs, self._weight, self._bias, "none", [], ""
        )
        return outputs


def use_onednn(model: torch.nn.Module) -> None:
    """Replace the model's linear layers, where this build of torch can."""
    operators = ("_reorder_linear_weight", "_linear_pointwise")
    if platform.machine() in ("x86_64", "AMD64") and all(hasattr(torch.ops.mkldnn, op) for op in operators):
        # By name, so that each old weight is freed before the next is copied.
        for name in [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]:
            parent, _, child = name.rpartition(".")
            owner = model.get_submodule(parent)
            setattr(owner, child, _Linear(getattr(owner, child)))
