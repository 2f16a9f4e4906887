#include "bench/workloads/registry/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/emulation/emulation.hpp"

namespace beambench::bench {

ChooseBackend onlyBackends(std::vector<Backend> backends) {
    return [all = std::move(backends)](Backend wanted) {
        if (wanted == Backend::Auto) {
            return all.at(0);
        }
        if (std::ranges::count(all, wanted) == 0) {
            std::vector<std::string_view> names(all.size());
            std::ranges::transform(all, names.begin(), backendName);
            throw BackendUnavailable(
                fmt::format("this workload runs only on the backend {}", fmt::join(names, " or ")));
        }
        return wanted;
    };
}

void requireCalibrationsUsed(const Job& job, const db::RunConstants& constants) {
    if (!job.calibrations.empty() && constants.sets.empty()) {
        throw InputError(fmt::format(
            "{}: none of its constants applies. They must have the tag {}, be valid when the data were taken, be "
            "marked as emulated only if the data are, and name the data's sensors, such as {}",
            job.calibrations.string(), job.settings.calib.tag, constants.channels.at(0).sensor));
    }
}

db::RunConstants emulatedConstantsOf(const Job& job) {
    db::Database database(job.database());
    db::RunConstants constants = constantsFor(job.settings, emulatedDetector(job.settings.crate), &database);
    requireCalibrationsUsed(job, constants);
    return constants;
}

}  // namespace beambench::bench
