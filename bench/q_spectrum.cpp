#include "bench/q_spectrum.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "beambench/errors.hpp"
#include "bench/log.hpp"
#include "bench/settings/settings.hpp"
#include "db/midas/banks.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::bench {
namespace {

precession::QLayout layoutOf(const db::RunReader& run) {
    const std::optional<db::RunHeader>& header = run.header();
    if (!header) {
        run.file().fail("was not written by beambench: `process` makes a run of its raw data");
    }
    if (!header->sampleNs || !(*header->sampleNs > 0)) {
        run.file().fail("does not say how long its samples are: process it again with --set calo.sample_ns=NS");
    }
    Settings settings;
    for (const std::string& assignment : assignmentsOf(header->settings)) {
        applyAssignment(settings, assignment);
    }
    const double sampleUs = *header->sampleNs / 1000;
    return {.firstEdgeUs = -sampleUs * settings.beam.injectionSample,
            .binUs = sampleUs * settings.calo.sumDecimation,
            .bins = static_cast<std::size_t>(std::min<std::uint64_t>(header->samples, calo::kMaxFillSamples) /
                                             settings.calo.sumDecimation),
            .sign = settings.calo.polarity == calo::Polarity::Positive ? 1 : -1};
}

std::size_t fingerprint(std::span<const std::int64_t> qSum) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(qSum.data()), qSum.size_bytes()});
}

class Joiner {
public:
    Joiner(const precession::QLayout& layout, double binNs) : layout_(layout), spectrum_(layout, binNs / 1000) {}

    void add(const std::filesystem::path& path) {
        db::RunReader run(path);
        if (layoutOf(run) != layout_) {
            run.file().fail("has another length, injection, polarity or Q-sum decimation than the first run");
        }
        std::uint64_t damaged = 0;
        while (const auto event = run.next()) {
            for (const unsigned crate : db::BankReader::cratesIn(*event)) {
                const db::BankReader banks(run.file(), *event, crate);
                if (const auto info = banks.info(); info && info->fill >= 0 && info->damage != 0) {
                    ++damaged;
                } else if (info && info->fill >= 0) {
                    addFill(run.file(), info->fill, banks.qSum(), path);
                }
            }
        }
        if (damaged != 0 || !run.cut().empty()) {
            logWarning(fmt::format("{}: {} damaged fills are left out{}{}", path.string(), damaged,
                                   run.cut().empty() ? "" : "; ", run.cut()));
        }
    }

    [[nodiscard]] const precession::QSpectrum& spectrum() const { return spectrum_; }

private:
    void addFill(const db::InputFile& file, std::int64_t fill, std::span<const std::int64_t> qSum,
                 const std::filesystem::path& run) {
        if (qSum.size() < layout_.bins) {
            file.fail(fmt::format("fill {} has {} Q-sum bins, not {}", fill, qSum.size(), layout_.bins));
        }
        if (const auto [earlier, isNew] = seen_.emplace(fingerprint(qSum), &run);
            !isNew && earlier->second != &run) {
            file.fail(
                fmt::format("its fill {} is also in {}: name each run once, by its first file, and give emulated "
                            "runs different seeds",
                            fill, earlier->second->string()));
        }
        spectrum_.add(qSum);
    }

    precession::QLayout layout_;
    precession::QSpectrum spectrum_;
    std::unordered_map<std::size_t, const std::filesystem::path*> seen_;
};

}  // namespace

precession::QSpectrum readQSpectrum(std::span<const std::filesystem::path> runs, double binNs) {
    Joiner joiner(layoutOf(db::RunReader(runs.front())), binNs);
    for (const std::filesystem::path& run : runs) {
        joiner.add(run);
    }
    return joiner.spectrum();
}

}  // namespace beambench::bench
