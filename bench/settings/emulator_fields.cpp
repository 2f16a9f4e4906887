#include "bench/settings/emulator_fields.hpp"

namespace beambench::bench {

std::vector<Field> beamFields(Settings& s) {
    emulator::BeamSettings& b = s.beam;
    return {
        {"beam.seed", &s.seed,
         "The random seed of the emulator's particles and noise. With -1, each run draws a new seed and records "
         "it",
         -1, kAny63},
        {"beam.positrons_per_fill", &b.positronsPerFill,
         "The mean number of positrons that reach the emulated calorimeter in each fill", 0, 1e5},
        {"beam.injection_sample", &b.injectionSample,
         "The sample of each fill at which the muons are injected. The precession's time counts from it, and the "
         "emulator has no beam before it",
         0, kAny32},
        {"beam.in_fill_laser_every", &b.inFillLaserEvery,
         "The laser also fires within one fill in this many, to measure how the gains recover after the "
         "injection. Its pulses are then kept out of the clusters. 0 means that it never fires within a fill",
         0, kAny32},
        {"beam.lifetime_us", &b.lifetimeUs, "The lifetime of the emulated muons in the storage ring, in µs", 1e-3,
         1e6},
        {"beam.r_ppm", &b.rPpm,
         "The offset of the emulated precession frequency from 0.2291 MHz, in parts per million", -1e6, 1e7},
        {"beam.phase", &b.phase, "The phase of the emulated precession, in radians", -100, 100},
        {"beam.cbo_amplitude", &b.cboAmplitude,
         "The amplitude of the emulated beam's coherent betatron oscillation, as a share of the positron rate", 0,
         1},
        {"beam.cbo_rad_per_us", &b.cboRadPerUs,
         "The angular frequency of the emulated beam's coherent betatron oscillation, in radians per µs", 0, 1e3},
        {"beam.cbo_lifetime_us", &b.cboLifetimeUs,
         "The decay time of the emulated beam's coherent betatron oscillation, in µs", 1e-3, 1e6},
        {"beam.cbo_phase", &b.cboPhase,
         "The phase of the emulated beam's coherent betatron oscillation, in radians", -100, 100},
        {"beam.front_panel_hz", &b.frontPanelHz,
         "The mean number of particles a second in the emulated test beam. A bench-top digitizer sees it, and so "
         "does a crate if trigger.source is "
         "front_panel",
         1e-3, 1e6},
        {"beam.test_beam_mev", &b.testBeamMev,
         "The energy of the test beam's particles, in MeV. The emulator follows it. A scan that changes it asks "
         "the operator to set a real beam",
         0, 1e6},
        {"beam.spot_mm", &b.spotMm, "The width of the emulated test beam, in mm rms", 0, 1000},
        {"beam.spill_seconds", &b.spills.seconds,
         "The emulated test beam comes in spills of this many seconds, with beam.spill_pause_seconds between them",
         0.001, 1e6},
        {"beam.spill_pause_seconds", &b.spills.pauseSeconds,
         "The emulated test beam pauses for this many seconds after each spill. With 0 it never pauses", 0, 1e6},
    };
}

std::vector<Field> emulatorFields(Settings::Emulator& e) {
    emulator::DetectorSettings& d = e.detector;
    return {
        {"emulator.host", &e.host, "The IPv4 address on which `emulate crate` listens"},
        {"emulator.ipbus_port", &e.ipbusPort,
         "The UDP port of the emulated AMC13. Each WFD5 has this port plus its slot number. With 0, free ports "
         "are chosen",
         0, 65522},
        {"emulator.data_port", &e.dataPort,
         "The TCP port from which the emulated crate sends its events. With 0, a free port is chosen", 0, 65535},
        {"emulator.seed", &d.seed,
         "The random seed that gives each emulated channel its own pedestal, noise, gain and delay", 0, kAny63},
        {"emulator.pedestal", &d.pedestal,
         "The mean pedestal of the emulated channels, in ADC counts. Its sign is reversed if calo.polarity is "
         "negative",
         -2048, 2047},
        {"emulator.pedestal_spread", &d.pedestalSpread,
         "How much the pedestals of the emulated channels differ from each other, in ADC counts rms", 0, 1000},
        {"emulator.noise", &d.noise,
         "The noise of the emulated channels, in ADC counts rms. Single channels differ from it by up to 10 %", 0,
         40},
        {"emulator.gain", &d.gain,
         "The mean gain of the emulated channels, in ADC counts of pulse height for each MeV", 0, 1e3},
        {"emulator.gain_spread", &d.gainSpread,
         "How much the gains of the emulated channels differ from each other: their rms, as a share of the mean",
         0, 1},
        {"emulator.delay_spread_ns", &d.delaySpreadNs,
         "How much the delays of the emulated channels differ from each other, in ns rms", 0, 1e3},
        {"emulator.resolution", &d.resolution,
         "The energy resolution of the emulated calorimeter at 1 GeV, as a share of the energy. "
         "emulator.stochastic_percent wins over it",
         0, 1},
        {"emulator.stochastic_percent", &d.stochasticPercent,
         "The energy resolution of the emulated calorimeter at 1 GeV, in %. With -1 it is given by "
         "emulator.resolution, and so is 4.6 % by default",
         -1, 100},
        {"emulator.photon_time_ps", &d.photonTimePs,
         "How much the photons' arrival blurs the time of an emulated pulse of 1 GeV, in ps rms. It falls with "
         "the square root of the energy",
         0, 1000},
        {"emulator.clock_jitter_ps", &d.clockJitterPs,
         "How much the sample clock of each emulated channel jitters, in ps rms", 0, 1000},
        {"emulator.shower_wander_mm", &d.showerWanderMm,
         "How far the middle of an emulated shower of 1 GeV is from its particle, in mm rms. It falls with the "
         "square root of the energy",
         0, 25},
        {"emulator.dark_khz", &d.darkKhz,
         "How often a cell of an emulated SiPM fires in the dark, in kHz. Single channels differ from it by up to "
         "30 %",
         0, 1e4},
        {"emulator.crosstalk_percent", &d.crosstalkPercent,
         "The chance that a fired cell of an emulated SiPM fires at least one more, in %. Single channels differ "
         "from it by up to 15 % of its value",
         0, 50},
        {"emulator.afterpulse_percent", &d.afterpulsePercent,
         "The chance that a fired cell of an emulated SiPM fires again a little later, in %", 0, 50},
        {"emulator.gain_drift_percent_per_hour", &d.gainDriftPercentPerHour,
         "How fast the gains of the emulated channels change during a run, in % an hour. Single channels differ "
         "from it by up to a half",
         -1e5, 1e5},
        {"emulator.flash_mev", &d.flashMev,
         "The flash of the injection starts as high as a pulse of this energy in every emulated channel, in MeV. "
         "8000 saturates the ADC, and 0 means no flash",
         0, 1e6},
        {"emulator.flash_us", &d.flashUs, "The decay time of the emulated flash at the injection, in µs", 1e-3,
         100},
        {"emulator.sag_percent", &d.sagPercent,
         "How far the emulated gains drop at the injection, in %. Each channel's own drop is 0.7 to 1.3 times "
         "this",
         0, 70},
        {"emulator.sag_us", &d.sagUs,
         "The time constant with which the emulated gains recover after the injection, in µs", 1e-3, 1e4},
        {"emulator.laser_mev", &d.laserMev,
         "The emulated laser's pulses are as high as those of this energy, in MeV", 0, 1e6},
        {"emulator.breakdown_volts", &d.breakdownVolts,
         "The mean breakdown voltage of the emulated sensors at 25 °C, in V", 0, 200},
        {"emulator.over_volts", &d.overVolts,
         "The emulated sensors have the gain emulator.gain when their bias is this far above "
         "emulator.breakdown_volts, in V",
         0.1, 50},
        {"emulator.celsius", &d.celsius, "The temperature of the emulated sensors, in °C", -100, 200},
        {"emulator.supply_model", Choice(e.supply.kind, {"keithley2450", "bk9124", "keithley2410", "caen_n1470"}),
         "The model of bias supply that is emulated"},
        {"emulator.short_volts", &e.supply.shortVolts,
         "The emulated sensors become a short circuit, and trip the supply, when the bias is above this, in V. "
         "With 0 they never do",
         0, 1e3},
        {"emulator.stuck_volts", &e.supply.stuckVolts,
         "The emulated supply's output rises no higher than this, in V, although the supply reports no error. "
         "With 0 it has no such fault",
         0, 1e3},
        {"emulator.supply_interlock", Choice(e.supply.interlock, {"closed", "open"}),
         "The safety interlock of the emulated supply. While it is open, a Keithley 2450 gives at most 40 V, and "
         "a CAEN N1470 nothing"},
        {"emulator.supply_commands", Choice(e.supply.commands, {"scpi", "scpi2400", "tsp"}),
         "The command set of the emulated Keithley 2450. The bench can only raise the bias with scpi"},
        {"emulator.stage_model", Choice(e.stage.kind, {"zaber", "pi"}), "The kind of stage that is emulated"},
        {"emulator.stage_mm_per_second", &e.stage.mmPerSecond, "The speed of the emulated stage, in mm a second",
         0.001, 1e6},
        {"emulator.stage_obstacle_mm", &e.stage.obstacleMm,
         "The emulated stage's first axis stalls when it comes up to this position, in mm. With -1 nothing is in "
         "its way",
         -1, emulator::Motor::kTravelMm},
        {"emulator.stage_obstacle_stalls", &e.stage.obstacleStalls,
         "The emulated stage's obstacle gives way after the axis has stalled at it this many times. With 0 it "
         "never does",
         0, 1000},
        {"emulator.straw_hits", &e.straws.hitsPerStraw,
         "The mean number of hits that the beam gives each straw of an emulated tracker in a fill", 0, 50},
        {"emulator.straw_offset_ns", &e.straws.offsetNs,
         "The signals of each straw of an emulated tracker are early or late by up to this many ns", 0, 1000},
        {"emulator.defects", &e.defects,
         "Defects of emulated channels for the procedures to find, such as \"dead:3\" or \"swapped:20:21\""},
        {"emulator.defect_seed", &e.defectSeed,
         "A random seed that gives the emulator five more defects, on random channels. With -1 there are none", -1,
         kAny63},
        {"emulator.faults", &e.faults,
         "Faults for the emulated crate. For example, \"bad_crc@3:7\" damages the data of slot 7 in fill 3, and "
         "\"no_ttc\" takes the timing system away. A bench-top digitizer knows unplug@N, silent@N and "
         "short_reply@N"},
        {"emulator.delays", Choice(e.delays, {"off", "on"}),
         "Whether an emulated bench-top digitizer waits for the beam, and takes as long as a real one to arm and "
         "to "
         "send. Switch it off to measure the speed of the bench alone"},
        {"emulator.udp_loss", &e.udpLoss, "The share of IPbus requests, and of replies, that the emulator drops",
         0, 1},
        {"emulator.first_trigger", &e.firstTrigger,
         "The number that the emulated crate gives to a run's first trigger. It has 24 bits", 0, 0x1p24 - 1},
        {"emulator.first_clock", &e.firstClock,
         "The value of the emulated crate's clock at the start of a run, in ticks of 25 ns. It has 44 bits", 0,
         0x1p44 - 1},
        {"emulator.fault_share", &e.faultShare, "The share of each emulated crate's fills that get a random fault",
         0, 1},
        {"emulator.faulty_crates", &e.faultyCrates,
         "The numbers of the emulated crates that get the faults. If the list is empty, all crates do", 0, 99},
        {"emulator.memory_fills", &e.memoryFills,
         "If this is not 0, each emulated crate repeats this many events from memory, and does not send them "
         "through a socket",
         0, 256},
    };
}

}  // namespace beambench::bench
