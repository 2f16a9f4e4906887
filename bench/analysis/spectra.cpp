#include "bench/analysis/spectra.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "beambench/errors.hpp"
#include "bench/analysis/stored_run.hpp"
#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"

namespace beambench::bench {
namespace {

[[noreturn]] void refuse(const StoredRun& run, std::string_view cause) {
    throw InputError(fmt::format("{}: {}", run.path.string(), cause));
}

double sampleNsOf(const StoredRun& run) {
    if (!run.header.sampleNs) {
        refuse(run, "does not state its sample period: process it again with --set calo.sample_ns=NS");
    }
    return *run.header.sampleNs;
}

precession::QLayout layoutOf(const StoredRun& run) {
    for (std::size_t c = 0; c < run.config.channels.size(); ++c) {
        if (run.config.polarityOf(c) != run.config.polarityOf(0)) {
            refuse(run,
                   fmt::format("the pulses of channels 0 and {} go opposite ways, and cancel in the Q-sum", c));
        }
    }
    const double sampleUs = sampleNsOf(run) / 1000;
    return {.firstEdgeUs = -sampleUs * run.settings.beam.injectionSample,
            .binUs = sampleUs * run.config.sumDecimation,
            .bins = static_cast<std::size_t>(std::min<std::uint64_t>(run.header.samples, calo::kMaxFillSamples) /
                                             run.config.sumDecimation),
            .sign = signOf(run.config.polarityOf(0))};
}

std::size_t fingerprint(std::span<const std::int64_t> qSum) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(qSum.data()), qSum.size_bytes()});
}

/// For each crate with a sag, the mean gain of its channels in each bin of the Q-sum.
std::map<unsigned, std::vector<double>> gainsInBins(const StoredRun& run, const Reconstructor& reconstructor,
                                                    std::size_t bins) {
    std::map<unsigned, std::vector<double>> gains;
    for (const auto& [crate, measured] : reconstructor.sags) {
        for (std::size_t bin = 0; measured.sag && bin < bins; ++bin) {
            gains[crate].push_back(
                measured.sag->meanGain((static_cast<double>(bin) + 0.5) * run.config.sumDecimation));
        }
    }
    return gains;
}

class Joiner {
public:
    Joiner(const precession::QLayout& layout, const precession::TOptions& tMethod,
           const precession::FitOptions& fit)
        : layout_(layout),
          tMethod_(tMethod),
          fitStartUs_(fit.startUs),
          spectra_{{layout, tMethod.binNs / 1000}, {}} {}

    void add(const StoredRun& run, const Reconstructor& reconstructor) {
        if (layoutOf(run) != layout_) {
            refuse(run,
                   "has another record length, injection time, polarity or Q-sum decimation than the first run");
        }
        runs_.push_back(run.path);
        noteSags(run, reconstructor);
        auto gains = gainsInBins(run, reconstructor, layout_.bins);
        const bool hasLaser = hasInFillLaser(run.header);
        std::uint64_t withoutPulses = 0;
        std::uint64_t withLaser = 0;
        const StoredRun::LeftOut missing = run.forEachFill([&](std::int64_t fill, const db::BankReader& banks) {
            std::vector<std::int64_t> qSum = banks.qSum();
            checkQSum(run, fill, qSum);
            ++spectra_.fills;
            // Only a fill's pulses can show that the laser did not fire in it.
            bool mayHaveLaser = hasLaser;
            if (const auto found = reconstructor.reconstruct(banks); found && !found->tooManyPulses) {
                addPositrons(run, found->positrons);
                mayHaveLaser = found->hadLaser;
            } else {
                ++withoutPulses;
            }
            if (mayHaveLaser) {
                ++withLaser;
            } else {
                addQSum(std::move(qSum), gains[banks.crate()]);
            }
            return true;
        });
        spectra_.damagedFills += missing.damagedFills;
        if (missing.damagedFills != 0) {
            spectra_.leftOut.push_back(
                fmt::format("{}: {} left out", run.path.string(),
                            counted(missing.damagedFills, "damaged fill is", "damaged fills are")));
        }
        if (!missing.cut.empty()) {
            spectra_.leftOut.push_back(spectra_.cuts.emplace_back(missing.cut));
        }
        if (withLaser != 0) {
            spectra_.leftOut.push_back(fmt::format("{}: the Q-method leaves out {} with laser shots{}",
                                                   run.path.string(), counted(withLaser, "fill", "fills"),
                                                   withoutPulses != 0 ? " or without fitted pulses" : ""));
        }
        if (withoutPulses != 0) {
            logWarning(spectra_.leftOut.emplace_back(
                fmt::format("{}: the T-method leaves out {} without fitted pulses; add --set calib.use=latest "
                            "to fit the stored islands now",
                            run.path.string(), counted(withoutPulses, "fill", "fills"))));
        }
    }

    [[nodiscard]] const Spectra& spectra() const { return spectra_; }

private:
    void noteSags(const StoredRun& run, const Reconstructor& reconstructor) {
        for (const auto& [crate, measured] : reconstructor.sags) {
            spectra_.sags.push_back({run.header.run, crate, sampleNsOf(run), measured});
        }
        std::ranges::copy(reconstructor.warnings, std::back_inserter(spectra_.leftOut));
    }

    void checkQSum(const StoredRun& run, std::int64_t fill, std::span<const std::int64_t> qSum) {
        if (qSum.size() < layout_.bins) {
            refuse(run, fmt::format("fill {} has {}, not {}", fill,
                                    counted(qSum.size(), "Q-sum bin", "Q-sum bins"), layout_.bins));
        }
        if (const std::size_t first = seen_.emplace(fingerprint(qSum), runs_.size() - 1).first->second;
            first != runs_.size() - 1) {
            refuse(run, fmt::format(
                            "its fill {} is also in {}: name each run once, by its first file, and give emulated "
                            "runs different seeds",
                            fill, runs_[first].string()));
        }
    }

    /// `gains` is empty if there is no sag.
    void addQSum(std::vector<std::int64_t> qSum, std::span<const double> gains) {
        for (std::size_t bin = 0; bin < gains.size(); ++bin) {
            qSum[bin] = std::llround(static_cast<double>(qSum[bin]) / gains[bin]);
        }
        spectra_.q.add(qSum);
    }

    void addPositrons(const StoredRun& run, std::span<const calo::Positron> positrons) {
        const double sampleNs = sampleNsOf(run);
        const double injection = run.settings.beam.injectionSample;
        if (!spectra_.t) {
            spectra_.t.emplace(tMethod_, (run.header.samples - injection) * sampleNs, fitStartUs_);
        }
        std::vector<precession::Hit> hits;
        for (const calo::Positron& positron : positrons) {
            hits.push_back({(positron.time - injection) * sampleNs, positron.mev});
        }
        spectra_.t->add(hits);
    }

    precession::QLayout layout_;
    precession::TOptions tMethod_;
    double fitStartUs_;
    Spectra spectra_;
    std::vector<std::filesystem::path> runs_;
    /// For each fill's hash, the run in which it was first seen.
    std::unordered_map<std::size_t, std::size_t> seen_;
};

}  // namespace

Spectra readSpectra(std::span<const std::filesystem::path> runs, const Settings& settings,
                    const std::filesystem::path& database) {
    const StoredRun first(runs.front());
    Joiner joiner(layoutOf(first.ofCrate(first.settings.crate.number)), settings.tMethod, settings.fit);
    for (const std::filesystem::path& path : runs) {
        const StoredRun run(path);
        joiner.add(run, reconstructorFor(run, settings, database));
    }
    return joiner.spectra();
}

}  // namespace beambench::bench
