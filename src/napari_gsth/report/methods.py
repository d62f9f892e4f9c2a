"""A methods paragraph that states what was done to this recording, and nothing that was not."""

import numpy as np

from ..drawing.shapes import embedding_name
from ..dynamics.embeddings import fitted_frames
from ..imaging.baseline import MIN_WINDOW_FRAMES
from ..result import Result

NETWORK = "a convolutional network that was trained on simulated fields"
NORMALISATIONS = {
    "z-score": "Each trace was z-scored over time, after removing a cubic trend.",
    "compressed": "Each trace was z-scored after removing a cubic trend, and compressed by an arcsinh.",
    "across cells": "Each trace was taken relative to its minimum, and each frame was z-scored across cells.",
}
SPIKES = "The signal analysed was the firing inferred from dF/F by non-negative AR(1) deconvolution."
FEATURES = {
    "signed": "Each frame was described by its signed activity beside 16 geometric scattering coefficients "
    "on this graph (wavelets as Chebyshev polynomials of degree 11), pooled over clusters of nodes, "
    "and reduced to principal components.",
    "published": "Each frame was described by 16 geometric scattering coefficients a node, "
    "and reduced to principal components.",
    "traces": "The traces were reduced to principal components, without scattering.",
}


def methods_paragraph(result: Result) -> str:
    """What a paper would say of the run, up to the optional analyses."""
    summary, settings = result.summary, result.settings
    rate = f" at {summary.frame_rate:.4g} Hz" if summary.frame_rate else ""
    sentences = [
        f"The recording ({summary.n_frames:,} frames{rate}) was analysed by geometric scattering trajectory "
        f"homology with napari-gsth {summary.versions['napari-gsth']} (seed {settings.seed}).",
        *_extraction(result),
        *([SPIKES] if settings.traces.signal == "spikes" else []),
        *_selection(result),
        NORMALISATIONS[str(summary.chosen["normalisation"])],
        _graph(result),
        FEATURES[settings.scattering.features],
        _trajectory(result),
        *_loops(result),
    ]
    return " ".join(sentences)


def _extraction(result: Result) -> list[str]:
    summary, settings = result.summary, result.settings
    count = f"{summary.n_cells:,} {summary.nodes}"
    if result.shifts.empty:
        taken = summary.chosen.get("table_neuropil")
        less = f", and {taken:g} times the changes of their neuropil traces were subtracted" if taken else ""
        return [f"The traces of {count} were supplied{less}."]
    width, segmenter = (
        summary.chosen.get("diameter_px"),
        summary.chosen.get("segmenter", settings.cells.method),
    )
    if width is None:
        found = "The outlines were supplied"
    elif summary.nodes == "regions":
        found = f"The tissue was divided into square regions {width:g} pixels wide"
    else:
        how, least = f"Cellpose (model {settings.cells.cellpose_model})", settings.cells.min_confidence
        if segmenter != "cellpose":
            learned = "segmenter" in summary.chosen  # format 1 had a detector of shapes, and did not name it
            taught = " and on cells outlined by the user" if settings.cells.model else ""
            how = (
                f"{NETWORK}{taught}, at a confidence of {least:g} or more"
                if learned
                else "the built-in detector"
            )
        found = f"Cells about {width:.3g} pixels wide were segmented by {how}"
    found += ", and kept with any corrections made by hand." if summary.own_outlines else "."
    return [*_motion(result), found, *_traces(result, count)]


def _motion(result: Result) -> list[str]:
    if not result.is_steadied:
        return ["Motion was not corrected."]
    offset, channel = result.summary.chosen.get("scan_offset_px"), result.settings.motion.channel
    how = "rigid shifts" if result.warps is None else "rigid shifts and a smooth non-rigid warp of each frame"
    where = "" if channel is None else f", measured in channel {channel}"
    lines = (
        [f"An offset of {offset:g} pixels between the scan's odd and even lines was removed."]
        if offset
        else []
    )
    return [*lines, f"Motion was corrected by {how}{where}."]


def _traces(result: Result, count: str) -> list[str]:
    settings, chosen = result.settings.traces, result.summary.chosen
    are_cells = result.summary.nodes == "cells"
    # Format 1 has no record of the share, and knew no unmixing.
    share = chosen.get("neuropil", settings.neuropil if are_cells else 0)
    unmixed = (
        "neuropil" in chosen and settings.unmix and are_cells and result.summary.n_frames >= MIN_WINDOW_FRAMES
    )
    how = (
        "fitted by least squares to the weighted, overlapping footprints of"
        if unmixed
        else "averaged within each of"
    )
    neuropil = f", less up to {share:g} times the changes of the surrounding neuropil" if share else ""
    sentences = [f"Fluorescence was {how} {count}{neuropil}."]
    if offset := chosen.get("camera_offset"):
        whence = ", estimated from the photon transfer curve," if settings.camera_offset is None else ""
        if "camera_offset_in_file" in chosen:
            whence = ", as the file states it,"
        sentences.append(f"A camera offset of {offset:.5g}{whence} was subtracted.")
    if settings.ratio_channel is not None:
        sentences.append(f"Each trace was divided by that of channel {settings.ratio_channel}.")
    return sentences


