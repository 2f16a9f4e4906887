"""The cross-sections of g g -> t t~ with up to three more gluons, from our plug-ins for MadGraph7.

    pip install madspace vegas
    python3 cross_section.py [OUTGOING_GLUONS...]

Two gluons collide at 1500 GeV. Each outgoing gluon has pT > 50 GeV and |eta| < 2.5, and is more than 0.4 away from the
others in (eta, phi). The phase space and the cuts are those of madspace, MadGraph7's library, which also calls the
plug-in. The integrator VEGAS is from its author's package, since madspace 0.2.1 cannot train its own from Python.
"""

import sys
import tempfile
from pathlib import Path

import madspace as ms
import numpy as np
import vegas

import beambench

ENERGY = 1500.0  # GeV
TOP_MASS = 173.0  # GeV
CARD = f"BLOCK MASS\n 6 {TOP_MASS}\nBLOCK SMINPUTS\n 3 0.118\nDECAY 6 1.4915\n"
PB_IN_INVERSE_GEV2 = 3.893793721e8
GLUON, TOP = 21, 6

POINTS = 20_000  # in each round
TRAINING_ROUNDS = 5
WANTED_ERROR = 0.008


def cuts_for(gluons: int) -> ms.Cuts:
    particles = [GLUON, GLUON, TOP, -TOP, *[GLUON] * gluons]
    items = []
    if gluons >= 1:
        items.append(ms.CutItem(ms.Observable(particles, "pt", [[GLUON]]), min=50))
        items.append(ms.CutItem(ms.Observable(particles, "eta_abs", [[GLUON]]), max=2.5))
    if gluons >= 2:
        items.append(ms.CutItem(ms.Observable(particles, "delta_r", [[GLUON]]), min=0.4))
    return ms.Cuts(items) if items else ms.Cuts(len(particles))


def cross_section(gluons: int, card: Path) -> tuple[float, float]:
    """Give the cross-section and its statistical error, in pb."""
    plugin = ms.default_context().load_matrix_element(str(beambench.umami_plugin("gg_tt" + "g" * gluons)), str(card))
    matrix_element = ms.MatrixElement(plugin, ["momenta_in"], ["matrix_element_out"])
    masses = [0, 0, TOP_MASS, TOP_MASS, *[0] * gluons]
    phase_space = ms.PhaseSpaceMapping(masses, ENERGY, leptonic=True, mode="propagator", cuts=cuts_for(gluons))

    def weigh(random: np.ndarray) -> np.ndarray:
        events = phase_space.map_forward([np.ascontiguousarray(random)])
        weights: np.ndarray = events.det * PB_IN_INVERSE_GEV2 / (2 * ENERGY**2)
        passed = weights > 0  # the cuts give the others a weight of 0
        if passed.any():
            weights[passed] *= matrix_element(events.momenta[passed])
        return weights

    integrand = vegas.lbatchintegrand(weigh)
    limits = [[0, 1]] * phase_space.random_dim()
    integrator = vegas.Integrator(limits, neval=POINTS, ran_array_generator=np.random.default_rng(1).random)
    integrator(integrand, nitn=TRAINING_ROUNDS)
    # Once VEGAS has learnt where to put its points, all rounds count the same.
    result = integrator(integrand, nitn=1000, adapt=False, rtol=WANTED_ERROR)
    return result.mean, result.sdev


with tempfile.TemporaryDirectory() as folder:
    card = Path(folder, "param_card.dat")
    card.write_text(CARD)
    for gluons in map(int, sys.argv[1:] or "0123"):
        value, error = cross_section(gluons, card)
        print(f"gg_tt{'g' * gluons}: {value:.3f} +- {error:.3f} pb")
