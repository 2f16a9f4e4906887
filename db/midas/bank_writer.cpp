#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "db/io/bytes.hpp"
#include "db/midas/banks.hpp"

namespace beambench::db {
namespace {

using midas::Type;
using wire::kWordBytes;

constexpr std::size_t kBankHeaderBytes = 12;

char prefixOf(wire::wfd5::TriggerType type) {
    return std::array{'C', 'C', 'L', 'P', 'A'}.at(static_cast<std::size_t>(type));
}

}  // namespace

class BankWriter::Cursor {
public:
    Cursor(std::span<std::byte> room, unsigned crate) : room_(room), crate_(crate) {
        put(std::uint32_t{0});
        put(midas::kBanks32);
    }

    void putBytes(std::span<const std::byte> bytes) {
        if (!room_.empty() && !bytes.empty()) {
            std::memcpy(room_.subspan(size_, bytes.size()).data(), bytes.data(), bytes.size());
        }
        size_ += bytes.size();
    }

    template <class T>
    void put(T value) {
        putBytes(bytesOf(value));
    }

    /// Writes each value as a `Stored`, after adding `offset` to it.
    template <class Stored, class T>
    void putAll(std::span<const T> values, std::int64_t offset = 0) {
        if (room_.empty()) {
            size_ += values.size() * sizeof(Stored);
        } else if (sizeof(Stored) == sizeof(T) && offset == 0) {
            putBytes(std::as_bytes(values));
        } else {
            std::ranges::for_each(values, [&](T value) { put(static_cast<Stored>(value + offset)); });
        }
    }

    template <class Body>
    void bank(char prefix, char letter, Type type, Body body) {
        put(std::array{prefix, letter, static_cast<char>('0' + (crate_ / 10)),
                       static_cast<char>('0' + (crate_ % 10))});
        put(static_cast<std::uint32_t>(type));
        put(std::uint32_t{0});
        const std::size_t begin = size_;
        body();
        const std::size_t bytes = size_ - begin;
        patch(begin - sizeof(std::uint32_t), bytes);
        putBytes(bytesOf(std::uint64_t{0}).first(midas::padded(bytes) - bytes));
    }

    std::size_t finish() {
        patch(0, size_ - (2 * sizeof(std::uint32_t)));
        return size_;
    }

private:
    void patch(std::size_t at, std::size_t value) {
        if (!room_.empty()) {
            std::ranges::copy(bytesOf(static_cast<std::uint32_t>(value)), &room_[at]);
        }
    }

