"""A quick high-breakdown fit: the model that the bulk of the rows supports.

Concentration steps (Rousseeuw and Van Driessen, 2006) run from two starts: the fit as it is, and
a fit to the rows nearest the centre, which bad predictor values cannot reach.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from auditor.arrays import Floats, Mask
from auditor.engine.hashing import thinned
from auditor.model.evaluate import numbers
from auditor.model.fitted import Block, Model
from auditor.model.formula import without_basis
from auditor.stats.algebra import inverse_root

SCREEN_ROWS = 3_000
KEPT_SHARE = 0.75


@dataclass(frozen=True)
class Screen:
    model: Model
    sigma: float
    df: int
    spread: Floats  # takes a row of q to the standard error of its prediction, over sigma
    cutoff: float  # rows further out than this were set aside
    coarse: bool  # whether the response takes a few values, or one value very often

    def leverage(self, block: Block) -> Floats:
        """Of rows that this screen's model scored, relative to the bulk."""
        reach = block.q @ self.spread
        return np.einsum("ij,ij->i", reach, reach)

    def distances(self, block: Block) -> Floats:
        """How far those rows lie from the bulk, in standard errors of their prediction."""
        leverage, family = self.leverage(block), self.model.family
        distances = misfits(block) / (self.sigma * np.sqrt(1 + leverage))
        if family.linear or block.root_weights is None:
            return distances
        # Far out, the link bends too much for that, so take the best case within three errors.
        margin = 3 * self.sigma * np.sqrt(leverage) / block.root_weights
        with np.errstate(all="ignore"):
            ends = [family.link.inverse(block.linear + sign * margin) for sign in (-1, 1)]
            nearest = np.clip(block.y, *np.sort(ends, axis=0))
            share = np.nan_to_num(
                family.deviance(block.y, nearest) / family.deviance(block.y, block.fitted)
            )
        if family.probabilities:
            # Beyond this margin the bulk does not know the odds.
            distances = distances * (np.abs(margin) < 3)
        return np.maximum(distances, misfits(block) * np.sqrt(np.abs(share)) / self.sigma)


def misfits(block: Block) -> Floats:
    """Absolute deviance residuals."""
    return np.abs(block.errors) if block.model.family.linear else np.sqrt(block.deviances)


def screen(sample: Block) -> Screen:
    rank = sample.model.geometry.rank
    block = sample[thinned(sample.rows, max(SCREEN_ROWS, 10 * rank))]
    n, family = len(block), block.model.family
    keep = min(max(int(KEPT_SHARE * n), (n + 3 * rank) // 2), n)
    commonest = np.unique(block.y, return_counts=True)[1].max()
    coarse = bool(family.discrete or commonest > (n / 2 if family.normal else max(n / 5, 5)))
    if coarse:
        # Trimming the worst fits of a coarse response would trim all of its rarer outcome.
        best = _refit(block, _central(block, int(0.9 * n)), 4)
    else:
        starts = [block, _refit(block, _central(block, keep), 3)]
        fits = [_concentrated(start, keep) for start in starts]
        best = min(fits, key=lambda fit: np.sort(misfits(fit) ** 2)[:keep].sum())
    cutoff = float(np.clip(-special.ndtri(0.25 / sample.model.n), 2.5, 4.5))
    sigma = _typical(best, coarse, n - int(commonest))
    inside = (misfits(best) <= cutoff * sigma) | _least(misfits(best), n // 2 + 1)
    for _ in range(4):
        best = _refit(best, inside, 2)
        df = max(int(inside.sum()) - rank, 1)
        if not family.fixed_dispersion:
            sigma = float(np.sqrt(best.errors[inside] @ best.errors[inside] / df))
        sigma = max(sigma, 1e-9 * sample.model.sigma)
        # Directions that the bulk says nothing about keep the fit to all rows.
        found = Screen(best.model, sigma, df, inverse_root(best.q[inside]), cutoff, coarse)
        distances = np.nan_to_num(found.distances(best))
        inside, before = (distances <= cutoff) | _least(distances, n // 2 + 1), inside
        if (inside == before).all():
            break
    return found


def _typical(block: Block, coarse: bool, rare: int) -> float:
    """A scale that a quarter of wild rows cannot inflate, allowing for the fit's own optimism."""
    model = block.model
    if coarse and not model.family.fixed_dispersion:
        # Here the rare outcomes carry the variance, so only the worst few of them are left out.
        squares = np.sort(block.errors**2)[: len(block) - max(rare // 20, 1)]
        return float(np.sqrt(squares.mean())) or model.sigma
    if coarse:
        return max(1.0, float(np.median(misfits(block)) / 0.6745)) if model.family.counts else 1.0
    small_sample = 1 + 2 * model.geometry.rank / max(len(block) - model.geometry.rank, 1)
    return float(np.median(misfits(block)) / 0.6745 * small_sample) or model.sigma


def _concentrated(block: Block, keep: int) -> Block:
    for _ in range(5):
        block = _refit(block, _least(misfits(block), keep), 1)
    return block


def _central(block: Block, keep: int) -> Mask:
    design = block.model.design
    # A spline's end columns are far from their median in just the rows that support them.
    numeric = (without_basis(f) for f in design.formula.factors if f not in design.levels)
    x = np.array(
        [np.zeros(len(block)), *(numbers(f, block.frame, design.states) for f in numeric)]
    ).T
    centre = np.median(x, axis=0)
    distances = np.abs(x - centre)
    spread = np.median(distances, axis=0)
    # Dummies and other columns that are mostly one value have no centre to stray from.
    scaled = distances / np.where(spread > 1e-9 * distances.max(axis=0), spread, np.inf)
    return _least(scaled.max(axis=1), keep)


def _least(values: Floats, keep: int) -> Mask:
    return values <= np.partition(values, keep - 1)[keep - 1]


def _refit(block: Block, among: Mask, iterations: int) -> Block:
    model = block.model
    for _ in range(1 if model.family.linear else iterations):
        q = block.q[among]
        root = inverse_root(q)
        step = root @ (root.T @ (q.T @ block.errors[among]))
        if not model.family.linear:
            # A step that moves the bulk's linear predictor by several units is an overshoot.
            moves = np.abs(block.cases.x[among] @ (model.geometry.whitener @ step))
            step /= max(1, np.quantile(moves, 0.9) / 2)
        moved = Block(block.model.moved(step), block.cases)
        if model.family.linear:
            moved.__dict__.update(q=block.q, errors=block.errors - block.q @ step)
        with np.errstate(all="ignore"):
            if not np.isfinite(moved.errors).all():
                break
        block = moved
    return block
