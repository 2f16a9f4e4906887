#include "db/midas/midas_reader.hpp"

#include <fmt/core.h>

#include "db/io/bytes.hpp"

namespace beambench::db::midas {
namespace {

constexpr std::size_t kStartBytes = sizeof(EventHeader) + kBanksHeaderBytes;

EventHeader loadHeader(const std::byte* at, bool swapped) {
    return {load<std::uint16_t>(at, swapped), load<std::uint16_t>(at + 2, swapped),
            load<std::uint32_t>(at + 4, swapped), load<std::uint32_t>(at + 8, swapped),
            load<std::uint32_t>(at + 12, swapped)};
}

bool startsEvent(std::span<const std::byte> start, bool swapped) {
    if (start.size() < sizeof(EventHeader)) {
        return false;
    }
    const EventHeader header = loadHeader(start.data(), swapped);
    if (header.id >= kFirstEvent && header.id <= kLastEvent && header.mask == kMagicMask) {
        return true;
    }
    return claimedBytes(start.subspan(sizeof(EventHeader))) == header.size;
}

}  // namespace

std::string_view Event::text() const {
    return textOf(body).substr(0, textOf(body).find('\0'));
}

bool looksLikeMidas(std::span<const std::byte> start) {
    return startsEvent(start, false) || startsEvent(start, true);
}

Reader::Reader(const std::filesystem::path& path) : stream_(path) {
    if (!looksLikeMidas(stream_.peek(kStartBytes))) {
        file().fail("is not a MIDAS file");
    }
}

std::optional<Event> Reader::next() {
    if (!cut_.empty()) {
        return std::nullopt;
    }
    Event event{.offset = stream_.position()};
    const std::span<const std::byte> start = stream_.peek(kStartBytes);
    bool plausible = startsEvent(start, swapped_);
    if (!plausible && startsEvent(start, !swapped_)) {
        swapped_ = !swapped_;
        plausible = true;
    }
    std::array<std::byte, sizeof(EventHeader)> bytes{};
    const std::size_t got = stream_.read(bytes);
    event.header = loadHeader(bytes.data(), swapped_);
    // Only its own banks can vouch for a large event.
    const bool tooLarge = event.header.size > kMaxDumpBytes && !(plausible && event.holdsBanks());
    if (got == bytes.size() && !tooLarge && readBody(event.header.size)) {
        const std::span<std::byte> body = std::span(body_).first(event.header.size);
        event.body = body;
        if (event.holdsBanks()) {
            event.banks = splitter_.split(body);
            event.fault = splitter_.fault();
            event.compressedBanks = splitter_.compressed();
        }
        open_ = event.header.id == kFirstEvent || (open_ && event.header.id != kLastEvent);
        return event;
    }
    std::string cause = stream_.fault();
    if (got == bytes.size() && tooLarge) {
        cause = fmt::format("an event claims {} bytes, and one without banks may have {}", event.header.size,
                            kMaxDumpBytes);
    } else if (cause.empty() && (got != 0 || open_)) {
        cause = got != 0 ? "an event is cut short" : "the run's last event is missing";
    }
    cut_ = cause.empty() ? "" : fmt::format("{}, {}", stream_.place(event.offset), cause);
    return std::nullopt;
}

/// Memory grows with what was really read, never with what a header claims.
bool Reader::readBody(std::size_t size) {
    if (!stream_.mayHold(size)) {
        return false;
    }
    for (std::size_t done = 0; done < size;) {
        const std::size_t affordable = std::max({done, body_.size() - done, std::size_t{1} << 20});
        const std::size_t step = std::min(size - done, affordable);
        body_.resize(std::max(body_.size(), done + step));
        if (stream_.read(std::span(body_).subspan(done, step)) < step) {
            return false;
        }
        done += step;
    }
    return true;
}

}  // namespace beambench::db::midas
