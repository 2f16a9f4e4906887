#include "bench/settings/schema.hpp"

namespace beambench::bench {
namespace {

constexpr double kAny32 = UINT32_MAX;
constexpr double kAny63 = 0x1p63;
constexpr double kGroup = calo::kMaxGroupSamples;

std::vector<Field> crateFields(Settings::Crate& c) {
    return {
        {"crate.amc13", &c.amc13, "The AMC13's IPbus address, HOST[:PORT]. Empty: a run starts its own emulator"},
        {"crate.link", &c.link, "The AMC13's data link, HOST[:PORT]. Empty: its IPbus host, port 4660"},
        {"crate.wfd5", &c.wfd5, "The WFD5s' addresses, such as 192.168.1.{slot}. Empty: the AMC13's, port + slot"},
        {"crate.number", &c.number, "The crate's number in bank names and exports", 0, 99},
        {"crate.channels", &c.channels, "Channels read without a channel map: 54 as in g-2, others in slot order",
         1, 60},
        {"crate.channel_map", PathText{&c.channelMap},
         "A CSV file with slot,channel,x,y, relative to the settings file"},
        {"crate.samples", &c.samples, "Samples of 1.25 ns in a muon fill", 8, 4194240, 8},
        {"crate.laser_samples", &c.laserSamples, "Samples in each waveform of a laser trigger", 8, 4194240, 8},
        {"crate.laser_waveforms", &c.laserWaveforms, "Waveforms of a laser trigger", 1, 4095},
        {"crate.pedestal_trigger_samples", &c.pedestalTriggerSamples, "Samples of a pedestal trigger", 8, 4194240,
         8},
        {"crate.front_panel_samples", &c.frontPanelSamples, "Samples of a front-panel trigger", 8, 131064, 8},
        {"crate.front_panel_presamples", &c.frontPanelPresamples, "How many of those come before it", 0, 131064,
         2},
        {"crate.buffer_fills", &c.bufferFills, "Unread fills at which the crate reports busy", 1, 500},
        {"crate.ipbus_timeout_ms", &c.ipbusTimeoutMs, "The wait for an IPbus reply", 1, 60000},
        {"crate.ipbus_attempts", &c.ipbusAttempts, "Tries for each IPbus transaction", 1, 1000},
        {"crate.stall_seconds", &c.stallSeconds, "Silence, while the crate owes events, that is a stall", 0.05,
         1e6},
        {"crate.give_up_seconds", &c.giveUpSeconds, "Such silence that ends the run", 0.05, 1e6},
    };
}

std::vector<Field> experimentFields(Settings::Experiment& e, Settings::Network& n) {
    return {
        {"experiment.crates", &e.crates,
         "Crates in a run, numbered from crate.number. In the crate's addresses, {crate} is the number", 1, 99},
        {"experiment.amc13", &e.amc13, "Each crate's IPbus address, in place of crate.amc13"},
        {"experiment.link", &e.link, "Each crate's data link, in place of crate.link"},
        {"experiment.front_ends", &e.frontEnds,
         "The crates of each front end, such as 1-8. The run itself reads the rest"},
        {"experiment.gpus", &e.gpus, "The GPUs that a process deals its crates out to, from 0. Empty: the first",
         0, 63},
        {"experiment.timeout_seconds", &e.timeoutSeconds, "How long an event waits for a silent crate", 0.01,
         3600},
        {"experiment.join_seconds", &e.joinSeconds,
         "How long a run waits for its crates and front ends at the start", 0.1, 1e6},
        {"experiment.clock_ticks", &e.clockTicks,
         "Ticks of 25 ns by which the time stamps of one event may differ", 0, 1e6},
        {"experiment.queue_mb", &e.queueMb, "Of a crate's fragments that may wait in the builder", 1, 1e5},
        {"experiment.masked_channels", &e.maskedChannels,
         R"(Channels of any crate to ignore when finding islands, as "CRATE:CHANNEL")"},
        {"experiment.thresholds", &e.thresholds,
         R"(Thresholds for single channels of any crate, as "CRATE:CHANNEL=THRESHOLD")"},
        {"network.address", &n.address, "HOST:PORT of the run, for front ends. Windows attach at the next port"},
        {"network.keys", PathText{&n.keys},
         "A folder with keys from `beambench keys`. Needed unless the address is loopback"},
        {"network.serve", Choice(n.serve, {"off", "on"}), "Whether windows may attach to `run`"},
        {"network.silence_seconds", &n.silenceSeconds, "After which a front end, or its run, counts as gone", 0.2,
         3600},
        {"network.http", &n.http,
         "HOST:PORT for a status page and Prometheus's /metrics, open to all who reach it. Empty: none"},
    };
}

std::vector<Field> triggerFields(Settings& s) {
    emulator::TriggerPattern& t = s.trigger.pattern;
    return {
        {"trigger.source", Choice(s.trigger.source, {"ttc", "local", "front_panel"}),
         "An outside timing system, the AMC13's generator, or the WFD5s' front panels"},
        {"trigger.rate_hz", &t.rateHz, "Muon fills a second, on average (local, and the emulator's ttc)", 0.01,
         1e5},
        {"trigger.train_length", &t.trainLength, "Fills in a train", 1, 4096},
        {"trigger.spacing_ms", &t.spacingMs, "Time between the fills of a train", 0.001, 5000},
        {"trigger.laser_every", &t.laserEvery, "Emulator's ttc: trains for each laser trigger; 0 for none", 0,
         kAny32},
        {"trigger.pedestal_every", &t.pedestalEvery, "The same for pedestal triggers", 0, kAny32},
        {"trigger.readout_hz", &t.readoutHz, "Emulator's ttc: readouts a second in front_panel mode", 0.01, 1e4},
    };
}

std::vector<Field> caloFields(Settings& s) {
    calo::Config& c = s.calo.engine;
    return {
        {"calo.pedestal_samples", &c.pedestalSamples, "First samples, whose mean is a channel's pedestal", 1,
         kGroup},
        {"calo.threshold", &c.threshold,
         "How far from the pedestal a sample must be, in ADC counts or a recording's own unit", -1e9, 1e9},
        {"calo.thresholds", &s.calo.thresholds,
         "A threshold for each channel of the crate crate.number. Empty: calo.threshold for all", -1e9, 1e9},
        {"calo.polarity", Choice(s.calo.polarity, {"positive", "negative", "auto"}),
         "Which way pulses go. Auto: as the data show, channel by channel; the emulator and the pulser then make "
         "positive ones"},
        {"calo.threshold_on", Choice(c.thresholdOn, {"any", "sum"}), "Any crystal marks a sample, or their sum"},
        {"calo.islands", Choice(c.islandForm, {"whole", "per_crystal", "truncated"}),
         "Which crystals an island keeps"},
        {"calo.presamples", &c.presamples, "Samples kept before a mark", 0, kAny32},
        {"calo.postsamples", &c.postsamples, "Samples kept after a mark", 0, kAny32},
        {"calo.masked_channels", &s.calo.maskedChannels,
         "Channels of the crate crate.number to ignore when finding islands, numbered from 0", 0,
         calo::kMaxChannels - 1},
        {"calo.mask_begin", &c.maskBegin, "The first sample of a window that marks nothing", 0, kAny32},
        {"calo.mask_end", &c.maskEnd, "The sample after that window", 0, kAny32},
        {"calo.sum_decimation", &c.sumDecimation, "Samples in a bin of the Q-sum", 1, kGroup},
        {"calo.histogram_decimation", &c.histogramDecimation, "Samples in a bin of the Q histogram", 1, kGroup},
        {"calo.histogram_flush", &c.histogramFlush, "Fills in each stored Q histogram", 1, kAny32},
        {"calo.adc_bits", &s.calo.adcBits,
         "The bits of the ADC, for the saturation flag. 0: as the format or the samples show", 0, 16},
        {"calo.sample_ns", &s.calo.sampleNs,
         "The sample period of a recording that does not state its own. 0: unknown", 0, 1e9},
        {"calo.record_samples", &s.calo.recordSamples,
         "The length of a record in a file without headers. 0: unknown", 0, calo::kMaxFillSamples},
        {"calo.sample_type", &s.calo.sampleType,
         "The type of the samples in a file without headers, such as i16. Empty: as the file shows"},
    };
}

std::vector<Field> pulseFields(Settings::Pulses& p, Settings::Calib& c) {
    return {
        {"pulses.fit", Choice(p.fit, {"off", "on"}), "Whether the pulses in islands are fitted and clustered"},
        {"pulses.template", PathText{&p.shape, kBuiltinTemplate},
         "For all channels: builtin, or a g-2 template file. Empty: those in force"},
        {"pulses.threshold", &p.threshold, "The least height of a pulse, in the unit of calo.threshold", 1e-12,
         1e9},
        {"pulses.cluster_ns", &p.clusterNs, "How far in time a pulse may be from its positron's highest", 1e-3,
         1e4},
        {"calib.use", Choice(c.use, {"auto", "latest", "none"}),
         "A stored run's own calibrations, those now in force for it, or none"},
        {"calib.tag", &c.tag, "The line of calibrations that is used and added to"},
        {"calib.detector", &c.detector,
         "In the names of sensors that the map does not name. Empty: caloN, or a file's name"},
        {"calib.nominal_gain", &c.nominalGain, "ADC counts for each MeV, where no gain is in force", 1e-9, 1e9},
        {"calib.pe_per_mev", &c.pePerMev,
         "Photoelectrons for each MeV, over the excess noise factor; from a test beam", 1e-9, 1e9},
    };
}

std::vector<Field> instrumentFields(Settings::Supply& s, Settings::Pulser& p) {
    return {
        {"supply.address", &s.address, "usb:VENDOR:PRODUCT[:SERIAL], serial:DEVICE[@BAUD] or tcp:HOST[:PORT]"},
        {"supply.volts", &s.volts,
         "The sensors' working bias, in V. -1: not given, so only an emulated supply is ramped, to 67.5 V", -1,
         210},
        {"supply.offset_volts", &s.offsetVolts, "Added to that; for sweeps", -210, 210},
        {"supply.max_volts", &s.maxVolts, "No command or procedure goes above it", 0, 210},
        {"supply.limit_microamps", &s.limitMicroamps, "The supply's current limit. Reaching it is a trip", 1e-3,
         1e6},
        {"supply.step_volts", &s.stepVolts, "The largest step of a ramp", 0.001, 20},
        {"supply.volts_per_second", &s.voltsPerSecond, "The speed of a ramp, at most", 0.001, 1e4},
        {"supply.settle_seconds", &s.settleSeconds, "The wait between a ramp and a measurement", 0, 60},
        {"supply.retry_seconds", &s.retrySeconds, "How long a ramp down tries to reach a supply that has gone", 0,
         3600},
        {"pulser.address", &p.address, "As for the supply"},
        {"pulser.volts", &p.volts, "The pulses' height into 50 ohms, the way that calo.polarity says", 0.02, 5},
        {"pulser.max_volts", &p.maxVolts, "No procedure goes above it", 0.02, 5},
        {"pulser.width_ns", &p.widthNs, "Their width", 50, 1e6},
        {"pulser.period_ns", &p.periodNs, "Their period, at least twice that", 200, 1e7},
    };
}

std::vector<Field> watchFields(Settings::Slow& s, Settings::Procedure& p) {
    return {
        {"slow.period_seconds", &s.periodSeconds, "Between two readings of the instruments", 0.01, 1e5},
        {"slow.timeout_ms", &s.timeoutMs, "The wait for an instrument's reply", 10, 60000},
        {"slow.thermometer", &s.thermometer, "The address of an SCPI meter, as for the supply"},
        {"slow.temperature_query", &s.temperatureQuery, "What makes it answer in degrees Celsius"},
        {"slow.max_microamps", &s.maxMicroamps, "A bias current above it is an alarm", 0, 1e7},
        {"slow.volts_tolerance", &s.voltsTolerance, "So is a bias this far from what is set", 0, 1e3},
        {"slow.min_celsius", &s.minCelsius, "And a temperature below this", -300, 1e3},
        {"slow.max_celsius", &s.maxCelsius, "Or above this", -300, 1e3},
        {"procedure.laser", Choice(p.laser, {"off", "on"}),
         "Whether the bench has a laser, with triggers from the timing system"},
        {"procedure.patience_seconds", &p.patienceSeconds, "The wait for an event", 0.05, 1e4},
        {"procedure.pedestal_target", &p.pedestalTarget, "For trimming; mirrored for negative polarity", -2047,
         2047},
        {"procedure.triggers", &p.triggers, "Events for each measurement; steps set their own", 1, 1000},
        {"procedure.offset_dac", &p.offsetDac, "A code for every offset DAC during a measurement. -1: their own",
         -1, 65535},
    };
}

std::vector<Field> fitFields(Settings& s) {
    return {
        {"fit.start_us", &s.fit.startUs, "The first time that is fitted, from the injection", -1e6, 1e6},
        {"fit.end_us", &s.fit.endUs, "The last", -1e6, 1e6},
        {"fit.model", Choice(s.fit.model, {"auto", "five", "cbo"}),
         "With CBO terms if the data need them, never, or always"},
        {"fit.bin_ns", &s.tMethod.binNs, "The width of a time histogram's bins: one turn of the ring", 1, 1e4},
        {"fit.energy_cut_mev", &s.tMethod.energyCutMev, "Positrons above this are counted in it", 0, 1e6},
        {"fit.dead_time_ns", &s.tMethod.deadTimeNs,
         "Positrons closer than this count as one, with their energies added", 0, 100},
        {"fit.pileup", Choice(s.tMethod.pileup, {"subtract", "keep"}),
         "Whether the effect of that is taken out again"},
    };
}

std::vector<Field> recordFields(Settings::Record& r, Settings::Pipeline& p) {
    return {
        {"record.compression", Choice(r.compression, {"none", "lz4"}), "Of the run's files"},
        {"record.raw_prescale", &r.rawPrescale, "Keep raw data of the first fill and each Nth; 0 for none", 0,
         kAny32},
        {"record.damaged_raw_limit", &r.damagedRawLimit, "And of a run's first N damaged fills", 0, kAny32},
        {"record.subrun_mb", &r.subrunMb, "The size, in 1e6 bytes, past which the next file is begun", 1e-6, 1e9},
        {"record.replay", Choice(r.replay, {"whole", "raw_fills"}),
         "What `process` takes of a run file: the whole run, or only the fills that kept their raw data"},
        {"pipeline.raw_ring_mb", &p.rawRingMb, "Between reader and engine; never less than the largest event", 1,
         1e6},
        {"pipeline.result_ring_mb", &p.resultRingMb, "Between engine and packer; likewise", 1, 1e6},
    };
}

std::vector<Field> beamFields(Settings& s) {
    emulator::BeamSettings& b = s.beam;
    return {
        {"beam.seed", &s.seed, "Of the emulator's hits and noise. -1: a fresh one, which is recorded", -1, kAny63},
        {"beam.positrons_per_fill", &b.positronsPerFill, "The mean that reaches the calorimeter", 0, 1e5},
        {"beam.injection_sample", &b.injectionSample, "The precession's t = 0; no beam comes before it", 0,
         kAny32},
        {"beam.lifetime_us", &b.lifetimeUs, "The muons' lifetime in the ring", 1e-3, 1e6},
        {"beam.r_ppm", &b.rPpm, "The precession frequency's offset from 0.2291 MHz", -1e6, 1e7},
        {"beam.phase", &b.phase, "The precession's phase, in radians", -100, 100},
        {"beam.cbo_amplitude", &b.cboAmplitude, "The coherent betatron oscillation's share of the rate", 0, 1},
        {"beam.cbo_rad_per_us", &b.cboRadPerUs, "Its angular frequency", 0, 1e3},
        {"beam.cbo_lifetime_us", &b.cboLifetimeUs, "Its decay time", 1e-3, 1e6},
        {"beam.cbo_phase", &b.cboPhase, "Its phase, in radians", -100, 100},
        {"beam.front_panel_hz", &b.frontPanelHz, "Test-beam particles a second in front_panel mode", 1e-3, 1e6},
        {"beam.test_beam_mev", &b.testBeamMev, "Their energy", 0, 1e6},
    };
}

std::vector<Field> alarmFields(Settings::Alarms& a) {
    return {
        {"alarms.beam_pause_seconds", &a.beamPauseSeconds, "The longest time without a fill that is no alarm",
         0.05, 1e9},
        {"alarms.window_fills", &a.windowFills, "The fills over which a channel's rate and pedestal are judged", 1,
         1e9},
        {"alarms.rate_factor", &a.rateFactor,
         "A channel with this many times its neighbours' hits is hot. 0: none is hot or dead", 0, 1e6},
        {"alarms.pedestal_counts", &a.pedestalCounts, "How far a pedestal may move in a run", 0, 1e6},
        {"alarms.disk_gb", &a.diskGb, "The least room on the disk", 0, 1e9},
        {"alarms.disk_minutes", &a.diskMinutes, "The least time until it is full, at the run's rate", 0, 1e9},
        {"alarms.disk_stall_seconds", &a.diskStallSeconds,
         "Time for writing one event that is a stall of the disk", 0.01, 1e6},
        {"alarms.command", &a.command,
         "For the shell at each alarm, with $BEAMBENCH_ALARM, _MESSAGE and _REMEDY set"},
    };
}

std::vector<Field> inferenceFields(Settings::Infer& i) {
    return {
        {"infer.precision", Choice(i.precision, {"f32", "f16"}),
         "Of the factors in dense layers; sums are in f32"},
        {"infer.tagger", Choice(i.tagger, {"auto", "builtin", "off"}),
         "The pile-up network. Auto: the stored model in force or, for emulated data only, the built-in one"},
        {"infer.threshold", &i.threshold, "The score above which an island counts as pile-up", 0, 1},
        {"infer.poll_seconds", &i.pollSeconds, "How often a run looks for a newer model", 0.01, 1e5},
    };
}

std::vector<Field> emulatorFields(Settings::Emulator& e) {
    emulator::DetectorSettings& d = e.detector;
    return {
        {"emulator.host", &e.host, "The IPv4 address that `emulate crate` serves on"},
        {"emulator.ipbus_port", &e.ipbusPort, "Its AMC13's port; a WFD5's is higher by its slot. 0: any", 0,
         65522},
        {"emulator.data_port", &e.dataPort, "Its data link's port. 0: any", 0, 65535},
        {"emulator.seed", &d.seed, "Of each channel's own pedestal, noise, gain and delay", 0, kAny63},
        {"emulator.pedestal", &d.pedestal, "In ADC counts; mirrored for negative polarity", -2048, 2047},
        {"emulator.pedestal_spread", &d.pedestalSpread, "Its rms over channels", 0, 1000},
        {"emulator.noise", &d.noise, "ADC counts rms; channels differ by up to 10 %", 0, 40},
        {"emulator.gain", &d.gain, "ADC counts of peak height for each MeV", 0, 1e3},
        {"emulator.gain_spread", &d.gainSpread, "Its relative rms over channels", 0, 1},
        {"emulator.delay_spread_ns", &d.delaySpreadNs, "The rms of the channels' delays", 0, 1e3},
        {"emulator.resolution", &d.resolution, "The relative energy resolution at 1 GeV", 0, 1},
        {"emulator.laser_mev", &d.laserMev, "A laser pulse's height, as an energy", 0, 1e6},
        {"emulator.breakdown_volts", &d.breakdownVolts, "The sensors' mean breakdown voltage at 25 degrees", 0,
         200},
        {"emulator.over_volts", &d.overVolts, "The bias above that at which the gain is emulator.gain", 0.1, 50},
        {"emulator.celsius", &d.celsius, "Their temperature", -100, 200},
        {"emulator.supply_model", Choice(e.supply.kind, {"keithley2450", "bk9124"}), "Which supply is emulated"},
        {"emulator.short_volts", &e.supply.shortVolts, "A bias above which its load is a short circuit. 0: none",
         0, 1e3},
        {"emulator.defects", &e.defects, "Of channels, such as \"dead:3\" or \"swapped:20:21\""},
        {"emulator.defect_seed", &e.defectSeed, "Plants five more on channels that it chooses. -1: none", -1,
         kAny63},
        {"emulator.faults", &e.faults, "Faults to inject, such as \"bad_crc@3:7\" for fill 3, slot 7"},
        {"emulator.udp_loss", &e.udpLoss, "The share of IPbus requests, and of replies, that is lost", 0, 1},
        {"emulator.first_trigger", &e.firstTrigger, "A run's first trigger number, of 24 bits", 0, 0x1p24 - 1},
        {"emulator.first_clock", &e.firstClock, "The clock at a run's start, of 44 bits", 0, 0x1p44 - 1},
        {"emulator.fault_share", &e.faultShare, "The share of a crate's fills that get a fault at random", 0, 1},
        {"emulator.faulty_crates", &e.faultyCrates, "The crates of an experiment that have the faults. Empty: all",
         0, 99},
        {"emulator.memory_fills", &e.memoryFills,
         "If not 0, a run's crates repeat this many events from memory, without sockets", 0, 256},
    };
}

const bool channelsAreRegistered = registerNamedSections<ChannelSettings>();

}  // namespace

std::vector<Field> ChannelSettings::fields() {
    return {{"label", &label,
             "What plots and exports call the channel. NAME is its number from 0, or \"CRATE:NUMBER\""}};
}

std::vector<Field> fieldsOf(Settings& settings) {
    std::vector<Field> fields;
    for (const auto& section :
         {crateFields(settings.crate), experimentFields(settings.experiment, settings.network),
          triggerFields(settings), caloFields(settings), pulseFields(settings.pulses, settings.calib),
          fitFields(settings), instrumentFields(settings.supply, settings.pulser),
          watchFields(settings.slow, settings.procedure), alarmFields(settings.alarms),
          recordFields(settings.record, settings.pipeline), beamFields(settings),
          emulatorFields(settings.emulator), inferenceFields(settings.infer)}) {
        fields.insert(fields.end(), section.begin(), section.end());
    }
    std::ranges::move(settings.sections.fields(), std::back_inserter(fields));
    return fields;
}

}  // namespace beambench::bench
