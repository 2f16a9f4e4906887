#include "bench/emulation/simulated_file.hpp"

#include "bench/emulation/emulation.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {

Report simulateToFile(const std::filesystem::path& out, db::Existing existing, const Settings& settings,
                      std::uint64_t fills) {
    Simulation simulation(settings);

    const std::uint64_t bytes = simulation.write(out, fills, existing);
    Report report;
    report.add("file", out.string()).add("fills", fills).add("channels", channelMapOf(settings.crate).size());
    report.add("samples", settings.crate.isTracker() ? 0 : settings.crate.samples)
        .add("seed", settings.seed)
        .add("bytes", bytes);
    return report;
}

}  // namespace beambench::bench
