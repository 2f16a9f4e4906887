// Finds the waveforms in an HDF5 file.

#include "db/waveforms/hdf5_sets.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "beambench/calo.hpp"
#include "db/io/text_rows.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

constexpr std::uint64_t kFewestSamples = 16;
constexpr std::string_view kPlainValues = "/values";
constexpr std::string_view kPackedValues = "/values/encoded_data/flattened_data";

std::string leafOf(const std::string& path) {
    return path.substr(path.rfind('/') + 1);
}

/// A column of an LH5 table in ns. Nothing if it is absent or has an unknown unit.
std::optional<std::vector<double>> timesIn(const hdf5::Input& file, const std::string& path) {
    constexpr std::array<std::pair<std::string_view, double>, 5> kUnits{
        {{"ps", 1e-3}, {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}};
    const hdf5::Array* array = file.find(path);
    const auto* const unit =
        std::ranges::find(kUnits, array != nullptr ? file.text(path, "units").value_or("") : "",
                          [](const auto& own) { return own.first; });
    if (unit == kUnits.end() || array->shape.size() != 1 || array->shape[0] == 0) {
        return std::nullopt;
    }
    std::vector<double> all = file.open(*array).all();
    std::ranges::for_each(all, [&](double& own) { own *= unit->second; });
    return all;
}

std::optional<WaveformSet> tableOf(const hdf5::Input& file, const hdf5::Array& array) {
    WaveformSet set{.values = &array, .isTable = true};
    if (array.path.ends_with(kPlainValues) && array.shape.size() == 2) {
        set.path = array.path.substr(0, array.path.size() - kPlainValues.size());
        set.rows = array.shape[0];
        set.samples = array.shape[1];
        return set;
    }
    if (!array.path.ends_with(kPackedValues) || array.shape.size() != 1) {
        return std::nullopt;
    }
    set.path = array.path.substr(0, array.path.size() - kPackedValues.size());
    const hdf5::Array* ends = file.find(set.path + "/values/encoded_data/cumulative_length");
    const hdf5::Array* size = file.find(set.path + "/values/decoded_size");
    if (ends == nullptr || ends->shape.size() != 1 || size == nullptr || !size->shape.empty()) {
        return std::nullopt;
    }
    const double samples = file.open(*size).all().front();
    set.codec = file.text(set.path + "/values", "codec").value_or("none");
    set.rows = ends->shape[0];
    set.samples = samples >= 0 && samples <= calo::kMaxFillSamples ? static_cast<std::uint64_t>(samples) : 0;
    return set;
}

/// A dataset is of samples, of events x samples, or of events x channels x samples.
WaveformSet setOf(const hdf5::Array& array) {
    const std::vector<std::uint64_t>& shape = array.shape;
    return {array.path, &array, shape.size() > 1 ? shape[0] : 1, shape.size() > 2 ? shape[1] : 1, shape.back()};
}

bool isTimeAxis(const std::string& path) {
    const std::string leaf = lowerCase(leafOf(path));
    return leaf == "t" || leaf == "x" || leaf.find("time") != std::string::npos;
}

/// Tables come first. Then datasets with several waveforms, and only then those with one.
std::vector<WaveformSet> candidatesIn(const hdf5::Input& file, const std::string& wanted) {
    const std::string pattern = wanted.substr(wanted.starts_with('/') ? 1 : 0);
    const auto fits = [&](const std::string& path) {
        return wanted.empty() || fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
    };
    std::array<std::vector<WaveformSet>, 3> kinds;
    for (const hdf5::Array& array : file.arrays()) {
        if (const std::optional<WaveformSet> table = tableOf(file, array)) {
            if (table->rows > 0 && (fits(table->path) || fits(table->path + "/values"))) {
                kinds[0].push_back(*table);
            }
        } else if (!array.shape.empty() && array.shape.size() <= 3 && std::ranges::count(array.shape, 0U) == 0 &&
                   fits(array.path) &&
                   (!wanted.empty() || (array.shape.back() >= kFewestSamples && !isTimeAxis(array.path)))) {
            kinds.at(array.shape.size() > 1 ? 1 : 2).push_back(setOf(array));
        }
    }
    const auto* const first = std::ranges::find_if(kinds, [](const auto& own) { return !own.empty(); });
    return first != kinds.end() ? *first : std::vector<WaveformSet>();
}

void describeTable(const hdf5::Input& file, WaveformSet& set) {
    if (const auto periods = timesIn(file, set.path + "/dt")) {
        const auto [least, most] = std::ranges::minmax(*periods);
        if (least != most || !(least > 0) || !std::isfinite(least)) {
            file.fail(fmt::format("{} has sample periods from {} to {} ns, and a recording must have one",
                                  set.path, least, most));
        }
        set.sampleNs = wire::withDigitsOfFloat(least);
    }
    if (const auto starts = timesIn(file, set.path + "/t0")) {
        set.firstSampleNs = starts->front();
    }
    set.unit = file.text(set.path + "/values", "units").value_or("");
}

/// Keysight's oscilloscopes give the axes as attributes of the dataset's group.
void describeDataset(const hdf5::Input& file, WaveformSet& set) {
    const std::string group = set.parent();
    set.unit = file.text(set.path, "units").value_or(file.text(set.path, "unit").value_or(""));
    if (const std::optional<double> seconds = file.number(group, "XInc");
        seconds && *seconds > 0 && std::isfinite(*seconds)) {
        set.sampleNs = wire::withDigitsOfFloat(1e9 * *seconds);
        set.firstSampleNs = 1e9 * file.number(group, "XOrg").value_or(0);
        set.unit = file.text(group, "YUnits") == "Volt" ? "V" : set.unit;
        if (set.values->isInteger) {
            set.gain = file.number(group, "YInc").value_or(1);
            set.zero = file.number(group, "YOrg").value_or(0);
        }
    }
}

[[noreturn]] void askForChoice(const hdf5::Input& file, std::span<const WaveformSet> sets) {
    constexpr std::size_t kMostListed = 8;
    std::vector<std::string> names;
    for (const WaveformSet& set : sets.first(std::min(sets.size(), kMostListed))) {
        names.push_back(fmt::format("{} ({} x {} samples)", set.path, set.rows * set.channels, set.samples));
    }
    file.fail(fmt::format(
        "has waveforms that cannot be the channels of one recording: {}{}. Choose among them with "
        "calo.dataset, in which * stands for any text, as in calo.dataset='*{}'",
        fmt::join(names, ", "), sets.size() > kMostListed ? " and more" : "", leafOf(sets.front().path)));
}

}  // namespace

