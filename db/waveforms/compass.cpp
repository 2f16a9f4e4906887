// CAEN CoMPASS's lists, binary and as text. A record is one channel's hit, with or without its waveform.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <utility>

#include "db/io/text_rows.hpp"
#include "db/waveforms/record_stream.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

constexpr double kPsInNs = 1000;
/// A hit's flags for an input beyond the ADC's range, and for one that went beyond it within the gate.
constexpr std::uint32_t kClippedFlags = 0x80 | 0x400;
/// The flag of a record that is no pulse: the firmware writes such records to mark that its clock has wrapped
/// round.
constexpr std::uint32_t kFakeFlag = 0x8;

// The bits of a file's header that say which fields its records have.
constexpr unsigned kHasEnergy = 1;
constexpr unsigned kHasCalibrated = 2;
constexpr unsigned kHasShortEnergy = 4;
constexpr unsigned kHasWaveform = 8;

RecordInfo recordOf(std::uint64_t ps, const ListedHit& hit, bool hasSamples) {
    return {.timeNs = static_cast<double>(ps) / kPsInNs,
            .isClipped = (hit.flags & kClippedFlags) != 0,
            .listed = hasSamples || (hit.flags & kFakeFlag) != 0 ? std::nullopt : std::optional(hit)};
}

std::string nameOfInput(std::uint32_t input) {
    return fmt::format("board {} channel {}", input >> 16, input & 0xFFFFU);
}

/// A record starts with u16 board, u16 channel and a u64 time in ps. If it has a waveform, its head ends in a u32
/// count of samples.
struct HitLayout {
    std::size_t fileHeaderBytes = 0;
    std::size_t headBytes = 0;
    bool hasWaveform = true;
    unsigned fields = 0;  ///< the energies that follow the time, if that is known

    /// The energy in ADC channels, or else the calibrated one.
    [[nodiscard]] ListedHit hitOf(const std::byte* head) const {
        ListedHit hit{.channel = std::rotl(load<std::uint32_t>(head), 16), .flags = flagsOf(head)};
        const std::byte* at = head + 12;
        if ((fields & kHasEnergy) != 0) {
            hit.charge = load<std::uint16_t>(std::exchange(at, at + sizeof(std::uint16_t)));
        }
        if ((fields & kHasCalibrated) != 0) {
            const auto calibrated = load<double>(std::exchange(at, at + sizeof(double)));
            hit.charge = std::isnan(hit.charge) && std::abs(calibrated) < 1e30 ? static_cast<float>(calibrated)
                                                                               : hit.charge;
        }
        // A short energy in ADC channels cannot be compared with a calibrated one.
        if ((fields & kHasShortEnergy) != 0 && (fields & kHasEnergy) != 0) {
            hit.shortCharge = load<std::uint16_t>(at);
        }
        return hit;
    }

    [[nodiscard]] std::uint32_t samplesOf(const std::byte* head) const {
        return hasWaveform ? load<std::uint32_t>(head + headBytes - sizeof(std::uint32_t)) : 0;
    }

    /// The flags are the last field before the waveform. Since version 2, the waveform starts with one byte for
    /// the probe's code.
    [[nodiscard]] std::uint32_t flagsOf(const std::byte* head) const {
        const std::size_t after = hasWaveform ? sizeof(std::uint32_t) + (headBytes % 2) : 0;
        return load<std::uint32_t>(head + headBytes - after - sizeof(std::uint32_t));
    }
};

bool isPlausibleHit(const std::byte* head) {
    constexpr std::uint16_t kBeyondAny = 1024;
    return load<std::uint16_t>(head) < kBeyondAny && load<std::uint16_t>(head + 2) < kBeyondAny;
}

/// The low bits of 0xCAEx say which of energy, calibrated energy, short energy and waveform a record has.
HitLayout layoutFor(unsigned header) {
    constexpr std::array<std::size_t, 4> kOptionalBytes{2, 8, 2, 5};
    HitLayout layout{sizeof(std::uint16_t), 16, (header & kHasWaveform) != 0, header};
    for (std::size_t bit = 0; bit < kOptionalBytes.size(); ++bit) {
        layout.headBytes += (header >> bit & 1U) * kOptionalBytes.at(bit);
    }
    return layout;
}

