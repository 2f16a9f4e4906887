#include "drivers/wire/wavedesc.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cmath>

#include "beambench/errors.hpp"
#include "drivers/wire/bytes.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::wire {
namespace {

/// Where a template has its fields. 0 stands for one that it lacks.
struct DescriptorLayout {
    std::string_view name;
    std::size_t bytes;
    std::size_t timesLength;  ///< the lengths of all parts stand in a row from byte 36 on, in the parts' order
    std::size_t samplesLength;
    std::size_t count;
    std::size_t segments;
    std::size_t gain;    ///< the offset follows it
    std::size_t period;  ///< the first sample's time follows it
    std::size_t unit;    ///< the horizontal unit follows it
    std::size_t date;
    std::size_t source;
};

constexpr DescriptorLayout kTemplate23{"LECROY_2_", WaveDesc::kBytes, 48, 60, 116, 144, 156, 176, 196, 296, 344};
constexpr DescriptorLayout kTemplate10{"LECROY_1_0", 320, 44, 48, 92, 108, 120, 134, 154, 250, 0};
constexpr std::size_t kNameAt = 16;
constexpr std::size_t kTypeAt = 32;
constexpr std::size_t kOrderAt = 34;
constexpr std::size_t kLengthsAt = 36;
constexpr std::size_t kUnitBytes = 48;

std::int64_t unixNsIn(const HeaderFields& fields, std::size_t at) {
    using namespace std::chrono;
    const auto small = [&](std::size_t offset) { return fields.at<std::uint8_t>(at + offset); };
    const int ownYear = fields.at<std::int16_t>(at + 12);
    const year_month_day date{year(ownYear), month(small(11)), day(small(10))};
    const auto seconds = fields.at<double>(at);
    if (ownYear < 1970 || ownYear > 2200 || !date.ok() || !(seconds >= 0 && seconds < 62)) {
        return 0;
    }
    return nanoseconds(sys_days(date).time_since_epoch() + hours(small(9)) + minutes(small(8))).count() +
           std::llround(1e9 * seconds);
}

void placeParts(const HeaderFields& fields, const DescriptorLayout& layout, WaveDesc& own) {
    for (std::size_t at = kLengthsAt; at < layout.samplesLength; at += sizeof(std::int32_t)) {
        const auto bytes = fields.at<std::uint32_t>(at);
        if (at == layout.timesLength && bytes >= own.segments * WaveDesc::kSegmentTimeBytes) {
            own.timesAt = own.samplesAt;
        }
        own.samplesAt += bytes;
    }
    const auto count = fields.at<std::uint32_t>(layout.count);
    own.samples = count / own.segments;
    if (count == 0 || count % own.segments != 0 || fields.at<std::uint32_t>(kLengthsAt) < layout.bytes ||
        fields.at<std::uint32_t>(layout.samplesLength) < std::uint64_t{count} * own.sampleBytes) {
        throw InputError(
            fmt::format("its descriptor is damaged: it claims {} samples in {} segments, and {} bytes for them",
                        count, own.segments, fields.at<std::uint32_t>(layout.samplesLength)));
    }
}

}  // namespace

