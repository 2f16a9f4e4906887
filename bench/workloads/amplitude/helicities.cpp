#include "bench/workloads/amplitude/helicities.hpp"

#include <numeric>

#include "beambench/errors.hpp"
#include "bench/workloads/amplitude/setup.hpp"
#include "db/io/progress.hpp"
#include "engine/amplitude/shares.hpp"

namespace beambench::bench {
namespace {

/// Rounding leaves a vanishing combination a share of about 1e-30.
constexpr double kVanishingShare = 1e-22;

std::string signsOf(amplitude::Process process, std::size_t combination) {
    std::string signs;
    for (std::size_t particle = 0; particle < particlesOf(process); ++particle) {
        signs += helicityOf(process, combination, particle) > 0 ? '+' : '-';
    }
    return signs;
}

}  // namespace

Report reportHelicities(const MatrixElementSettings& me, std::int64_t seed, std::uint64_t events) {
    const amplitude::Source source = phaseSpaceOf(me, seed);
    const amplitude::Config config = amplitudeConfigOf(me, source.process, Backend::Cpu);
    const std::size_t combinations = std::size_t{1} << particlesOf(source.process);
    std::vector<Moments> moments(combinations);
    std::vector<double> largest(combinations);
    double halfSumError = 0;
    db::Progress progress("computing helicities");
    for (std::uint64_t event = 0; event < events; ++event) {
        progress.set(event, events);
        const std::vector<double> shares = sharesOf(config, Sample(source, event, 1).momenta).helicities;
        for (std::size_t i = 0; i < shares.size(); ++i) {
            moments[i].add(shares[i]);
            largest[i] = std::max(largest[i], shares[i]);
        }
        if (!shares.empty()) {
            const std::span half = std::span(shares).first(combinations / 2);
            halfSumError = std::max(halfSumError, std::abs((2 * std::reduce(half.begin(), half.end())) - 1));
        }
    }
    if (moments.front().count() == 0) {
        throw InputError("none of the events has a matrix element: ask for more, or lower me.max_rapidity");
    }
    Report::Rows rows;
    for (std::size_t i = 0; i < combinations; ++i) {
        Report& row = rows.emplace_back();
        row.add("index", i).add("helicities", signsOf(source.process, i));
        row.add("mean_share", moments[i].mean()).add("largest_share", largest[i]);
    }
    Report report;
    report.add("process", processName(source.process)).add("events", moments.front().count());
    report.add("seed", source.seed).add("combinations", combinations);
    report.add("vanishing", std::ranges::count_if(largest, [](double share) { return share < kVanishingShare; }));
    report.add("weakest_share", std::ranges::min(largest)).add("half_sum_error", halfSumError);
    report.addRows("shares", rows);
    return report;
}

}  // namespace beambench::bench