/// Whether the layout fits the file: it must give three hits of one length, or hits that end where the file does.
bool hitsFollow(FileStart start, const HitLayout& layout) {
    std::uint64_t at = 0;
    std::uint64_t hits = 0;
    std::uint64_t alike = 0;
    for (; at + layout.headBytes <= start.size() && alike < 3; ++hits) {
        const std::uint64_t samples = layout.samplesOf(&start[at]);
        if (samples == 0 || samples > kFileStartBytes || !isPlausibleHit(&start[at])) {
            return false;
        }
        alike += alike == hits && samples == layout.samplesOf(start.data()) ? 1U : 0U;
        at += layout.headBytes + (samples * sizeof(std::uint16_t));
    }
    constexpr std::uint64_t kBeyondChance = 16;
    return alike == 3 || hits >= kBeyondChance || at == start.size();
}

/// Whether the file is a list in that layout, without waveforms. In each channel the times must then go up.
bool listFollows(FileStart start, const HitLayout& layout) {
    constexpr std::size_t kBeyondChance = 16;
    constexpr std::uint64_t kLongestRunPs = std::uint64_t{30} * 86400 * 1'000'000'000'000;
    std::map<std::uint32_t, std::uint64_t> latest;
    std::size_t hits = 0;
    for (std::size_t at = 0; at + layout.headBytes <= start.size() && hits < 4 * kBeyondChance;
         at += layout.headBytes, ++hits) {
        const auto ps = load<std::uint64_t>(&start[at + 4]);
        if (!isPlausibleHit(&start[at]) || layout.samplesOf(&start[at]) != 0 || ps > kLongestRunPs ||
            std::exchange(latest[load<std::uint32_t>(&start[at])], ps) >= ps) {
            return false;
        }
    }
    return hits >= latest.size() + kBeyondChance;
}

std::optional<HitLayout> findLayout(FileStart start) {
    if (start.size() >= 2 && load<std::uint16_t>(start.data()) >> 4 == 0xCAE &&
        (start.size() < 6 || isPlausibleHit(&start[2]))) {
        return layoutFor(load<std::uint16_t>(start.data()));
    }
    // Files of version 1, and the later parts of a run, have no header. So each possible layout is tried on the
    // records.
    for (const std::size_t headBytes : {25U, 33U, 23U, 31U, 29U, 21U, 24U, 32U, 22U, 30U, 28U}) {
        if (const HitLayout layout{0, headBytes}; hitsFollow(start, layout)) {
            return layout;
        }
    }
    // Version 1 ends each record of a list with a count of no samples.
    for (const unsigned fields : {kHasEnergy | kHasShortEnergy, kHasEnergy,
                                  kHasEnergy | kHasCalibrated | kHasShortEnergy, kHasEnergy | kHasCalibrated}) {
        for (const bool hasCount : {false, true}) {
            const HitLayout layout{0, layoutFor(fields).headBytes + (hasCount ? sizeof(std::uint32_t) : 0),
                                   hasCount, fields};
            if (listFollows(start, layout)) {
                return layout;
            }
        }
    }
    return std::nullopt;
}

class CompassFile final : public RecordStream {
public:
    explicit CompassFile(const WaveformSource& source)
        : RecordStream(source.path, "CoMPASS"),
          layout_(findLayout(stream().peek(kFileStartBytes)).value_or(layoutFor(0))) {
        readBytes(layout_.fileHeaderBytes);
        ownTraits() = {.form = layout_.fileHeaderBytes != 0 ? "binary" : "binary without a header",
                       .isUnsigned = true};
    }

    [[nodiscard]] std::string nameOf(std::uint32_t channel) const override { return nameOfInput(channel); }

private:
    std::optional<RecordInfo> readRecord(const TakeSamples& take) override {
        const std::byte* head = readBytes(layout_.headBytes);
        if (head == nullptr) {
            return std::nullopt;
        }
        const std::uint32_t input = std::rotl(load<std::uint32_t>(head), 16);
        if (!isPlausibleHit(head)) {
            fail(fmt::format("is damaged: it claims {}", nameOfInput(input)));
        }
        const std::uint64_t samples = layout_.samplesOf(head);
        const RecordInfo info = recordOf(load<std::uint64_t>(head + 4), layout_.hitOf(head), samples > 0);
        const bool whole = claim(samples * sizeof(std::uint16_t)) &&
                           readSamples(SampleType::U16, input, samples, take) == samples;
        return whole ? std::optional(info) : std::nullopt;
    }

