#include "bench/api/histogram.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace beambench::bench {
namespace {

/// Both with as many decimals as show two digits of the error.
std::string withError(double value, double error) {
    if (!(error > 1e-7 && error < 1e7)) {
        return fmt::format("{:.6g} ± {:.2g}", value, error);
    }
    const int decimals = std::max(1 - static_cast<int>(std::floor(std::log10(error))), 0);
    return fmt::format("{:.{}f} ± {:.{}f}", value, decimals, error, decimals);
}

}  // namespace

std::uint64_t Histogram::entries() const {
    return std::accumulate(counts.begin(), counts.end(), underflow + overflow);
}

std::vector<std::string> Histogram::summary() const {
    std::vector<std::string> lines{fmt::format("entries {}", entries())};
    if (!note.empty()) {
        lines.push_back(note);
    }
    if (underflow + overflow > 0) {
        lines.push_back(fmt::format("{} below the range, {} above", underflow, overflow));
    }
    if (undefined > 0) {
        lines.push_back(fmt::format("{} more gave no number", undefined));
    }
    if (!std::isnan(mean)) {
        lines.push_back(fmt::format("{}mean {:.6g}, rms {:.4g}", y ? "x: " : "", mean, rms));
    }
    if (y && !std::isnan(y->mean)) {
        lines.push_back(fmt::format("y: mean {:.6g}, rms {:.4g}", y->mean, y->rms));
    }
    if (!fit) {
        return lines;
    }
    if (!fit->failure.empty()) {
        lines.push_back(fmt::format("The {} fit failed.", fit->shape));
        return lines;
    }
    lines.push_back(fmt::format("Fit of {}, from {:.5g} to {:.5g}:", fit->shape, edge(fit->firstBin),
                                edge(fit->firstBin + fit->expected.size())));
    for (const auto& [key, value, error, unit] : fit->values) {
        lines.push_back(fmt::format("{} {}{}{}", key, withError(value, error), unit.empty() ? "" : " ", unit));
    }
    lines.push_back(fmt::format("chi2/ndf {:.1f}/{}{}", fit->chi2, fit->ndf,
                                std::isnan(fit->pValue) ? "" : fmt::format(", p = {:.2g}", fit->pValue)));
    return lines;
}

}  // namespace beambench::bench