    std::span<std::byte> room_;
    unsigned crate_;
    std::size_t size_ = 0;
};

std::size_t BankWriter::write(const EventContent& content, std::span<std::byte> room) const {
    Cursor out(room, crate_);
    if (content.info) {
        EventInfo info = *content.info;
        info.pedestalSamples = config_.pedestalSamples;
        info.islandForm = static_cast<std::int64_t>(config_.islandForm);
        out.bank('C', 'I', Type::I64, [&] { out.put(info); });
    }
    if (content.stampNs) {
        out.bank('C', 'X', Type::F64, [&] { out.put(*content.stampNs); });
    }
    const bool keepsWaveforms = content.withRaw && content.crateEvent == nullptr && !content.waveforms.empty();
    const bool hasIslands = content.result != nullptr && !content.result->islands.empty();
    if (!content.widthsNs.empty() && (hasIslands || keepsWaveforms)) {
        out.bank('C', 'W', Type::F32, [&] { out.putBytes(std::as_bytes(content.widthsNs)); });
    }
    if (content.crateEvent != nullptr) {
        writeCrateBanks(out, content);
    }
    if (keepsWaveforms) {
        writeWaveforms(out, content);
    }
    if (const calo::Result* result = content.result) {
        writePedestals(out, *result);
        writeQSum(out, result->qSum);
        const std::size_t counted = std::min<std::size_t>(result->islands.size(), kMaxIslandsInBank);
        writeIslands(out, *result, 'T', result->islands.first(counted));
        if (counted < result->islands.size()) {
            writeIslands(out, *result, 'U', result->islands.subspan(counted));
        }
        if (content.positrons) {
            writePulses(out, *result, *content.positrons);
        }
        if (const auto& scores = content.pileup) {
            out.bank('C', 'Y', Type::U32, [&] {
                out.put(scores->model);
                out.putBytes(std::as_bytes(scores->ofIslands));
            });
        }
    }
    if (content.histogram) {
        writeHistogram(out, *content.histogram);
    }
    if (!content.tables.empty()) {
        writeTables(out, content.tables);
    }
    return out.finish();
}

void BankWriter::writeWaveforms(Cursor& out, const EventContent& content) const {
    const auto isPresent = [](std::span<const std::int16_t> samples) { return !samples.empty(); };
    const auto channels = static_cast<std::uint32_t>(content.waveforms.size());
    const auto present = static_cast<std::uint32_t>(std::ranges::count_if(content.waveforms, isPresent));
    out.bank('C', 'V', offset_ == 0 ? Type::I16 : Type::U16, [&] {
        out.put(
            std::array{channels, config_.samples, content.isClipped ? StoredWaveforms::kClipped : 0U, present});
        for (std::uint32_t c = 0; c < channels; ++c) {
            const std::span<const std::int16_t> samples = content.waveforms[c];
            if (samples.empty()) {
                continue;
            }
            if (samples.size() != config_.samples) {
                throw std::invalid_argument("a waveform has another number of samples than the run");
            }
            out.put(c);
            out.putAll<std::int16_t>(samples, offset_);
        }
    });
}

void BankWriter::writeTables(Cursor& out, std::span<const TableRows> tables) {
    requireStorable(tables);
    out.bank('C', 'D', Type::U8, [&] {
        out.putBytes(std::as_bytes(std::span(kTableBankMagic)));
        for (const TableRows& table : tables) {
            out.putBytes(table.layout->heading());
            out.put(table.layout->rowsOf(table.columns));
            for (const ColumnValues& column : table.columns) {
                out.putBytes(std::visit([](auto values) { return std::as_bytes(values); }, column));
            }
        }
    });
}

void BankWriter::writeQSum(Cursor& out, std::span<const std::int64_t> bins) {
    if (std::ranges::all_of(bins, [](std::int64_t bin) { return std::in_range<std::int32_t>(bin); })) {
        out.bank('C', 'S', Type::U32, [&] {
            out.put(static_cast<std::int32_t>(bins.size()));
            out.putAll<std::int32_t>(bins);
        });
    } else {
        out.bank('C', 'S', Type::I64, [&] {
            out.put(static_cast<std::int64_t>(bins.size()));
            out.putAll<std::int64_t>(bins);
        });
    }
}

void BankWriter::writeCrateBanks(Cursor& out, const EventContent& content) const {
    const wire::CrateEvent& event = *content.crateEvent;
    const char prefix = prefixOf(event.type);
    if (content.withRaw) {
        out.bank(prefix, 'R', Type::I16, [&] { out.putBytes(event.payload); });
    }
    if (prefix == 'C') {
        out.bank(prefix, 'B', Type::U32, [&] {
            const auto words = [&](std::size_t at, std::size_t count) {
                out.putBytes(event.payload.subspan(at, count * kWordBytes));
            };
            for (const wire::BoardIndex& board : event.boards) {
                if (!board.sound) {
                    continue;
                }
                words(board.offset, 3);
                for (const wire::ChannelIndex& channel : board.channels) {
                    if (channel.waveforms > 0) {
                        words(channel.offset, 4);
                        words(channel.waveformOffset(channel.waveforms), 3);
                    }
                }
                words(board.offset + board.bytes - kWordBytes, 1);
            }
        });
    }
    if (event.framing.empty()) {
        return;  // the event was replayed from a raw bank, which keeps no framing
    }
    out.bank(prefix, 'A', Type::U32, [&] { out.putBytes(event.framing); });
    out.bank(prefix, 'Z', Type::U32, [&] { out.put(__builtin_bswap64(event.trailer)); });
    out.bank(prefix, 'C', Type::U32, [&] {
        const Timeline& t = content.timeline;
        const std::int64_t none = 0;
        out.putBytes(event.framing.first(kWordBytes));
        for (const std::int64_t ns :
             {t.headerRead, t.headerRead, t.dataRead, t.engineStart, none, t.processed, none, none, none}) {
            out.put(ns / 1'000'000'000);
            out.put(ns / 1000 % 1'000'000);
        }
        out.put(std::array{t.eventsRead, t.eventsRead,
                           static_cast<std::uint64_t>(content.info.value_or(EventInfo{}).fill + 1)});
    });
}

void BankWriter::writePedestals(Cursor& out, const calo::Result& result) const {
    const std::int64_t window = config_.pedestalSamples;
    out.bank('C', 'P', Type::F32, [&] {
        out.put(static_cast<float>(result.channels.size()));
        for (const calo::ChannelSummary& channel : result.channels) {
            out.put(static_cast<float>(channel.pedestal(config_.pedestalSamples) + offset_));
        }
    });
    out.bank('C', 'N', Type::I64, [&] {
        for (std::size_t c = 0; c < result.channels.size(); ++c) {
            const calo::ChannelSummary& channel = result.channels[c];
            const std::int64_t sum = channel.sum + (offset_ * window);
            const bool negative = config_.polarityOf(c) == calo::Polarity::Negative;
            out.put(std::array<std::int64_t, 3>{sum, channel.sumOfSquares + (offset_ * (channel.sum + sum)),
                                                channel.flags | (negative ? kNegativeChannel : 0U)});
        }
    });
}

void BankWriter::writeIslands(Cursor& out, const calo::Result& result, char letter,
                              std::span<const calo::Island> islands) const {
    const bool truncated = config_.islandForm == calo::IslandForm::Truncated;
    const bool perCrystal = config_.islandForm == calo::IslandForm::PerCrystal;
    // For truncated islands too, g-2 counts the words that whole ones would have had.
    std::uint64_t words = 0;
    for (const calo::Island& island : islands) {
        words += perCrystal ? 6 + island.length : 4 + (std::uint64_t{island.length} * result.channels.size());
    }
    out.bank('C', letter, offset_ == 0 ? Type::I16 : Type::U16, [&] {
        if (truncated) {
            out.put(std::array<std::uint16_t, 2>{0xDEAD, 0xBABE});
        }
        out.put(static_cast<std::uint32_t>(words));
        out.put(static_cast<std::uint16_t>(std::min<std::size_t>(islands.size(), kMaxIslandsInBank)));
        out.put(static_cast<std::uint16_t>(result.channels.size()));
        out.put(std::uint32_t{0});  // CTAG, which the bench does not count
        for (const calo::Island& island : islands) {
            out.put(std::array{island.firstSample, island.length});
            if (truncated) {
                out.put(island.channelCount);
            }
            if (!truncated && !perCrystal) {
                out.putAll<std::int16_t>(result.samplesOf(island), offset_);
                continue;
            }
            for (std::size_t k = 0; k < island.channelCount; ++k) {
                out.put(result.channelsOf(island)[k]);
                out.putAll<std::int16_t>(result.samplesOf(island).subspan(k * island.length, island.length),
                                         offset_);
            }
        }
    });
}

void BankWriter::writePulses(Cursor& out, const calo::Result& result,
                             std::span<const calo::Positron> positrons) const {
    out.bank('C', 'F', Type::U32, [&] {
        out.put(static_cast<std::uint32_t>(result.channels.size()));
        for (std::uint32_t c = 0; c < result.channels.size(); ++c) {
            const auto pulses = std::ranges::equal_range(result.pulses, c, {}, &calo::Pulse::channel);
            out.put(static_cast<std::uint32_t>(pulses.size()));
            for (const calo::Pulse& pulse : pulses) {
                out.put(StoredFit{static_cast<float>(pulse.time()), 0.5F - pulse.offset, pulse.height,
                                  pulse.pedestal + static_cast<float>(offset_), pulse.squares,
                                  static_cast<std::int32_t>(pulse.peakSample), pulse.peakValue + offset_});
            }
        }
    });
    out.bank('C', 'G', Type::U32, [&] {
        out.put(result.tooManyPulses ? 1U : 0U);
        for (const calo::Pulse& pulse : result.pulses) {
            out.put(std::array<std::uint32_t, 2>{pulse.flags, pulse.freedom});
        }
    });
    static_assert(sizeof(calo::Positron) == 24);
    out.bank('C', 'E', Type::U32, [&] {
        out.put(static_cast<std::uint32_t>(positrons.size()));
        out.putBytes(std::as_bytes(positrons));
    });
}

void BankWriter::writeHistogram(Cursor& out, const calo::Histogram& histogram) const {
    const auto channels = static_cast<std::uint32_t>(histogram.channelFills.size());
    const std::uint32_t bins = histogram.binsPerChannel;
    const std::int64_t lastWidth = config_.samples - ((bins - 1) * config_.histogramDecimation);
    out.bank('C', 'Q', Type::U32, [&] {
        out.put(std::array{channels * bins, 1U, config_.samples, config_.histogramDecimation, 1U, 1U, channels});
        for (std::size_t c = 0; c < channels; ++c) {
            const std::int64_t offset = std::int64_t{offset_} * histogram.channelFills[c];
            const auto row = histogram.bins.subspan(c * bins, bins);
            out.putAll<std::int32_t>(row.first(bins - 1), offset * config_.histogramDecimation);
            out.putAll<std::int32_t>(row.last(1), offset * lastWidth);
        }
    });
    out.bank('C', 'M', Type::I64, [&] {
        out.put(std::array<std::int64_t, 3>{histogram.fills, config_.pedestalSamples, offset_ != 0 ? 1 : 0});
        for (std::size_t c = 0; c < channels; ++c) {
            const std::int64_t fills = histogram.channelFills[c];
            out.put(std::array{fills, histogram.pedestalSums[c] + (fills * offset_ * config_.pedestalSamples)});
        }
    });
}

std::size_t BankWriter::largest(std::size_t rawBytes, std::span<const TableLayout> tables) const {
    constexpr std::size_t kFixedBytes = 4096 + (16 * kBankHeaderBytes);
    const std::size_t samples = config_.samples;
    const std::size_t islands = (samples / (std::size_t{config_.presamples} + config_.postsamples + 2)) + 1;
    const std::size_t perChannel = (samples * sizeof(std::int16_t)) + (islands * (16 + sizeof(float))) +
                                   ((samples / config_.histogramDecimation + 1) * sizeof(std::int32_t)) + 128;
    const std::size_t qSum = (samples / config_.sumDecimation + 2) * sizeof(std::int64_t);
    const std::size_t pulses = calo::maxPulsesInFill(config_) * (sizeof(StoredFit) + 8 + sizeof(calo::Positron));
    std::size_t inTables = 0;
    for (const TableLayout& table : tables) {
        inTables += table.largestBytes();
    }
    return kFixedBytes + rawBytes + qSum + pulses + inTables + (config_.channels.size() * perChannel);
}

}  // namespace beambench::db