    HitLayout layout_;
};

/// Whether the hits have a probe's code, judged by the first three numbers after each hit's flags. Such a code
/// fits in a byte, and either differs clearly from the samples after it or is the same in every hit.
bool startWithProbe(const std::vector<std::array<int, 3>>& hits) {
    const auto standsApart = [](const std::array<int, 3>& hit) {
        return hit[0] <= UINT8_MAX && std::abs(hit[0] - hit[1]) > 16 + (4 * std::abs(hit[1] - hit[2]));
    };
    const auto isCommon = [&](const std::array<int, 3>& hit) { return hit[0] < 64 && hit[0] == hits.front()[0]; };
    return std::ranges::all_of(hits, standsApart) || std::ranges::all_of(hits, isCommon);
}

/// CoMPASS's CSV has the columns BOARD;CHANNEL;TIMETAG;...;SAMPLES. The samples are all the cells from the last
/// column on. The oldest files have no board and channel.
class CompassText final : public WaveformFile {
public:
    explicit CompassText(const WaveformSource& source) : rows_(source.path) {
        ownTraits() = {.form = "text", .isUnsigned = true};
    }

    /// Finds the columns of a run's later files, which have no header. Only the flags are hexadecimal, and since
    /// version 2 a probe's code follows them.
    bool inferColumns() {
        constexpr std::size_t kLastFlagsPlace = 6;
        std::vector<std::array<int, 3>> afterFlags;
        for (const std::string& row : rows_.preview(10)) {
            const std::size_t count = splitCells(row, separator_, cells_);
            const std::span cells = std::span(cells_).first(std::min(count, kLastFlagsPlace + 1));
            const auto flags = static_cast<std::size_t>(
                std::ranges::find_if(cells, [](const std::string& cell) { return cell.starts_with("0x"); }) -
                cells.begin());
            if (flags >= places_.size() && flags < cells.size() && wire::parseNumber<std::uint16_t>(cells[0])) {
                const auto numberAt = [&](std::size_t cell) {
                    return cell < count ? int{wire::parseNumber<std::uint16_t>(cells_[cell]).value_or(0)}
                                        : INT16_MAX;
                };
                flagsPlace_ = flags;
                energyPlace_ = flags > places_.size() ? places_.size() : kAbsent;
                // Only a calibrated energy has a decimal point.
                shortPlace_ = flags > places_.size() + 1 && wire::parseNumber<std::uint16_t>(cells[flags - 1])
                                  ? flags - 1
                                  : kAbsent;
                afterFlags.push_back({numberAt(flags + 1), numberAt(flags + 2), numberAt(flags + 3)});
            } else if (afterFlags.empty()) {
                return false;
            }
        }
        if (afterFlags.empty()) {
            return false;
        }
        firstSample_ = flagsPlace_ + (startWithProbe(afterFlags) ? 2 : 1);
        ownTraits().form = "text without a header";
        return true;
    }

    bool findHeader() {
        for (std::size_t tried = 0; tried < 100; ++tried) {
            const std::string row = lowerCase(rows_.next().value_or(""));
            for (const char separator : {';', ',', '\t', '|'}) {
                const std::size_t count = splitCells(row, separator_ = separator, cells_);
                const std::span names = std::span(cells_).first(count);
                const auto placeOf = [&](const char* name) {
                    const auto found = std::ranges::find(names, name);
                    return found != names.end() ? static_cast<std::size_t>(found - names.begin()) : kAbsent;
                };
                places_ = {placeOf("board"), placeOf("channel"), placeOf("timetag")};
                firstSample_ = std::min(placeOf("samples"), count);
                flagsPlace_ = placeOf("flags");
                energyPlace_ = placeOf("energy") != kAbsent ? placeOf("energy") : placeOf("calib_energy");
                shortPlace_ = placeOf("energy") != kAbsent ? placeOf("energyshort") : kAbsent;
                if (std::ranges::max(places_) < firstSample_ || std::max(places_[2], flagsPlace_) < firstSample_) {
                    return true;
                }
            }
        }
        return false;
    }