WaveDesc WaveDesc::parse(std::span<const std::byte> start) {
    const std::string_view text = textOf(start);
    if (!text.starts_with(kMark) || text.size() < kTemplate10.bytes) {
        throw InputError("it does not start with a whole descriptor");
    }
    const DescriptorLayout& layout =
        text.substr(kNameAt).starts_with(kTemplate10.name) ? kTemplate10 : kTemplate23;
    if (!text.substr(kNameAt).starts_with(layout.name) || text.size() < layout.bytes) {
        throw InputError("its descriptor is cut short, or has another template than LECROY_2_3 or LECROY_1_0");
    }
    const HeaderFields fields{start, text[kOrderAt] == 0};
    WaveDesc own{.isBigEndian = fields.isBigEndian,
                 .sampleBytes = fields.at<std::int16_t>(kTypeAt) == 0 ? 1U : 2U,
                 .segments = std::max(fields.at<std::uint32_t>(layout.segments), 1U),
                 .gain = fields.at<float>(layout.gain),
                 .offset = fields.at<float>(layout.gain + sizeof(float)),
                 .sampleSeconds = withDigitsOfFloat(fields.at<float>(layout.period)),
                 .firstSeconds = fields.at<double>(layout.period + sizeof(float)),
                 .unixNs = unixNsIn(fields, layout.date)};
    placeParts(fields, layout, own);
    own.unit = fields.text(layout.unit, kUnitBytes).empty() ? own.unit : fields.text(layout.unit, kUnitBytes);
    if (const std::string across = fields.text(layout.unit + kUnitBytes, kUnitBytes);
        !across.empty() && across != "S" && across != "s") {
        throw InputError(fmt::format("it is no waveform against time: its horizontal unit is {}", across));
    }
    if (!std::isfinite(own.gain + own.offset + own.sampleSeconds + own.firstSeconds) || own.gain == 0 ||
        own.sampleSeconds <= 0) {
        throw InputError("its descriptor is damaged: its gain, offset or sample period is no usable number");
    }
    constexpr int kMostInputs = 8;
    const int source = layout.source != 0 ? fields.at<std::int16_t>(layout.source) : -1;
    own.input = source >= 0 && source < kMostInputs ? source + 1 : 0;
    return own;
}

std::string WaveDesc::bytes() const {
    using namespace std::chrono;
    constexpr std::size_t kLastValidAt = 128;
    constexpr std::size_t kBitsAt = 172;
    const DescriptorLayout& layout = kTemplate23;
    std::string all(kBytes, '\0');
    const auto put = [&](std::size_t at, auto value) { store(value, &all[at], isBigEndian); };
    const auto word = [&](std::size_t at, std::uint64_t value) { put(at, static_cast<std::uint32_t>(value)); };
    const auto text = [&](std::size_t at, std::string_view own) { own.copy(&all[at], own.size()); };
    text(0, kMark);
    text(kNameAt, "LECROY_2_3");
    put(kTypeAt, static_cast<std::int16_t>(sampleBytes - 1));
    put(kOrderAt, static_cast<std::int16_t>(isBigEndian ? 0 : 1));
    word(kLengthsAt, kBytes);
    word(layout.timesLength, segments > 1 ? segments * kSegmentTimeBytes : 0);
    word(layout.samplesLength, samples * segments * sampleBytes);
    word(layout.count, samples * segments);
    word(kLastValidAt, (samples * segments) - 1);
    word(layout.segments, segments);
    put(layout.gain, static_cast<float>(gain));
    put(layout.gain + sizeof(float), static_cast<float>(offset));
    put(kBitsAt, std::int16_t{8});
    put(layout.period, static_cast<float>(sampleSeconds));
    put(layout.period + sizeof(float), firstSeconds);
    text(layout.unit, unit.substr(0, kUnitBytes - 1));
    text(layout.unit + kUnitBytes, "S");
    const sys_time<nanoseconds> time{nanoseconds(unixNs)};
    const year_month_day date(floor<days>(time));
    const hh_mm_ss clock(time - floor<days>(time));
    put(layout.date, duration<double>(clock.seconds() + clock.subseconds()).count());
    put(layout.date + 8, static_cast<std::uint8_t>(clock.minutes().count()));
    put(layout.date + 9, static_cast<std::uint8_t>(clock.hours().count()));
    put(layout.date + 10, static_cast<std::uint8_t>(static_cast<unsigned>(date.day())));
    put(layout.date + 11, static_cast<std::uint8_t>(static_cast<unsigned>(date.month())));
    put(layout.date + 12, static_cast<std::int16_t>(static_cast<int>(date.year())));
    put(layout.source, static_cast<std::int16_t>(input - 1));
    return all;
}

}  // namespace beambench::wire
