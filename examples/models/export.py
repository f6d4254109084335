#!/usr/bin/env python3
"""Writes NAME.mlir for each named model, with an input NAME.x.npy and PyTorch's
result NAME.y.npy. A name may end in -tosa, or in -dynamic for any batch size."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch_mlir import fx
from torch_mlir.compiler_utils import run_pipeline_with_repro_report
from zoo import MODELS


def to_mlir(model: torch.nn.Module, x: torch.Tensor, form: str) -> str:
    for part in model.modules():
        # torch-mlir imports only the buffers of the state_dict.
        part._non_persistent_buffers_set.clear()
    module = fx.export_and_import(
        model,
        x,
        func_name="forward",
        output_type="tosa" if form == "tosa" else "linalg-on-tensors",
        dynamic_shapes=[{0: torch.export.Dim.AUTO}] if form == "dynamic" else None,
    )
    # Scans, sorts and scatters come in a dialect that only torch-mlir has.
    run_pipeline_with_repro_report(
        module,
        "builtin.module(func.func(tm-tensor-bufferize,tm-tensor-to-loops),buffer-deallocation-pipeline)",
        "lowering tm_tensor",
    )
    return str(module)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", metavar="NAME", help=", ".join(MODELS))
    parser.add_argument("--folder", type=Path, default=Path())
    options = parser.parse_args()
    for name in options.names:
        base, _, form = name.partition("-")
        if base not in MODELS or form not in ["", "tosa", "dynamic"]:
            parser.error(f"there is no model {name}")
        torch.manual_seed(0)
        model, x = MODELS[base](True)
        text = to_mlir(model.eval(), x, form)
        if form == "dynamic":
            x = torch.cat([x, -x[:1]])
        (options.folder / f"{name}.mlir").write_text(text)
        np.save(options.folder / f"{name}.x.npy", x.numpy())
        np.save(options.folder / f"{name}.y.npy", model(x).detach().numpy())


if __name__ == "__main__":
    main()