    std::optional<RecordInfo> next(const TakeSamples& take) override {
        const std::optional<std::string_view> row = rows_.next();
        const std::string& fault = rows_.text().stream().fault();
        if (!row) {
            setCut(fault.empty() ? cut() : fmt::format("at line {}, {}", rows_.line(), fault));
            return std::nullopt;
        }
        std::size_t count = splitCells(*row, separator_, cells_);
        for (; count > 0 && cells_[count - 1].empty(); --count) {
        }
        if (!rows_.hadLineEnd() && count < std::max(lastCount_, firstSample_)) {
            setCut(fmt::format("at line {}, a record is cut short", rows_.line()));
            return std::nullopt;
        }
        lastCount_ = count;
        const auto numberOrZero = [&](std::size_t cell) {
            return cell != kAbsent ? std::uint32_t{whole<std::uint16_t>(cell)} : 0;
        };
        const std::uint32_t input = numberOrZero(places_[0]) << 16 | numberOrZero(places_[1]);
        samples_.clear();
        for (std::size_t cell = firstSample_; cell < count; ++cell) {
            samples_.push_back(whole<std::uint16_t>(cell));
        }
        take(input, 0, std::span<const std::uint16_t>(samples_));
        const bool isListed = samples_.empty();
        return recordOf(
            whole<std::uint64_t>(places_[2]),
            {input, isListed ? energyIn(energyPlace_) : NAN, isListed ? energyIn(shortPlace_) : NAN, flags()},
            !isListed);
    }

    bool resume() override { return rows_.resume(rows_.text().place()); }

    [[nodiscard]] std::string nameOf(std::uint32_t channel) const override { return nameOfInput(channel); }

private:
    static constexpr std::size_t kAbsent = SIZE_MAX;

    /// NaN if the file has no such column.
    [[nodiscard]] float energyIn(std::size_t cell) const {
        if (cell == kAbsent) {
            return NAN;
        }
        const std::string_view text = cell < lastCount_ ? std::string_view(cells_[cell]) : "";
        const std::optional<double> value = wire::parseNumber<double>(text);
        if (!value || !(std::abs(*value) < 1e30)) {
            rows_.fail(fmt::format("cell {} is '{:.40}', which is not an energy", cell + 1, text));
        }
        return static_cast<float>(*value);
    }

    /// The current hit's flags, or 0 if the file has none.
    [[nodiscard]] std::uint32_t flags() const {
        if (flagsPlace_ >= std::min(firstSample_, lastCount_)) {
            return 0;
        }
        return static_cast<std::uint32_t>(std::strtoul(cells_[flagsPlace_].c_str(), nullptr, 0));
    }

    template <class Whole>
    [[nodiscard]] Whole whole(std::size_t cell) const {
        const std::string_view text = cell < lastCount_ ? std::string_view(cells_[cell]) : "";
        const std::optional<Whole> value = wire::parseNumber<Whole>(text);
        if (!value) {
            rows_.fail(fmt::format("cell {} is '{:.40}', which is not a whole number of {} bits", cell + 1, text,
                                   8 * sizeof(Whole)));
        }
        return *value;
    }

    RowReader rows_;
    char separator_ = ';';
    std::array<std::size_t, 3> places_{0, 1, 2};
    std::size_t firstSample_ = 0;
    std::size_t flagsPlace_ = 0;
    std::size_t energyPlace_ = kAbsent;
    std::size_t shortPlace_ = kAbsent;
    std::size_t lastCount_ = 0;
    std::vector<std::string> cells_;
    std::vector<std::uint16_t> samples_;
};

}  // namespace

bool looksLikeCompass(FileStart start) {
    return findLayout(start).has_value();
}

std::unique_ptr<WaveformFile> openCompass(const WaveformSource& source) {
    return std::make_unique<CompassFile>(source);
}

std::unique_ptr<WaveformFile> tryCompassText(const WaveformSource& source) {
    auto file = std::make_unique<CompassText>(source);
    return file->inferColumns() || file->findHeader() ? std::move(file) : nullptr;
}

}  // namespace beambench::db
