#include "bench/instruments/bias_reports.hpp"

#include <algorithm>

#include "beambench/errors.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

Report describeBias(const BiasReport& bias) {
    Report report;
    report.add("supply", bias.supply).add("identity", bias.identity).add("emulated", bias.emulated);
    if (const std::optional<instruments::SupplyStatus>& status = bias.status) {
        report.add("on", status->on).add("set_volts", status->setVolts).add("volts", status->volts);
        report.add("microamps", status->amps * 1e6).add("tripped", status->tripped);
    }
    report.add("held", bias.held);
    for (const auto& [key, text] :
         {std::pair{"owner", &bias.owner}, {"warning", &bias.warning}, {"error", &bias.error}}) {
        if (!text->empty()) {
            report.add(key, *text);
        }
    }
    return report;
}

/// Leaves out the file and each assignment that cannot be read, and puts the last cause into `fault`.
Settings salvagedSettings(const std::filesystem::path& file, const std::vector<std::string>& assignments,
                          std::string& fault) {
    Settings usable;
    const auto attempt = [&](const std::filesystem::path& from, const std::vector<std::string>& changes) {
        try {
            usable = loadSettings(from, changes);
            return true;
        } catch (const InputError& error) {
            fault = error.what();
            return false;
        }
    };
    const std::filesystem::path goodFile = attempt(file, {}) ? file : "";
    std::vector<std::string> good;
    for (const std::string& assignment : assignments) {
        good.push_back(assignment);
        if (!attempt(goodFile, good)) {
            good.pop_back();
        }
    }
    return usable;
}

}  // namespace

Report reportBias(std::vector<BiasReport> all) {
    const auto failed = [](const BiasReport& bias) {
        return !bias.error.empty() || (bias.status && bias.status->tripped);
    };
    std::ranges::stable_partition(all, failed);
    Report::Rows rows;
    for (const BiasReport& bias : all) {
        if (!bias.warning.empty()) {
            logWarning(bias.warning);
        }
        if (!bias.error.empty()) {
            logError(bias.error);
        }
        rows.emplace_back()
            .add("supply", bias.supply)
            .add("on", bias.status ? std::optional(bias.status->on) : std::nullopt)
            .add("volts", bias.status ? std::optional(bias.status->volts) : std::nullopt)
            .add("microamps", bias.status ? std::optional(bias.status->amps * 1e6) : std::nullopt)
            .add("error", bias.error);
    }
    Report report = describeBias(all.front());
    if (all.size() > 1) {
        report.addRows("supplies", rows);
    }
    if (failed(all.front())) {
        report.fail();
    }
    return report;
}

BiasOffOutcome reportBiasOff(const std::filesystem::path& settingsFile,
                             const std::vector<std::string>& assignments, const std::filesystem::path& database,
                             Bias::Entry entry) {
    std::string fault;
    std::vector<BiasReport> all =
        switchBiasOff(salvagedSettings(settingsFile, assignments, fault), database, entry);
    if (!fault.empty() && all.front().error.empty()) {
        all.front().error = "a supply that only these settings name may still be on: " + fault;
    }
    return {reportBias(all), !fault.empty()};
}

}  // namespace beambench::bench
