"""The matrix elements of g g -> t t~ and further gluons."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, LastEngine, as_doubles, gpu_of, on_gpu
from ._settings import assignments_of, setup_of
from .collisions import Collisions
from .errors import BackendUnavailable, InputError, warn

_engines: LastEngine[_core.AmplitudeEngines] = LastEngine()


def engines_for(momenta: Array, backend: str, settings: dict[str, Any]) -> _core.AmplitudeEngines:
    key = (tuple(assignments_of(settings, "me")), backend, gpu_of(momenta))
    return _engines.get(key, lambda: _core.AmplitudeEngines(setup_of(key[0], backend=backend), key[2]))


def _of_file(path: Any, backend: str, settings: dict[str, Any]) -> NDArray[np.float64]:
    results, problems = _core.evaluate_file(path, setup_of(assignments_of(settings, "me"), backend=backend))
    for problem in problems:
        warn(f"{path}: {problem}")
    return results


def matrix_elements(
    momenta: Any, alpha_s: Any = None, *, backend: str = "auto", out: Any = None, **settings: Any
) -> Any:
    """Compute |M|^2 of each event, summed over final and averaged over initial helicities and colours.

    `momenta` is events x particles x (E, px, py, pz) in GeV: the two incoming gluons, the top, the antitop, and
    any further gluons. `alpha_s` is one strong coupling, 0.118 by default, or one for each event. An event that is
    off shell or unbalanced gives NaN, and a warning. Momenta on a GPU must be float64, and give a GpuArray. `out`
    is an array to write the results to. The settings are those of the section me, such as precision="f32",
    top_mass=172.5 or threads=1.

    `momenta` may also be an LHE or CSV file, as for `beambench me`. It is then computed with its own masses and
    couplings, and the events of other processes give NaN.
    """
    if isinstance(momenta, Collisions | str | os.PathLike):
        if out is not None or np.ndim(alpha_s) != 0:
            raise InputError("for a file, alpha_s can only be one number, and out cannot be given")
        path = momenta.path if isinstance(momenta, Collisions) else momenta
        return _of_file(path, backend, settings if alpha_s is None else {**settings, "alpha_s": alpha_s})

    array = as_doubles(momenta, "momenta")
    coupling: Array | float | None = None if alpha_s is None else as_doubles(alpha_s, "alpha_s")
    if isinstance(coupling, np.ndarray) and coupling.ndim == 0:
        coupling = float(coupling)
    target = None if out is None else on_gpu(out) or out
    if not isinstance(target, np.ndarray | _core.GpuArray | None):
        raise InputError("out must be a NumPy array, or an array on a GPU")
    results, invalid, _, _ = engines_for(array, backend, settings).evaluate(array, coupling, target)
    if invalid:
        warn(
            f"{invalid} of {array.shape[0]} events give NaN: they are off shell, unbalanced or on a pole, or have a "
            "negative alpha_s. Check top_mass, and that each momentum is (E, px, py, pz) in GeV with E above 0"
        )
    return results if out is None else out


def phase_space(events: int, *, seed: int = 1, **settings: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Draw random events, as `beambench phase-space` does. Give their momenta and their weights.

    The settings are those of the section me, such as process="gg_ttgg" or sqrt_s=2000.
    """
    if events < 0 or not 0 <= seed < 2**63:
        raise InputError("the number of events and the seed cannot be negative, and the seed has 63 bits")
    return _core.phase_space(events, seed, setup_of(assignments_of(settings, "me")))


def umami_plugin(process: str, device: str = "cpu") -> Path:
    """Give the path of the library through which MadGraph7 and its madspace can call our matrix elements.

    `process` is "gg_tt", "gg_ttg", "gg_ttgg" or "gg_ttggg", and `device` is "cpu" or "cuda".
    """
    folder = Path(__file__).parent / "lib"
    processes = sorted(path.stem.split("_umami_")[1].removesuffix("_cpu") for path in folder.glob("*_umami_*_cpu.so"))
    if process not in processes or device not in ("cpu", "cuda"):
        raise InputError(f"the process must be one of {', '.join(processes)}, and the device cpu or cuda")
    path = folder / f"libbeambench_umami_{process}_{device}.so"
    if not path.exists():
        raise BackendUnavailable("this package was built without CUDA: put nvcc on PATH and install it again")
    return path
