#include "bench/settings/schema.hpp"

#include "bench/settings/analysis_settings.hpp"
#include "bench/settings/emulator_fields.hpp"
#include "bench/settings/instrument_settings.hpp"

namespace beambench::bench {
namespace {

constexpr double kGroup = calo::kMaxGroupSamples;

std::vector<Field> digitizerFields(Settings::DigitizerChoice& d) {
    return {
        {"digitizer.kind", &d.kind,
         "The kind of digitizer that runs and procedures use. utca is a µTCA crate of WFD5s, and the manual's "
         "page "
         "on digitizers lists the others"},
        {"digitizer.address", &d.address,
         "Where the digitizer is, such as tcp:HOST or usb:VENDOR:PRODUCT, or the file that its own program "
         "writes. If "
         "it is empty, a run starts an emulator. `doctor` shows the addresses of those on USB"},
        {"digitizer.inputs", &d.inputs,
         "The inputs to read, numbered as on the device. If the list is empty, all are read that are switched on. "
         "A "
         "crate uses crate.channels in its place",
         0, kAny32},
        {"digitizer.trigger", &d.trigger,
         "What triggers a bench-top digitizer: an input such as \"1\", \"external\", any of several inputs as \"1 "
         "or "
         "2\", or all of them together as \"1 and 2\". If it is empty, an oscilloscope keeps its own choice"},
        {"digitizer.trigger_mv", &d.triggerMv,
         "The level in mV at which an input triggers a bench-top digitizer. With 0, an oscilloscope keeps its own "
         "level",
         -1e6, 1e6},
        {"digitizer.trigger_edge", Choice(d.triggerEdge, {"auto", "rising", "falling"}),
         "Which way the signal must cross the trigger's level. With auto it must fall through a negative "
         "digitizer.trigger_mv, and rise through a positive one"},
        {"digitizer.timeout_ms", &d.timeoutMs,
         "How long a bench-top digitizer may stay silent after a request, in ms, before it is connected again", 1,
         600000},
        {"digitizer.give_up_seconds", &d.giveUpSeconds,
         "How long a run waits for a bench-top digitizer that is gone, or for the first record of a file that it "
         "follows, before it ends with an error",
         0, 1e9},
    };
}

std::vector<Field> trackerFields(Settings::Crate::Tracker& t) {
    return {
        {"tracker.crates", &t.crates,
         "The numbers of the crates that read a straw tracker's time-to-digital converters, and have no WFD5s. "
         "They must come after the other crates",
         0, 99},
        {"tracker.stations", &t.stations,
         "The number of a straw tracker's stations. Each has one FC7 board, in the slots from 1 on", 1,
         wire::amc13::kSlots},
        {"tracker.logic_boards", &t.logicBoards,
         "The number of logic boards in each station of a straw tracker. Each reads 64 straws", 1, 16},
        {"tracker.earliest_ns", &t.earliestNs,
         "A straw's hit belongs to a particle if it comes at least this many ns after the start counter's signal",
         -10000, 10000},
        {"tracker.latest_ns", &t.latestNs,
         "A straw's hit belongs to a particle if it comes at most this many ns after the start counter's signal",
         -10000, 10000},
    };
}

std::vector<Field> crateFields(Settings::Crate& c) {
    return {
        {"crate.amc13", &c.amc13,
         "The IPbus address of the crate's controller, the AMC13, as HOST[:PORT]. If it is empty, a run starts an "
         "emulated crate"},
        {"crate.link", &c.link,
         "The address from which the AMC13 sends its events, as HOST[:PORT]. If it is empty, port 4660 on the "
         "host of crate.amc13 is used. Each set-up gives the AMC13's data port this address"},
        {"crate.wfd5", &c.wfd5,
         "The IPbus addresses of the WFD5 digitizers, such as 192.168.1.{slot}. If it is empty, each is on the "
         "host of crate.amc13, at that port plus its slot number"},
        {"crate.number", &c.number,
         "The number by which run files, exports and calibrations know the crate. With several crates it is the "
         "number of the first",
         0, 99},
        {"crate.channels", &c.channels,
         "The number of channels to read if there is no channel map. 54 are laid out as in Muon g-2, and any "
         "other number fills the slots in order",
         1, 60},
        {"crate.channel_map", PathText{&c.channelMap},
         "A CSV file with the columns slot, channel, x and y, which says where each input's sensor is in the "
         "detector. A relative path starts from the folder of the settings file"},
        {"crate.samples", &c.samples,
         "The number of samples that each channel records for a muon fill. They are 1.25 ns apart, and their "
         "number must be a multiple of 8",
         8, 4194240, 8},
        {"crate.laser_samples", &c.laserSamples,
         "The number of samples in each waveform that is recorded for a laser trigger. It must be a multiple of 8",
         8, 4194240, 8},
        {"crate.laser_waveforms", &c.laserWaveforms,
         "The number of waveforms that each channel records for one laser trigger", 1, 4095},
        {"crate.pedestal_trigger_samples", &c.pedestalTriggerSamples,
         "The number of samples that each channel records for a pedestal trigger, which has no signal. It must be "
         "a multiple of 8",
         8, 4194240, 8},
        {"crate.front_panel_samples", &c.frontPanelSamples,
         "The number of samples that each channel records for a trigger at the digitizers' front panels. It must "
         "be a multiple of 8",
         8, 131064, 8},
        {"crate.front_panel_presamples", &c.frontPanelPresamples,
         "How many samples of a front-panel trigger's waveform come before the trigger. The number must be even",
         0, 131064, 2},
        {"crate.buffer_fills", &c.bufferFills,
         "The crate reports that it is busy, and triggers are held back, once its boards hold this many unread "
         "fills",
         1, 500},
        {"crate.ipbus_timeout_ms", &c.ipbusTimeoutMs,
         "How long to wait for a board to answer a register access over IPbus, in ms", 1, 60000},
        {"crate.ipbus_attempts", &c.ipbusAttempts,
         "How many times a register access over IPbus is tried before it counts as failed", 1, 1000},
        {"crate.stall_seconds", &c.stallSeconds,
         "Report a stall if the crate owes events and sends nothing for this many seconds", 0.05, 1e6},
        {"crate.give_up_seconds", &c.giveUpSeconds,
         "End the run if the crate owes events and sends nothing for this many seconds", 0.05, 1e6},
    };
}

std::vector<Field> experimentFields(Settings::Experiment& e, Settings::Network& n) {
    return {
        {"experiment.crates", &e.crates,
         "The number of crates in a run. They are numbered upwards from crate.number, and {crate} in an address "
         "stands for that number",
         1, 99},
        {"experiment.amc13", &e.amc13,
         "A list with the IPbus address of each crate's AMC13, to use in place of crate.amc13"},
        {"experiment.link", &e.link,
         "A list with the address from which each crate sends its events, to use in place of crate.link"},
        {"experiment.front_ends", &e.frontEnds,
         "A list with the crates that each front-end process reads, such as \"1-8\". The run itself reads all "
         "other crates"},
        {"experiment.gpus", &e.gpus,
         "The GPUs to use, numbered from 0. A process gives its crates to them in turn. If the list is empty, it "
         "uses the first GPU",
         0, 63},
        {"experiment.timeout_seconds", &e.timeoutSeconds,
         "Write an event without a silent crate after waiting this many seconds for it", 0.01, 3600},
        {"experiment.join_seconds", &e.joinSeconds,
         "How many seconds a run waits at its start for all its crates and front ends to be ready", 0.1, 1e6},
        {"experiment.clock_ticks", &e.clockTicks,
         "How much the crates' time stamps for one event may differ, in clock ticks of 25 ns", 0, 1e6},
        {"experiment.queue_mb", &e.queueMb,
         "How much of each crate's data may wait in the event builder for the other crates, in MB", 1, 1e5},
        {"experiment.masked_channels", &e.maskedChannels,
         "Channels of any crate to ignore when finding islands, each written as \"CRATE:CHANNEL\". Their samples "
         "are still stored"},
        {"experiment.thresholds", &e.thresholds,
         "Thresholds that replace calo.threshold for single channels of any crate, each written as "
         "\"CRATE:CHANNEL=THRESHOLD\""},
        {"network.address", &n.address,
         "The address at which front ends reach the run, as HOST:PORT. Windows attach to the next higher port"},
        {"network.keys", PathText{&n.keys},
         "The folder with the keys that `beambench keys` made. Keys are needed unless network.address is a "
         "loopback address"},
        {"network.serve", Choice(n.serve, {"off", "on"}),
         "Whether windows may attach to a run that was started with `beambench run`"},
        {"network.silence_seconds", &n.silenceSeconds,
         "A front end or a client, and the run that it is connected to, give each other up after this many "
         "seconds of silence",
         0.2, 3600},
        {"network.http", &n.http,
         "The address, as HOST:PORT, of a status web page and of /metrics for Prometheus. Everyone who can reach "
         "it can read them. If it is empty, they are not served"},
    };
}

std::vector<Field> triggerFields(Settings& s) {
    emulator::TriggerPattern& t = s.trigger.pattern;
    return {
        {"trigger.source", Choice(s.trigger.source, {"ttc", "local", "front_panel"}),
         "Where triggers come from: an outside timing system (ttc), the AMC13's own generator (local), or pulses "
         "at the digitizers' front panels (front_panel)"},
        {"trigger.rate_hz", &t.rateHz,
         "The average number of muon fills a second. It applies to the trigger source local, and to the emulated "
         "timing system",
         0.01, 1e5},
        {"trigger.train_length", &t.trainLength,
         "The number of fills in a train, which is a group of triggers with a pause after it", 1, 4096},
        {"trigger.spacing_ms", &t.spacingMs,
         "The time from one fill of a train to the next, in ms. It must be longer than a fill", 0.001, 5000},
        {"trigger.laser_every", &t.laserEvery,
         "The emulated timing system sends one laser trigger for every this many trains of fills. With 0 it sends "
         "none",
         0, kAny32},
        {"trigger.pedestal_every", &t.pedestalEvery,
         "The emulated timing system sends one pedestal trigger for every this many trains of fills. With 0 it "
         "sends none",
         0, kAny32},
        {"trigger.readout_hz", &t.readoutHz,
         "How many times a second the emulated timing system reads the boards out, if trigger.source is "
         "front_panel",
         0.01, 1e4},
    };
}

std::vector<Field> caloFields(Settings& s) {
    calo::Config& c = s.calo.engine;
    return {
        {"calo.pedestal_samples", &c.pedestalSamples,
         "A channel's pedestal, its level without a signal, is the mean of this many samples at the start of each "
         "waveform",
         1, kGroup},
        {"calo.threshold", &c.threshold,
         "Keep the samples around a signal that is more than this far from the pedestal. They are called an "
         "island. The unit is ADC counts, or that of the recording",
         -1e9, 1e9},
        {"calo.thresholds", &s.calo.thresholds,
         "A list with one threshold for each channel of the first crate. If it is empty, all channels use "
         "calo.threshold",
         -1e9, 1e9},
        {"calo.polarity", Choice(s.calo.polarity, {"positive", "negative", "auto"}),
         "Whether pulses go up (positive) or down (negative). With auto, each channel's polarity is taken from "
         "its data, and the emulator and the pulser make positive pulses"},
        {"calo.threshold_on", Choice(c.thresholdOn, {"any", "sum"}),
         "Whether an island starts when any one channel passes its threshold (any), or when the sum of all "
         "channels does (sum)"},
        {"calo.islands", Choice(c.islandForm, {"whole", "per_crystal", "truncated"}),
         "Which channels an island keeps: all of them (whole), only the one with the signal (per_crystal), or "
         "those with a signal and their neighbours (truncated)"},
        {"calo.presamples", &c.presamples,
         "The number of samples that an island keeps before the signal passes the threshold", 0, kAny32},
        {"calo.postsamples", &c.postsamples,
         "The number of samples that an island keeps after the signal has fallen back to the threshold", 0,
         kAny32},
        {"calo.masked_channels", &s.calo.maskedChannels,
         "Channels of the first crate to ignore when finding islands, numbered from 0. Their samples are still "
         "stored",
         0, calo::kMaxChannels - 1},
        {"calo.mask_begin", &c.maskBegin,
         "The first sample of a stretch of each waveform that is ignored when finding islands. The stretch ends "
         "just before calo.mask_end",
         0, kAny32},
        {"calo.mask_end", &c.maskEnd,
         "The first sample after the stretch, starting at calo.mask_begin, that is ignored when finding islands",
         0, kAny32},
        {"calo.sum_decimation", &c.sumDecimation,
         "The number of samples in each time bin of the Q-sum, which is one fill's signal added up over all "
         "channels",
         1, kGroup},
        {"calo.histogram_decimation", &c.histogramDecimation,
         "The number of samples in each time bin of the Q histogram, which is each channel's samples added up "
         "over many fills",
         1, kGroup},
        {"calo.histogram_flush", &c.histogramFlush,
         "Store the Q histogram, and start a new one, after this many fills", 1, kAny32},
        {"calo.adc_bits", &s.calo.adcBits,
         "The number of bits of the ADC. A sample at either end of that range is flagged as saturated. With 0, "
         "the range is taken from the file's format or its samples",
         0, 16},
        {"calo.sample_ns", &s.calo.sampleNs,
         "The time between two samples in ns, for a recording that does not state it. 0 means that it is unknown",
         0, 1e9},
        {"calo.record_samples", &s.calo.recordSamples,
         "The number of samples in each waveform of a file that has no headers. 0 means that it is unknown", 0,
         calo::kMaxFillSamples},
        {"calo.sample_type", &s.calo.sampleType,
         "The number type of the samples in a file that has no headers, such as int16. If it is empty, the type "
         "is worked out from the data"},
        {"calo.dataset", &s.calo.dataset,
         "The path of the dataset or group in an HDF5 file that holds the waveforms. It is needed only if the "
         "file "
         "has several that do not belong together"},
    };
}

std::vector<Field> pulseFields(Settings::Pulses& p, Settings::Calib& c) {
    return {
        {"pulses.fit", Choice(p.fit, {"off", "on"}),
         "Whether to fit the pulses in islands for their times and heights, and to join them into clusters "
         "(positrons)"},
        {"pulses.template", PathText{&p.shape, kBuiltinTemplate},
         "The pulse shape to fit in all channels: builtin, or the path of a Muon g-2 template file. If it is "
         "empty, each channel uses its stored template"},
        {"pulses.threshold", &p.threshold,
         "The fit looks only for pulses that are at least this high, in the unit of calo.threshold", 1e-12, 1e9},
        {"pulses.cluster_ns", &p.clusterNs,
         "A pulse may join a cluster (a positron) if it is within this many ns of that cluster's highest pulse",
         1e-3, 1e4},
        {"calib.use", Choice(c.use, {"auto", "latest", "none"}),
         "Which calibrations to use. With auto, a stored run keeps those that it was taken with. With latest, it "
         "gets the newest that are valid for its time. With none, no run uses any"},
        {"calib.tag", &c.tag,
         "The name of the series of calibrations that runs use, and that new calibrations are added to"},
        {"calib.detector", &c.detector,
         "The detector's name, which starts the name of each sensor that the channel map does not name. If it is "
         "empty, it is calo with the crate's number, or the name of the recording"},
        {"calib.nominal_gain", &c.nominalGain,
         "The gain of a sensor that has no stored gain, in ADC counts for each MeV", 1e-9, 1e9},
        {"calib.pe_per_mev", &c.pePerMev,
         "The photoelectrons that a sensor detects for each MeV, divided by its excess noise factor. Measure it "
         "with a test beam. It converts gains from the laser to counts for each MeV",
         1e-9, 1e9},
        {"calib.sag", Choice(c.sag, {"off", "on"}),
         "Whether the clusters of a stored run are corrected for the drop of the gains after the injection. That "
         "needs laser shots within fills; see beam.in_fill_laser_every"},
        {"calib.laser_shots", &c.laserShots,
         "A run corrects the drift of each channel's gain with the laser. It averages this many laser pulses at a "
         "time, and compares each average with the first. With 0 it makes no correction",
         0, 1e7},
        {"calib.laser_monitor", &c.laserMonitor,
         "The channel whose sensor watches the laser itself. With it, a laser that grows dimmer is not mistaken "
         "for gains that fall. With -1 there is no such channel",
         -1, calo::kMaxChannels - 1},
    };
}

std::vector<Field> instrumentFields(Settings::Supply& s, Settings::Pulser& p) {
    return {
        {"supply.address", &s.address,
         "The address of the sensors' bias supply: usb:VENDOR:PRODUCT[:SERIAL], serial:DEVICE[@BAUD] or "
         "tcp:HOST[:PORT]. For a channel of a CAEN supply, put caen:BOARD:CHANNEL: in front. If it is empty, an "
         "emulated crate gets an emulated supply, which \"none\" prevents"},
        {"supply.volts", &s.volts,
         "The bias at which the sensors work, in V. With -1 it is not given: a real supply is then never ramped "
         "up, and an emulated one goes to 67.5 V",
         -1, kMostBiasVolts},
        {"supply.offset_volts", &s.offsetVolts,
         "A voltage that is added to supply.volts, in V. Procedures vary it to measure at several biases", -210,
         210},
        {"supply.max_volts", &s.maxVolts, "No command or procedure sets the bias above this, in V", 0,
         kMostBiasVolts},
        {"supply.limit_microamps", &s.limitMicroamps,
         "The bias supply's current limit, in µA. If the current reaches it, the supply counts as tripped", 1e-3,
         1e6},
        {"supply.step_volts", &s.stepVolts,
         "The largest step by which the bias is changed while it is ramped, in V", 0.001, 20},
        {"supply.volts_per_second", &s.voltsPerSecond,
         "The highest speed at which the bias is ramped, in V a second", 0.001, 1e4},
        {"supply.settle_seconds", &s.settleSeconds,
         "How many seconds to wait after the bias has been ramped, before measuring. A ramp also waits this long, "
         "and at least 2 s, for the measured bias to reach the set one",
         0, 60},
        {"supply.retry_seconds", &s.retrySeconds,
         "If the supply stops answering while the bias is ramped down, keep trying for this many seconds", 0,
         3600},
        {"pulser.address", &p.address,
         "The address of the pulse generator that tests the inputs: usb:VENDOR:PRODUCT[:SERIAL], "
         "serial:DEVICE[@BAUD] or tcp:HOST[:PORT]. If it is empty, an emulated crate gets an emulated pulser, "
         "which \"none\" prevents"},
        {"pulser.volts", &p.volts,
         "The height of the pulser's pulses into 50 ohms, in V. They go down if calo.polarity is negative", 0.02,
         5},
        {"pulser.max_volts", &p.maxVolts, "No procedure sets the height of the pulser's pulses above this, in V",
         0.02, 5},
        {"pulser.width_ns", &p.widthNs, "The width of the pulser's pulses, in ns", 50, 1e6},
        {"pulser.period_ns", &p.periodNs,
         "The time from one of the pulser's pulses to the next, in ns. It must be at least twice pulser.width_ns",
         200, 1e7},
    };
}

std::vector<Field> watchFields(Settings::Slow& s, Settings::Procedure& p) {
    return {
        {"slow.period_seconds", &s.periodSeconds,
         "Read the bias supply and the thermometer once in this many seconds", 0.01, 1e5},
        {"slow.timeout_ms", &s.timeoutMs, "How long to wait for an instrument to answer, in ms", 10, 60000},
        {"slow.further_instruments", Choice(s.further, {"off", "on"}),
         "Whether runs also read the axes, the supplies and the devices that the sections [stage.NAME], "
         "[bias.NAME] "
         "and [device.NAME] describe"},
        {"slow.thermometer", &s.thermometer,
         "The address of a thermometer that takes SCPI commands: usb:VENDOR:PRODUCT[:SERIAL], "
         "serial:DEVICE[@BAUD] or tcp:HOST[:PORT]. If it is empty, an emulated crate gets an emulated one, which "
         "\"none\" prevents"},
        {"slow.temperature_query", &s.temperatureQuery,
         "The SCPI command to which the thermometer answers with the temperature in °C"},
        {"slow.max_microamps", &s.maxMicroamps, "Raise an alarm when the bias current is above this, in µA", 0,
         1e7},
        {"slow.volts_tolerance", &s.voltsTolerance,
         "Fail a ramp, or raise an alarm, when the measured bias differs from the set one by more than this, in V",
         0, 1e3},
        {"slow.min_celsius", &s.minCelsius, "Raise an alarm when the temperature is below this, in °C", -300, 1e3},
        {"slow.max_celsius", &s.maxCelsius, "Raise an alarm when the temperature is above this, in °C", -300, 1e3},
        {"procedure.laser", Choice(p.laser, {"off", "on"}),
         "Whether the bench has a laser that the timing system fires. Without one, the steps of a procedure that "
         "need it are not tested"},
        {"procedure.patience_seconds", &p.patienceSeconds,
         "How many seconds a procedure waits for an event from the crate before it gives up", 0.05, 1e4},
        {"procedure.pedestal_target", &p.pedestalTarget,
         "The pedestal to which the procedure trim moves every channel, in ADC counts. Its sign is reversed if "
         "calo.polarity is negative",
         -2047, 2047},
        {"procedure.triggers", &p.triggers,
         "The number of events that a procedure takes for each measurement, unless its step sets another", 1,
         100000},
        {"procedure.offset_dac", &p.offsetDac,
         "The code, from 0 to 65535, to which every channel's offset DAC is set while a procedure measures. With "
         "-1, each keeps its own code",
         -1, 65535},
        {"procedure.histogram_trigger", Choice(p.histogramTrigger, {"run", "software", "laser"}),
         "What triggers the events of a procedure's histogram: the same as in a run (run), the digitizer itself "
         "(software), or the laser"},
        {"procedure.histogram_events", &p.histogramEvents,
         "The number of events that a procedure takes for a histogram", 1, 1e9},
        {"procedure.run_events", &p.runEvents,
         "The run at each point of a scan ends after this many events. With 0, only procedure.run_seconds ends it",
         0, 1e12},
        {"procedure.run_seconds", &p.runSeconds,
         "The run at each point of a scan ends after this many seconds of beam. With 0, only procedure.run_events "
         "ends it",
         0, 1e7},
    };
}

std::vector<Field> fitFields(Settings& s) {
    return {
        {"fit.start_us", &s.fit.startUs,
         "The time at which the precession fit starts, in µs after the muons are injected", -1e6, 1e6},
        {"fit.end_us", &s.fit.endUs,
         "The time at which the precession fit ends, in µs after the muons are injected", -1e6, 1e6},
        {"fit.model", Choice(s.fit.model, {"auto", "five", "cbo"}),
         "Whether the precession fit includes the beam's coherent betatron oscillation: only if the data need it "
         "(auto), never (five), or always (cbo)"},
        {"fit.bin_ns", &s.tMethod.binNs,
         "The width of the time bins of the precession fit, in ns. The default is one turn of the muons around "
         "the storage ring",
         1, 1e4},
        {"fit.energy_cut_mev", &s.tMethod.energyCutMev,
         "The T-method counts the positrons whose energy is above this, in MeV", 0, 1e6},
        {"fit.dead_time_ns", &s.tMethod.deadTimeNs,
         "The T-method merges positrons that are closer in time than this many ns into one, and adds their "
         "energies",
         0, 100},
        {"fit.pileup", Choice(s.tMethod.pileup, {"subtract", "keep"}),
         "Whether the T-method corrects for the positrons that were merged because they came too close in time "
         "(subtract), or not (keep)"},
    };
}

std::vector<Field> recordFields(Settings::Record& r, Settings::Pipeline& p) {
    return {
        {"record.name", &r.name,
         "A name for the run, such as the one that another experiment's run control gives it. It is stored in the "
         "run's file, and `runs list` shows it as a comment"},
        {"record.compression", Choice(r.compression, {"none", "lz4"}), "How the run's files are compressed"},
        {"record.raw_prescale", &r.rawPrescale,
         "Store all raw samples for the first fill, and then for one in every this many fills. With 1 every fill "
         "keeps them, and with 0 none does",
         0, kAny32},
        {"record.damaged_raw_limit", &r.damagedRawLimit,
         "Store all raw samples for the first this many damaged fills of a run, whatever record.raw_prescale says",
         0, kAny32},
        {"record.subrun_mb", &r.subrunMb,
         "Start the run's next file once the present one is larger than this, in MB (1,000,000 bytes)", 1e-6, 1e9},
        {"record.replay", Choice(r.replay, {"whole", "raw_fills"}),
         "Whether `process` needs a run in which every fill kept its raw samples (whole), or takes just those "
         "fills that did (raw_fills)"},
        {"pipeline.raw_ring_mb", &p.rawRingMb,
         "The size of the buffer in which fills wait to be processed, in MB. It is never made smaller than the "
         "largest event",
         1, 1e6},
        {"pipeline.result_ring_mb", &p.resultRingMb,
         "The size of the buffer in which results wait to be written, in MB. It is never made smaller than the "
         "largest event",
         1, 1e6},
    };
}

std::vector<Field> alarmFields(Settings::Alarms& a) {
    return {
        {"alarms.beam_pause_seconds", &a.beamPauseSeconds,
         "Raise an alarm when no fill has come for this many seconds", 0.05, 1e9},
        {"alarms.window_fills", &a.windowFills,
         "The number of fills over which each channel's hit rate and pedestal are measured for alarms", 1, 1e9},
        {"alarms.rate_factor", &a.rateFactor,
         "Raise an alarm for a hot channel when it has more than this many times the hits of its neighbours. 0 "
         "turns off the alarms for hot and dead channels",
         0, 1e6},
        {"alarms.pedestal_counts", &a.pedestalCounts,
         "Raise an alarm when a channel's pedestal moves by more than this during a run, in ADC counts", 0, 1e6},
        {"alarms.disk_gb", &a.diskGb, "Raise an alarm when the disk has less free space than this, in GB", 0, 1e9},
        {"alarms.disk_minutes", &a.diskMinutes,
         "Raise an alarm when the run would fill the disk within this many minutes", 0, 1e9},
        {"alarms.disk_stall_seconds", &a.diskStallSeconds,
         "Raise an alarm when writing one event to the disk takes more than this many seconds", 0.01, 1e6},
        {"alarms.command", &a.command,
         "A shell command that is run at each new alarm. It can read $BEAMBENCH_ALARM, $BEAMBENCH_MESSAGE and "
         "$BEAMBENCH_REMEDY"},
    };
}

std::vector<Field> inferenceFields(Settings::Infer& i) {
    return {
        {"infer.precision", Choice(i.precision, {"f32", "f16"}),
         "The floating-point precision of the multiplications in a neural network's dense layers. Sums are always "
         "in f32"},
        {"infer.tagger", Choice(i.tagger, {"auto", "builtin", "off"}),
         "Which neural network scores islands for pile-up. With auto it is the stored model, or else the built-in "
         "one if the data are emulated"},
        {"infer.threshold", &i.threshold,
         "An island is tagged as pile-up if the network's score, from 0 to 1, is above this", 0, 1},
        {"infer.poll_seconds", &i.pollSeconds,
         "A run looks for a newer pile-up network in the database once in this many seconds", 0.01, 1e5},
    };
}

// Every program that has settings links this file, so these sections are never left out.
const bool analysisIsRegistered = registerSection<PeakSettings>() && registerNamedSections<ChannelSettings>() &&
                                  registerNamedSections<HistogramSettings>();
const bool instrumentsAreRegistered =
    registerNamedSections<AxisSettings>() && registerNamedSections<FurtherSupply>() &&
    registerNamedSections<OwnDeviceSettings>() && registerNamedSections<ByHandSettings>();

}  // namespace

std::vector<Field> fieldsOf(Settings& settings) {
    std::vector<Field> fields;
    for (const auto& section :
         {digitizerFields(settings.digitizer), crateFields(settings.crate), trackerFields(settings.crate.tracker),
          experimentFields(settings.experiment, settings.network), triggerFields(settings), caloFields(settings),
          pulseFields(settings.pulses, settings.calib), fitFields(settings),
          instrumentFields(settings.supply, settings.pulser), watchFields(settings.slow, settings.procedure),
          alarmFields(settings.alarms), recordFields(settings.record, settings.pipeline), beamFields(settings),
          emulatorFields(settings.emulator), inferenceFields(settings.infer)}) {
        fields.insert(fields.end(), section.begin(), section.end());
    }
    std::ranges::move(settings.sections.fields(), std::back_inserter(fields));
    return fields;
}

}  // namespace beambench::bench
