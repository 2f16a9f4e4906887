#include "db/midas/midas_reader.hpp"

#include <fmt/core.h>

#include "db/io/bytes.hpp"

namespace beambench::db::midas {
namespace {

constexpr std::size_t kBanksHeader = 8;

EventHeader loadHeader(const std::byte* at, bool swapped) {
    return {load<std::uint16_t>(at, swapped), load<std::uint16_t>(at + 2, swapped),
            load<std::uint32_t>(at + 4, swapped), load<std::uint32_t>(at + 8, swapped),
            load<std::uint32_t>(at + 12, swapped)};
}

bool isBankFormat(std::uint32_t flags) {
    return flags == kBanks16 || flags == kBanks32 || flags == kBanks32Aligned;
}

/// Banks may be in another byte order than the event's header.
bool areBanksSwapped(const std::byte* body) {
    return !isBankFormat(load<std::uint32_t>(body + 4));
}

bool startsRun(std::span<const std::byte> start, bool swapped) {
    if (start.size() < sizeof(EventHeader)) {
        return false;
    }
    const EventHeader header = loadHeader(start.data(), swapped);
    if (header.id == kFirstEvent && header.mask == kMagicMask) {
        return true;
    }
    if (start.size() < sizeof(EventHeader) + kBanksHeader) {
        return false;
    }
    const std::byte* body = &start[sizeof(EventHeader)];
    const bool banksSwapped = areBanksSwapped(body);
    return isBankFormat(load<std::uint32_t>(body + 4, banksSwapped)) &&
           load<std::uint32_t>(body, banksSwapped) + kBanksHeader == header.size;
}

}  // namespace

std::string_view Event::text() const {
    const std::string_view all(reinterpret_cast<const char*>(body.data()), body.size());
    return all.substr(0, all.find('\0'));
}

bool looksLikeMidas(std::span<const std::byte> start) {
    return startsRun(start, false) || startsRun(start, true);
}

Reader::Reader(const std::filesystem::path& path) : stream_(path) {
    std::array<std::byte, sizeof(EventHeader) + kBanksHeader> bytes{};
    const auto start = std::span(bytes).first(InputStream(path).read(bytes));
    if (!looksLikeMidas(start)) {
        file().fail("is not a MIDAS file");
    }
    swapped_ = !startsRun(start, false);
}

std::optional<Event> Reader::next() {
    Event event{.offset = stream_.position()};
    std::array<std::byte, sizeof(EventHeader)> bytes{};
    const std::size_t got = cut_.empty() ? stream_.read(bytes) : 0;
    event.header = loadHeader(bytes.data(), swapped_);
    if (got == bytes.size() && readBody(event.header.size)) {
        event.body = std::span(body_).first(event.header.size);
        banks_.clear();
        event.malformed = event.holdsBanks() && !splitBanks(event.body);
        event.banks = banks_;
        open_ = event.header.id == kFirstEvent || (open_ && event.header.id != kLastEvent);
        return event;
    }
    std::string cause = stream_.fault();
    if (cause.empty() && (got != 0 || open_)) {
        cause = got != 0 ? "an event is cut short" : "the run's last event is missing";
    }
    if (cut_.empty() && !cause.empty()) {
        cut_ =
            fmt::format("at byte {}{}, {}", event.offset, stream_.isCompressed() ? " of the content" : "", cause);
    }
    return std::nullopt;
}

/// Memory grows with what was really read, never with what a header claims.
bool Reader::readBody(std::size_t size) {
    if (!stream_.isCompressed() && size > file().size() - std::min(file().size(), stream_.position())) {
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

bool Reader::splitBanks(std::span<const std::byte> body) {
    if (body.size() < kBanksHeader) {
        return body.empty();
    }
    const bool swapped = areBanksSwapped(body.data());
    const auto flags = load<std::uint32_t>(&body[4], swapped);
    if (!isBankFormat(flags)) {
        return false;
    }
    const bool narrow = flags == kBanks16;
    const std::size_t wideBytes = flags == kBanks32 ? 12 : 16;
    const std::size_t headerBytes = narrow ? 8 : wideBytes;
    for (body = body.subspan(kBanksHeader); body.size() >= headerBytes;) {
        const std::string_view name(reinterpret_cast<const char*>(body.data()), 4);
        const std::uint32_t type =
            narrow ? load<std::uint16_t>(&body[4], swapped) : load<std::uint32_t>(&body[4], swapped);
        const std::uint32_t size =
            narrow ? load<std::uint16_t>(&body[6], swapped) : load<std::uint32_t>(&body[8], swapped);
        body = body.subspan(headerBytes);
        if (size > body.size()) {
            return false;
        }
        banks_.push_back({name.substr(0, name.find('\0')), type, body.first(size)});
        body = body.subspan(std::min<std::size_t>(padded(size), body.size()));
    }
    return body.empty();
}

}  // namespace beambench::db::midas
