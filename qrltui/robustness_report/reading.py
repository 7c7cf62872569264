"""From returns to intervals, and to where an agent breaks down."""

import numpy as np

from ..analysis.statistics import bootstrap, estimate_mean
from ..drawing.phrases import level_phrase, noise_title
from ..text import counted, format_return
from .results import Interval, Point, Robustness, Scan

ALLOWED_SHARE = 0.1


def make_point(
    level: float, returns: np.ndarray, exact: np.ndarray, kept_norm: float | None
) -> Point:
    """`returns` and `exact` are (seeds, episodes), from the same starts."""
    return Point(
        level=level,
        mean_return=returns.mean(),
        episode_interval=_over_episodes(returns),
        seed_interval=estimate_mean(returns.mean(axis=1)).interval,
        seed_returns=returns.mean(axis=1).tolist(),
        loss_interval=_over_episodes(exact - returns),
        kept_norm=kept_norm,
    )


def read(found: Robustness) -> None:
    """Judge the points so far. The allowed loss is a tenth of the exact return's size, or of its
    lead over the worst point if that is more, so that it suits negative returns too.
    """
    assert found.exact
    best = found.exact.mean_return
    points = [point for own in found.scans.values() for point in own.points]
    worst = min((point.mean_return for point in points), default=best)
    found.allowed_loss = ALLOWED_SHARE * max(abs(best), best - worst)
    for point in points:
        is_sure = point.loss_interval[0] > 0
        point.is_broken = is_sure and best - point.mean_return > found.allowed_loss
    for name, own in found.scans.items():
        if own.points:
            _read_scan(name, own, found)


def _read_scan(name: str, scan: Scan, found: Robustness) -> None:
    broken = next((point for point in scan.points if point.is_broken), None)
    held = scan.points[: scan.points.index(broken)] if broken else scan.points
    scan.holds_to = held[-1].level if held else None
    scan.breaks_at = broken.level if broken else None

    def at(point: Point) -> str:
        level = level_phrase(name, point.level) if name == "shots" else f"{point.level:g}"
        return f"{level} (return {format_return(point.mean_return)})"

    way = "down to" if name == "shots" else "up to"
    if not broken:
        text = f"holds {way} {at(held[-1])}, the harshest tried"
    elif broken.level == 0:
        shots = counted(found.at_shots, "shot")
        text = f"{shots} break it with no noise at all. Raise --at-shots"
    elif not held or held[-1].level == 0:
        text = f"breaks down at {at(broken)}, the mildest tried"
    else:
        text = f"holds {way} {at(held[-1])}, and breaks down at {at(broken)}"
    unsure = [point for point in held if point.loss_interval[1] > 2 * (found.allowed_loss or 0)]
    doubt = " More episodes might show a loss sooner." * bool(unsure)
    scan.reading = f"{noise_title(name).capitalize()}: {text}.{doubt}"


def _over_episodes(values: np.ndarray) -> Interval:
    interval = bootstrap(values.mean(axis=0)).interval
    assert interval
    return interval
