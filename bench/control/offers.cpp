#include "bench/control/offers.hpp"

#include <fmt/format.h>

#include "bench/procedures/procedure.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/support/log.hpp"
#include "bench/support/resources.hpp"

namespace beambench::bench {
namespace {

std::string sweepsOf(const Procedure& procedure) {
    std::map<std::string, std::vector<std::string>> values;
    for (const Step& step : procedure.steps) {
        for (const SweepPoint& point : step.scan != nullptr ? step.points : std::vector<SweepPoint>()) {
            for (const std::string& assignment : point) {
                std::vector<std::string>& own = values[std::string(keyOf(assignment))];
                if (const std::string value = assignment.substr(assignment.find('=') + 1);
                    std::ranges::count(own, value) == 0) {
                    own.push_back(value);
                }
            }
        }
    }
    std::string lines;
    for (const auto& [key, own] : values) {
        lines += fmt::format("{}={}\n", key, fmt::join(own, ","));
    }
    return lines;
}

}  // namespace

Table offeredProcedures() {
    Table table{{"name", "description", "scan", "sweeps"}};
    for (const std::filesystem::path& file : tomlFilesIn(resourceFolder("procedures"))) {
        const Procedure procedure = loadProcedure(file, {});
        table.rows.push_back(
            {file.stem().string(), procedure.description, procedure.hasScan(), sweepsOf(procedure)});
    }
    return table;
}

Table offeredSources() {
    Table table{{"kind", "address", "summary", "problem"}};
    const auto add = [&](const DigitizerKind& kind, const PluggedDigitizer& found) {
        table.rows.push_back({std::string(kind.name), found.address,
                              std::string(kind.summary.empty() ? kind.name : kind.summary), found.problem});
    };
    try {
        for (const DigitizerKind* kind : allDigitizerKinds()) {
            for (const auto& found : kind->findPlugged ? kind->findPlugged() : std::vector<PluggedDigitizer>()) {
                add(*kind, found);
            }
        }
    } catch (const DeviceError& error) {
        logInfo(fmt::format("no digitizer is looked for on USB: {}", error.what()));
    }
    for (const DigitizerKind* kind : allDigitizerKinds()) {
        if (kind->hasEmulator) {
            add(*kind, {});
        }
    }
    return table;
}

}  // namespace beambench::bench
