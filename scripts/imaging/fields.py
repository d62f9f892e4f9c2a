"""Random fields of view on which the cell detector is trained. No real recording has a part in them.

They vary far more than `simulate_movie` does: cortex, where cells displace a bright neuropil; cells that add
their light to a haze; one-photon tissue, where cells show only as they fire; and tissue without cells.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse
from scipy.signal import lfilter

STYLES = {"cortex": 0.4, "haze": 0.34, "one-photon": 0.11, "no cells": 0.15}
LOBES = np.array([2, 3, 4])


@dataclass
class Bodies:
    """Star-convex shapes. The logarithm of an outline's radius is a short Fourier series of the angle."""

    centres: np.ndarray
    radii: np.ndarray
    lobes: np.ndarray

    def outline(self, angles: np.ndarray) -> np.ndarray:
        """Bodies x angles."""
        waves = np.exp(1j * LOBES[:, None] * angles)
        return self.radii[:, None] * np.exp((self.lobes @ waves).real)


class Field:
    """One square field of `side` pixels, whose cells have about this `radius`."""

    def __init__(self, rng: np.random.Generator, side: int, radius: float) -> None:
        self.rng, self.side, self.radius = rng, side, radius
        self.style = rng.choice(list(STYLES), p=list(STYLES.values()))
        self.frames = 1 if self.style != "one-photon" and self.chance(0.25) else int(self.spread(9, 110))
        self.blur = max(radius * self.spread(0.05, 0.2), 0.4)
        if self.style == "one-photon" or (self.style == "haze" and self.chance(0.2)):
            self.blur = radius * rng.uniform(0.2, 0.42)
        self.together = rng.choice([0, rng.uniform(0, 0.6), 1], p=[0.6, 0.22, 0.18])
        self.cells = self.somata()
        self.movie = self.film()

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def spread(self, low: float, high: float, size: int | None = None) -> np.ndarray:
        return np.exp(self.rng.uniform(np.log(low), np.log(high), size))

    def texture(self, width: float) -> np.ndarray:
        """A smooth random image of unit variance."""
        k = 2 * np.pi * np.hypot(np.fft.fftfreq(self.side)[:, None], np.fft.rfftfreq(self.side))
        white = np.fft.rfft2(self.rng.standard_normal((self.side, self.side), np.float32))
        image = np.fft.irfft2(white * np.exp(-0.5 * (k * min(width, self.side / 5)) ** 2), (self.side,) * 2)
        return ((image - image.mean()) / image.std()).astype(np.float32)

    def lines(self, length: float, width: float) -> np.ndarray:
        """Winding lines of height 1, broken here and there: vessels or dendrites."""
        field = self.texture(length)
        distance = field / (np.hypot(*np.gradient(field)) + 1e-6)
        return np.exp(-((distance / width) ** 2)) * (self.texture(length) + self.rng.normal()).clip(0, 1)

    def bodies(self, centres: np.ndarray, radii: np.ndarray, oval: float) -> Bodies:
        depths = self.rng.uniform(0, [oval, oval / 3, oval / 5], (len(radii), 3))
        return Bodies(centres, radii, depths * np.exp(2j * np.pi * self.rng.random(depths.shape)))

    def scattered(self, coverage: float, radii: tuple[float, float], oval: float) -> Bodies:
        count = min(
            self.rng.poisson(coverage * self.side**2 / (np.pi * np.prod(radii) * self.radius**2)), 500
        )
        centres = self.rng.uniform(0, self.side, (count, 2))
        return self.bodies(centres, self.radius * self.spread(*radii, count), oval)

    def somata(self) -> Bodies:
        rng = self.rng
        coverage = rng.choice([self.spread(0.01, 0.15), rng.uniform(0.1, 0.45), 0.8], p=[0.2, 0.65, 0.15])
        wanted = min(rng.poisson(coverage * self.side**2 / (np.pi * self.radius**2)), 300)
        wanted *= self.style != "no cells"
        overlap = self.style != "cortex" and coverage < 0.5 and self.chance(0.5)
        least = self.radius * (rng.uniform(1, 1.5) if overlap else rng.uniform(1.7, 2.1))
        places = rng.uniform(-self.radius / 2, self.side + self.radius / 2, (6 * wanted, 2)) @ [1, 1j]
        free, chosen = np.ones(len(places), bool), []
        while free.any() and len(chosen) < wanted:
            chosen.append(places[free.argmax()])
            free &= np.abs(places - chosen[-1]) > least
        centres = np.column_stack([np.real(chosen), np.imag(chosen)])
        radii = self.radius * rng.lognormal(0, rng.uniform(0.04, 0.18), len(centres))
        return self.bodies(centres, radii, rng.uniform(0.03, 0.38))

    def draw(self, bodies: Bodies, blur: float, nuclei: np.ndarray | None = None) -> list[sparse.csr_array]:
        """Pixels x bodies: each body, and if their relative sizes are given, each nucleus."""
        count = len(bodies.radii)
        reach = int(1.35 * bodies.radii.max(initial=0) + 2 * blur + 1)
        dy, dx = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
        y, x = bodies.centres.round().astype(int).T[:, :, None] + np.array([dy, dx])[:, None]
        place = (x - bodies.centres[:, 1:] + 1j * (y - bodies.centres[:, :1])).astype(np.complex64)
        outline = bodies.outline(np.arctan2(dy, dx)).astype(np.float32)
        outline[:, len(dy) // 2] = bodies.radii
        depths = [outline - np.abs(place)]
        if nuclei is not None:
            aside = (
                bodies.radii
                * (1 - nuclei)
                * (self.rng.normal(0, self.rng.uniform(0, 0.4), (count, 2)) @ [1, 1j])
            )
            depths.append(
                nuclei[:, None] * np.sqrt(outline * bodies.radii[:, None]) - np.abs(place - aside[:, None])
            )
        lights = [0.5 + 0.5 * np.tanh(depth / (1.2 * blur), dtype=np.float32) for depth in depths]
        kept = (lights[0] > 0.01) & (np.minimum(y, x) >= 0) & (np.maximum(y, x) < self.side)
        where = (y * self.side + x)[kept], np.nonzero(kept)[0]
        return [sparse.csr_array((light[kept], where), (self.side**2, count)) for light in lights]

    def firing(self, centres: np.ndarray, silent: float) -> np.ndarray:
        """dF/F as sources x frames: lone spikes, mixed with a wave or a beat that all share."""
        rng, count, time = self.rng, len(centres), np.arange(self.frames)
        rates = self.spread(1.5, 12) / self.frames * rng.lognormal(0, 0.5, (count, 1))
        spikes = rng.poisson(rates, (count, self.frames)) * rng.uniform(0.5, 1.5, (count, self.frames))
        lone = lfilter([1], [1, -rng.uniform(0.2, 0.8)], spikes) if count else spikes
        lag = centres @ rng.normal(0, rng.choice([0, 4]) / self.side, 2)
        shared = np.exp(2 * np.cos(time * rng.uniform(0.2, 1.2) - lag[:, None]) - 2)
        size = rng.lognormal(0, rng.uniform(0.1, 0.8), count) * (rng.random(count) >= silent)
        return size[:, None] * ((1 - self.together) * lone + self.together * shared) * (self.frames > 1)

    def cortex(self) -> tuple[np.ndarray, np.ndarray]:
        """The resting neuropil, and the light of everything else as pixels x frames."""
        rng, r, count = self.rng, self.radius, len(self.cells.radii)
        grain = sum(
            self.texture(max(r * width, self.blur)) * rng.uniform(0.3, 1) for width in (0.12, 0.3, 0.8)
        )
        neuropil = np.exp(self.spread(0.04, 0.22) * grain)
        for _ in range(rng.integers(4)):
            neuropil += rng.uniform(0.1, 0.7) * self.lines(r * rng.uniform(1, 4), 1.3 * self.blur)
        body, nucleus = self.draw(
            self.cells, self.blur, rng.normal(rng.uniform(0.5, 0.75), 0.06, count).clip(0.35, 0.82)
        )
        rim = rng.uniform(0.75, 1.05) + self.spread(0.05, 0.6) * rng.lognormal(0, 1, count)
        core = rng.normal(rng.uniform(0.35, 0.75), 0.12, count).clip(0.2, 0.9) * np.sqrt(rim)
        filled = rng.random(count) < rng.uniform(0, 0.2)
        rim[filled] = core[filled] = 1.3 + rng.lognormal(0, 1, filled.sum())
        # Capillaries are small, sharp holes. Cells above and below the plane are faint, blurred ones.
        (holes,) = self.draw(self.scattered(rng.uniform(0, 0.015), (0.2, 0.5), 0.5), self.blur)
        (ghosts,) = self.draw(self.scattered(rng.uniform(0, 0.2), (0.5, 1), 0.4), self.blur + 0.2 * r)
        shade = holes @ rng.uniform(0.4, 0.95, holes.shape[1]) + ghosts @ rng.normal(
            0.1, 0.12, ghosts.shape[1]
        )
        # The focus is deep enough for some neuropil to show through each cell.
        depth = rng.uniform(0.55, 1, count)
        rim, core = rim * depth, core * depth
        neuropil = neuropil.ravel() * (1 - shade).clip(0.1) * (1 - body @ depth).clip(0)
        uneven = np.exp(rng.uniform(0.05, 0.3) * self.texture(r * rng.uniform(0.2, 0.5))).reshape(-1, 1)
        change = self.spread(0.15, 1.5) * self.firing(self.cells.centres, rng.uniform(0, 0.9))
        light = uneven * (body @ (rim[:, None] * (1 + change)) - nucleus @ (rim[:, None] * (1 + change)))
        light += nucleus @ (core[:, None] * (1 + rng.uniform(0.1, 1) * change))
        twigs = self.scattered(rng.uniform(0, 0.2), (0.15, 0.45), 0.7)
        glow = self.spread(0.05, 0.5) * rng.lognormal(0, 0.7, (len(twigs.radii), 1))
        light += self.draw(twigs, self.blur)[0] @ (
            glow + self.spread(0.1, 1.2) * self.firing(twigs.centres, 0.3)
        )
        return neuropil, light

    def haze(self) -> tuple[np.ndarray, np.ndarray]:
        rng, r, count = self.rng, self.radius, len(self.cells.radii)
        one_photon = self.style == "one-photon"
        body, nucleus = self.draw(self.cells, self.blur, rng.normal(rng.uniform(0.4, 0.65), 0.04, count))
        hollow = 0 if one_photon or self.chance(0.55) else rng.uniform(0.3, 0.9)
        resting = rng.uniform(0, 0.3) if one_photon or (self.frames > 1 and self.chance(0.12)) else 1
        silent = 0 if resting < 1 or self.chance(0.6) else rng.uniform(0, 1)
        change = self.spread(0.4, 2.5) * self.firing(self.cells.centres, silent)
        bright = rng.lognormal(0, rng.uniform(0.1, 0.5), (count, 1))
        uneven = np.exp(self.spread(0.01, 0.2) * self.texture(r * self.spread(0.1, 0.4))).reshape(-1, 1)
        light = uneven * ((body - hollow * nucleus) @ (bright * (resting + change)))
        grain = self.spread(0.025, 0.4) * self.texture(r * self.spread(0.12, 0.6))
        if one_photon:
            return self.spread(5, 40) * np.exp(grain.ravel() * 0.03), light
        level = self.spread(0.1, 5)
        return (level + grain.ravel() * min(2 * level, 1)).clip(0.02), light

    def lumps(self) -> tuple[np.ndarray, np.ndarray]:
        """Tissue whose cells are blurred away. Its activity does not keep to the lumps."""
        rng, r = self.rng, self.radius
        tissue = np.exp(self.spread(0.02, 0.5) * self.chance(0.85) * self.texture(r * self.spread(0.2, 1.6)))
        if self.chance(0.5):
            tissue *= 0.55 + 0.5 * np.tanh(
                (self.texture(r * self.spread(2, 6)) + rng.normal(0, 0.5)) * self.spread(2, 30)
            )
        y, x = np.indices(tissue.shape).reshape(2, -1, 1)
        lag = (rng.normal() * y + rng.normal() * x) / (r * self.spread(1.5, 20))
        time = np.arange(self.frames) * rng.uniform(0.2, 1.2)
        wave = np.cos(lag) * np.cos(time) + np.sin(lag) * np.sin(time)
        return tissue.ravel(), self.spread(0.005, 0.7) * tissue.reshape(-1, 1) * wave

    def film(self) -> np.ndarray:
        """Frames x rows x columns, with a changing background, shading, vessels, a tremor and shot noise."""
        rng, r = self.rng, self.radius
        background, light = {"cortex": self.cortex, "no cells": self.lumps}.get(self.style, self.haze)()
        modes = np.column_stack([self.texture(r * self.spread(1.5, 8)).ravel() for _ in range(3)])
        swell = self.spread(0.002, 0.02 if self.style == "one-photon" else 0.06) * rng.normal(
            size=(3, self.frames)
        )
        light = light + background[:, None] * (1 + modes @ swell)
        movie = np.ascontiguousarray(light.T, np.float32).reshape(-1, self.side, self.side)
        if self.style != "no cells" and self.frames > 1 and self.chance(0.4):
            change = (movie - movie.mean(axis=0))[:, ::4, ::4]
            glow = ndimage.gaussian_filter(change, r * rng.uniform(0.4, 1), axes=(1, 2))
            rows = np.maximum(1 - np.abs(np.arange(self.side)[:, None] / 4 - np.arange(glow.shape[1])), 0)
            rows = (rows / rows.sum(axis=1, keepdims=True)).astype(np.float32)
            movie += np.float32(rng.uniform(0.3, 2)) * (rows @ glow @ rows.T)
        movie *= np.exp(
            self.spread(0.02, 0.15 if self.style == "one-photon" else 0.5)
            * self.texture(r * self.spread(3, 10))
        )
        for _ in range(rng.poisson({"haze": 0.2, "one-photon": 2}.get(self.style, 0.6))):
            depth = rng.uniform(0.03, 0.3) if self.style == "one-photon" else rng.uniform(0.2, 0.7)
            movie *= 1 - depth * self.lines(r * rng.uniform(3, 8), r * self.spread(0.3, 1.2))
        if self.chance(0.4):
            tremor = rng.normal(0, self.spread(0.02, 0.25), (self.frames, 2)).astype(np.float32)
            movie += np.tensordot(tremor, np.gradient(movie.mean(axis=0)), 1)
        photons = self.spread(2, 400) * (1 if self.frames > 1 else self.spread(3, 100)) * (5 / r) ** 0.5
        photons *= {"cortex": 2, "one-photon": 10}.get(self.style, 1)
        noise = rng.standard_normal(movie.shape, np.float32)
        if self.chance(0.3):
            # Frames that were registered or resampled have noise that neighbours share.
            noise += np.float32(rng.uniform(0, 0.5)) * np.roll(noise, 1, axis=2)
            noise += np.float32(rng.uniform(0, 0.5)) * np.roll(noise, 1, axis=1)
        return movie + noise * np.sqrt((movie.clip(0) + np.float32(0.02)) / np.float32(photons))
