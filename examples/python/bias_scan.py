"""A bias scan on the emulator: finds the SiPMs' breakdown voltage from the height of the test beam's pulses.

python3 bias_scan.py
"""

import numpy as np

import beambench

SETTINGS = {
    "trigger.source": "front_panel",  # a test beam, with one particle in each event
    "beam.front_panel_hz": 4000,
    "supply.volts_per_second": 100,  # real SiPMs need a far slower ramp
}
MIDDLE_CRYSTAL = 22

volts = [66.0, 66.5, 67.0, 67.5]
heights = []
# However this block ends, the run is stopped and the bias is ramped down.
with beambench.Bench(SETTINGS) as bench:
    for bias in volts:
        bench.set_bias(bias)
        run = bench.run(fills=400)
        heights.append(run.histogram(f"height({MIDDLE_CRYSTAL})").mean)
        print(f"run {run.number}: {run.report['bias_volts']:.2f} V gives a mean height of {heights[-1]:.1f}")

    # A SiPM's gain grows in a straight line from its breakdown voltage.
    slope, intercept = np.polyfit(volts, heights, 1)
    breakdown = -intercept / slope
    print(f"the breakdown voltage is {breakdown:.2f} V")
    bench.records.add_to_log(f"The bias scan gives a breakdown voltage of {breakdown:.2f} V")