std::vector<WaveformSet> chooseWaveformSets(const hdf5::Input& file, const std::string& wanted) {
    std::vector<WaveformSet> sets = candidatesIn(file, wanted);
    if (sets.empty()) {
        file.fail(
            wanted.empty()
                ? "is an HDF5 file without waveforms: no dataset of numbers has 16 or more along its last axis"
                : fmt::format("has no waveforms whose path fits calo.dataset, which is {}", wanted));
    }
    // So that ch2 comes before ch10.
    std::ranges::sort(sets, [](const WaveformSet& a, const WaveformSet& b) {
        return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
    });
    for (WaveformSet& set : sets) {
        (set.isTable ? describeTable : describeDataset)(file, set);
    }
    const WaveformSet& first = sets.front();
    for (const WaveformSet& set : sets) {
        const bool isOtherKind = first.isTable && wanted.empty() && leafOf(set.path) != leafOf(first.path);
        if (isOtherKind || set.samples != first.samples || set.sampleNs != first.sampleNs ||
            (!first.isTable && set.rows != first.rows)) {
            askForChoice(file, sets);
        }
        if (set.samples == 0 || set.samples > calo::kMaxFillSamples ||
            set.channels * sets.size() > calo::kMaxChannels) {
            file.fail(fmt::format(
                "{} has {} samples in each of {} channels. The limits are {} samples, and {} channels in all",
                set.path, set.samples, set.channels, calo::kMaxFillSamples, calo::kMaxChannels));
        }
    }
    return sets;
}

}  // namespace beambench::db
