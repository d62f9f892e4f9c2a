"""Train the cell detector on simulated fields, and write its weights into the package. Needs `learn`.

python scripts/imaging/train_detector.py [--fields 6000] [--steps 10000] [--examples FILE.npz]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from fields import Field

from napari_gsth.imaging.segmentation.network import CONTEXT_LAYERS, DILATIONS, RAYS, WEIGHTS
from napari_gsth.imaging.segmentation.teaching import SIDE, targets, turned
from napari_gsth.imaging.segmentation.views import RADIUS, plane_images, view
from napari_gsth.imaging.summary import summarize
from napari_gsth.learn.segmenter import Detector

CHANNELS = 32
BATCH = 8
# Cells within the first factor of the standard radius are to be found, and those past the second are not.
# That is how the detector comes to tell the cells' size.
FOUND, REFUSED = 1.55, 2.0
OTHER_SIZE_SHARE = 0.12


def example(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A view, and at half its resolution: the confidence wanted, its weight, the way and the rays."""
    rng = np.random.default_rng(seed)
    spacing, size = np.exp(rng.uniform(np.log(0.45), np.log(1.7))), rng.lognormal(0, 0.14)
    if rng.random() < OTHER_SIZE_SHARE:
        size = rng.uniform(1.8, 3.5) ** (rng.choice([-1, 1]) if spacing > 0.9 else 1)
    field = Field(rng, int(SIDE * spacing) + 2, RADIUS * spacing * size)
    seen = view(plane_images(summarize(field.movie))[0], spacing)[:SIDE, :SIDE]
    rays = field.cells.outline(2 * np.pi * np.arange(RAYS) / RAYS)
    wanted = targets((SIDE, SIDE), field.cells.centres / spacing, rays / spacing)
    odd, distance = np.exp(np.abs(wanted[..., 4:].mean(axis=2))), RADIUS * np.hypot(*wanted[..., 2:4].T).T
    wanted[..., 0] *= odd < FOUND
    wanted[..., 1] = (odd < FOUND) | (odd > REFUSED) | (distance > 4)
    return seen.astype(np.float16), wanted.astype(np.float16)


def untrained(rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Kernels are rows x columns x inputs x outputs."""
    shapes = [(4, 4, 5, CHANNELS), *[(3, 3, CHANNELS, CHANNELS)] * len(DILATIONS), (1, 1, CHANNELS, 3 + RAYS)]
    weights = {f"context{layer}": np.zeros((CHANNELS, CHANNELS)) for layer in CONTEXT_LAYERS}
    for layer, shape in enumerate(shapes):
        kernel, bias = (rng.uniform(-1, 1, size) / np.sqrt(np.prod(shape[:3])) for size in (shape, shape[3]))
        weights |= {f"kernel{layer}": kernel, f"bias{layer}": bias}
    kernel *= 0.1
    bias[0] = -3  # few places are centres
    return weights


def train(seen: np.ndarray, wanted: np.ndarray, steps: int) -> dict[str, np.ndarray]:
    rng, losses = np.random.default_rng(0), []
    detector = Detector(untrained(rng), DILATIONS)
    optimiser = torch.optim.AdamW(detector.parameters(), betas=(0.9, 0.98), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, steps, pct_start=0.08, cycle_momentum=False
    )
    for step in range(1, steps + 1):
        chosen = rng.integers(len(seen), size=BATCH)
        with torch.autocast("cpu", torch.bfloat16):
            loss = detector.loss(turned(seen[chosen], wanted[chosen], rng))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(detector.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 500 == 0:
            print(f"step {step}: loss {np.mean(losses[-500:]):.4f}", flush=True)
    return {name: values.astype(np.float16) for name, values in detector.to_arrays().items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=6000)
    parser.add_argument("--steps", type=int, default=10000)
    parser.add_argument("--examples", type=Path, help="keeps the simulated fields for the next training")
    args = parser.parse_args()
    if args.examples and args.examples.exists():
        seen, wanted = np.load(args.examples).values()
    else:
        seen, wanted = map(np.array, zip(*map(example, range(args.fields)), strict=True))
        if args.examples:
            np.savez(args.examples, seen, wanted)
    np.savez(WEIGHTS, **train(seen, wanted, args.steps))
