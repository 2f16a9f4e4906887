#include "bench/run/repeat.hpp"

#include <fmt/format.h>

#include "bench/analysis/stored_run.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"
#include "db/io/input_stream.hpp"

namespace beambench::bench {
namespace {

/// A replay has no devices, and the hosts are not those of the original.
Settings withoutDevices(Settings settings) {
    const Settings usual;
    settings.crate.amc13 = settings.crate.link = settings.crate.wfd5 = "";
    settings.experiment.amc13 = settings.experiment.link = settings.experiment.frontEnds = {};
    settings.emulator.memoryFills = 0;
    settings.network = usual.network;
    return settings;
}

/// The file itself holds the map and the constants that these settings chose.
Settings toRepeat(Settings stored) {
    const Settings usual;
    stored.crate.channelMap = stored.pulses.shape = stored.calib.detector = "";
    stored.calib.use = usual.calib.use;
    stored.experiment.gpus = usual.experiment.gpus;
    stored.pipeline = usual.pipeline;
    stored.record.replay = usual.record.replay;
    return withoutDevices(std::move(stored));
}

bool isOwnRun(const std::filesystem::path& file) {
    return !file.empty() && db::midas::isMidasFile(file) && db::RunReader(file, false).header();
}

}  // namespace

RunSettings settingsFor(const RunRequest& request) {
    if (!isOwnRun(request.replay)) {
        Settings settings = withSeed(loadSettings(request.setup.settingsFile, request.setup.assignments));
        if (!request.replay.empty()) {
            settings = withoutDevices(settings);
            settings.experiment.crates = 1;
        }
        return {settings};
    }
    const StoredRun original(request.replay);
    const Settings before = toRepeat(original.settings);
    Settings settings =
        withoutDevices(loadSettings(request.setup.settingsFile, request.setup.assignments, before));
    const std::uint32_t named = settings.crate.number;
    settings.crate.number = before.crate.number;
    settings.experiment.crates = before.experiment.crates;

    RunSettings repeated;
    const db::SettingList stored = listSettings(before);
    const std::map<std::string, std::string> old(stored.begin(), stored.end());
    for (const auto& [key, value] : listSettings(settings)) {
        const auto found = old.find(key);
        if (const std::string then = found != old.end() ? found->second : "not set"; value != then) {
            repeated.changed.push_back(fmt::format("{}: {} -> {}", key, then, value));
        }
    }
    // The crates take turns to keep their raw data, so those fills make no whole events.
    const bool isTyped = settings.typed.contains("crate.number");
    if (settings.experiment.crates > 1 &&
        (isTyped || settings.record.replay == Settings::Record::Replay::RawFills)) {
        settings = eachCrate(settings, isTyped ? named : before.crate.number).front();
        settings.experiment.crates = 1;
    }
    repeated.settings = withSeed(settings);
    return repeated;
}

}  // namespace beambench::bench
