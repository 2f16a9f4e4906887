"""Matrix elements of an LHE file, and how they change with the strong coupling.

python3 lhe_matrix_elements.py events.lhe.gz
"""

import sys

import numpy as np

import beambench

events = beambench.read(sys.argv[1])

# The file as a whole is computed with its own masses and couplings.
me2 = beambench.matrix_elements(events)
print(f"{len(me2)} events, with a median |M|^2 of {np.nanmedian(me2):.6g}")

# An array of momenta can be computed with any coupling.
for process, count in events.processes.items():
    momenta = events.momenta(process)
    usual = beambench.matrix_elements(momenta, alpha_s=0.118)
    stronger = beambench.matrix_elements(momenta, alpha_s=0.130)
    print(f"{process}: {count} events, which weigh {np.nanmean(stronger / usual):.4f} times as much at 0.130")