def _selection(result: Result) -> list[str]:
    chosen, sentences = result.settings.selection, []
    first = result.settings.input.start_frame
    if first or result.settings.input.stop_frame:
        sentences.append(f"Frames {first} to {first + result.summary.n_frames - 1} of the source were read.")
    if (clock := result.clock) and np.any(np.diff(clock.times) * clock.frame_rate > 1.5):
        sentences.append(
            "By the timestamps, dropped frames were interpolated, and no window spanned a pause."
        )
    if chosen.groups:
        sentences.append(f"Only the cells of {', '.join(chosen.groups)} were analysed.")
    if rejected := len(result.annotations.rejected):
        sentences.append(f"Cells rejected by the user ({rejected}) were left out.")
    if chosen.intervals:
        sentences.append(f"Only the frames of {', '.join(chosen.intervals)} were analysed.")
    if bad := result.frames["bad"].sum():
        sentences.append(f"Blank or displaced frames ({bad}) were interpolated or, in longer runs, left out.")
    return sentences


def _graph(result: Result) -> str:
    graph, unit = result.settings.graph, "µm" if result.summary.pixel_size_um else "pixels"
    if result.edges.empty:
        return "The graph had no edges."
    rules = {
        "delaunay": "neighbours in a Delaunay triangulation, without its overlong edges",
        "touching": "those that touch",
        "nearest": f"each to its {graph.neighbours} nearest",
        "radius": "those within " + (f"{graph.radius:g} {unit}" if graph.radius else "an estimated radius"),
    }
    size = f"{len(result.edges):,} edges"
    if graph.edges:
        return f"A graph of {size} was supplied."
    return f"The {result.summary.nodes} formed a graph of {size}, joining {rules[graph.method]}."


def _trajectory(result: Result) -> str:
    settings, window = result.settings.trajectory, result.summary.chosen["window_frames"]
    what = "Frames" if window == 1 else f"Delay windows of {window} frames"
    if settings.method == "autoencoder":
        trained = "another recording of the same cells" if settings.map else "this recording"
        return f"{what} were laid out in three dimensions by a topological autoencoder trained on {trained}."
    fitted = fitted_frames(settings.method, settings.quick)
    sampled = fitted and result.analysed.sum() > fitted
    how = f", fitted to {fitted:,} of them" if sampled else ""
    return f"{what} were laid out in three dimensions by {embedding_name(result)}{how}."


def _loops(result: Result) -> list[str]:
    loops = result.settings.loops
    if not loops.test:
        return [
            "Vietoris-Rips persistent homology (H0 and H1, mod 2) was computed on this trajectory. "
            "Its longest bars are listed without a test of significance."
        ]
    windows = f"of {loops.window_frames} frames" if loops.window_frames else "of several lengths"
    searches = "several loops" if loops.window_frames else "several loops at several window lengths"
    causes = "lighting, focus, warping or motion" if result.has_landmarks else "lighting, focus or warping"
    excepted = "" if result.shifts.empty else f", unless the movie's {causes} accounted for it"
    return [
        f"Loops were sought in delay embeddings of the leading principal components, with windows {windows}, "
        "by Vietoris-Rips persistent homology (H1, mod 2) of landmark windows, and each frame took its phase "
        "from the bar's circular coordinate.",
        f"The first loop was tested against up to {loops.surrogates} surrogates, later ones against more. "
        "Made from shuffled innovations, they keep the covariance, transients and broad spectrum but have no "
        "rhythm or order.",
        "Its laps had to add up in step, and several nodes had to take part. "
        "Order did not count where one drive, through indicators of unequal speed, could explain it.",
        f"P-values were corrected for the search for {searches}.",
        *_rings(result),
        f"A loop was called significant at p ≤ {loops.alpha:g}{excepted}.",
    ]


def _rings(result: Result) -> list[str]:
    if "rings" not in result.summary.scores:
        return []
    sentences = [
        "Rings of states were sought as closed principal curves through the smoothed activity, projected on "
        "the patterns of the same components. Sign tests asked whether the activity passed round the curve "
        "more often than it cut across, and whether it crossed the least travelled place more often than "
        "jumps would explain. A ring also had to be an H1 bar, and no mere switching between held states. "
        "The significance level was shared between the kinds of loop."
    ]
    if any(loop.ring and loop.ring.torus for loop in result.loops):
        sentences.append(
            "Two rings in the same cells were called a torus where they enclosed one clear H2 bar."
        )
    return sentences
