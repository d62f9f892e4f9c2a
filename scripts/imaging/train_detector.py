"""Train the cell detector on simulated fields, and write its weights into the package. Needs PyTorch.

python scripts/imaging/train_detector.py [--fields 4000] [--steps 6000] [--examples FILE.npz]
"""

import argparse
from pathlib import Path

import numpy as np
from fields import Field

from napari_gsth.imaging.segmentation.network import CONTEXT_LAYERS, DILATIONS, RAYS, WEIGHTS
from napari_gsth.imaging.segmentation.views import RADIUS, plane_images, view
from napari_gsth.imaging.summary import summarize

SIDE = 80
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
    wanted = np.zeros((SIDE // 2, SIDE // 2, 4 + RAYS))
    wanted[..., 1] = 1
    if len(field.cells.radii):
        radii = field.cells.radii / spacing
        places = 2 * np.moveaxis(np.indices(wanted.shape[:2]), 0, -1) + 0.5
        ways = field.cells.centres / spacing - places[:, :, None]
        distances = np.hypot(ways[..., 0], ways[..., 1])
        nearest, distance = distances.argmin(axis=2), distances.min(axis=2)
        odd = np.abs(np.log(radii / RADIUS))[nearest]
        wanted[..., 0] = (3 - distance).clip(0, 1) * (odd < np.log(FOUND))
        wanted[..., 1] = (odd < np.log(FOUND)) | (odd > np.log(REFUSED)) | (distance > 4)
        wanted[..., 2:4] = np.take_along_axis(ways, nearest[..., None, None], 2)[:, :, 0] / RADIUS
        rays = field.cells.outline(2 * np.pi * np.arange(RAYS) / RAYS)
        wanted[..., 4:] = np.log(rays / spacing / RADIUS)[nearest]
    return seen.astype(np.float16), wanted.astype(np.float16)


def turned(seen: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A batch under one of the square's eight symmetries, the ways and rays with it."""
    ray = np.arange(RAYS)
    for _ in range(rng.integers(4)):
        seen, wanted = (np.flip(each, 1).swapaxes(1, 2) for each in (seen, wanted))
        wanted = wanted[..., np.r_[0, 1, 3, 2, 4 + (ray - RAYS // 4) % RAYS]] * np.r_[
            1, 1, 1, -1, [1] * RAYS
        ].astype("f4")
    if rng.integers(2):
        seen, wanted = (each.swapaxes(1, 2) for each in (seen, wanted))
        wanted = wanted[..., np.r_[0, 1, 3, 2, 4 + (RAYS // 4 - ray) % RAYS]]
    return seen, wanted


def train(seen: np.ndarray, wanted: np.ndarray, steps: int) -> dict[str, np.ndarray]:
    """The weights as `network.predict` reads them: rows x columns x inputs x outputs."""
    import torch
    from torch import nn
    from torch.nn import functional

    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    hidden = [nn.Conv2d(CHANNELS, CHANNELS, 3, padding=gap, dilation=gap) for gap in DILATIONS]
    layers = nn.ModuleList([nn.Conv2d(5, CHANNELS, 4, 2, 1), *hidden, nn.Conv2d(CHANNELS, 3 + RAYS, 1)])
    contexts = {n: nn.Parameter(torch.zeros(CHANNELS, CHANNELS)) for n in CONTEXT_LAYERS}
    parameters = [*layers.parameters(), *contexts.values()]
    layers.to(memory_format=torch.channels_last)
    layers[-1].weight.data *= 0.1
    layers[-1].bias.data[0] = -3
    optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, steps, pct_start=0.08, cycle_momentum=False
    )
    losses = []
    for step in range(1, steps + 1):
        chosen = rng.integers(len(seen), size=BATCH)
        batch = turned(seen[chosen].astype("f4"), wanted[chosen].astype("f4"), rng)
        values, truth = (torch.from_numpy(np.ascontiguousarray(each)).permute(0, 3, 1, 2) for each in batch)
        with torch.autocast("cpu", torch.bfloat16):
            values = layers[0](values).relu()
            for n, layer in enumerate(hidden, 1):
                values = values + layer(values).relu()
                if n in contexts:
                    values = values + (values.mean((2, 3)) @ contexts[n].T)[..., None, None]
            values = layers[-1](values)
        values = values.float()
        doubt = functional.binary_cross_entropy_with_logits(values[:, 0], truth[:, 0], truth[:, 1])
        errors = (values[:, 1:] - truth[:, 2:]).abs()
        misfit = (truth[:, 0] * (errors[:, :2].mean(1) + 2 * errors[:, 2:].mean(1))).mean()
        optimiser.zero_grad()
        (doubt + 2 * misfit).backward()
        nn.utils.clip_grad_norm_(parameters, 0.5)
        optimiser.step()
        schedule.step()
        losses.append((doubt.item(), misfit.item()))
        if step % 500 == 0:
            print(step, np.mean(losses[-500:], axis=0).round(4), flush=True)
    weights = {f"kernel{n}": layer.weight.permute(2, 3, 1, 0) for n, layer in enumerate(layers)}
    weights |= {f"bias{n}": layer.bias for n, layer in enumerate(layers)}
    weights |= {f"context{n}": matrix for n, matrix in contexts.items()}
    return {name: values.detach().numpy().astype(np.float16, order="C") for name, values in weights.items()}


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
