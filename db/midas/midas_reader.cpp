#include "db/midas/midas_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "db/io/bytes.hpp"

namespace beambench::db::midas {
namespace {

constexpr std::size_t kStartBytes = sizeof(EventHeader) + kBanksHeaderBytes;
constexpr std::size_t kNameBytes = 3;  ///< a bank name's fourth character may be missing
constexpr std::size_t kSearchStep = std::size_t{1} << 16;
constexpr std::string_view kCutShort = "an event is cut short";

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

/// Whether an event starts here, by signs that data would not show by chance: its first bank has a name, or its
/// body starts like a settings dump.
bool surelyStartsEvent(std::span<const std::byte> start) {
    if (!looksLikeMidas(start)) {
        return false;
    }
    const std::string_view body = textOf(start.subspan(sizeof(EventHeader)));
    if (!claimedBytes(start.subspan(sizeof(EventHeader)))) {
        return loadHeader(start.data(), false).size == 0 || body.substr(0, 1).find_first_of("{<[") == 0;
    }
    const std::string_view name = body.substr(kBanksHeaderBytes, kNameBytes);
    return name.size() == kNameBytes && std::ranges::all_of(name, [](char c) { return c > ' ' && c <= '~'; });
}

/// Whether a body with a damaged format word still shows signs of banks: their size, or the first one's name and
/// type.
bool showsRemainsOfBanks(std::span<const std::byte> body) {
    constexpr std::uint16_t kLastType = 18;
    if (body.size() < 2 * kBanksHeaderBytes) {
        return false;
    }
    const std::uint64_t size = body.size() - kBanksHeaderBytes;
    const auto type = load<std::uint16_t>(&body[kBanksHeaderBytes + 4]);
    const auto isLetterOrDigit = [](unsigned char c) { return std::isalnum(c) != 0; };
    return load<std::uint32_t>(body.data()) == size || load<std::uint32_t>(body.data(), true) == size ||
           (std::ranges::all_of(textOf(body.subspan(kBanksHeaderBytes, 4)), isLetterOrDigit) && type > 0 &&
            type <= kLastType);
}

}  // namespace

std::string_view Event::text() const {
    return textOf(body).substr(0, textOf(body).find('\0'));
}

bool looksLikeMidas(std::span<const std::byte> start) {
    return startsEvent(start, false) || startsEvent(start, true);
}

bool isMidasFile(const std::filesystem::path& path) {
    InputStream stream(path);
    if (const std::span<const std::byte> start = stream.peek(kStartBytes); !start.empty()) {
        return looksLikeMidas(start);
    }
    // The file's first lz4 frame may be damaged, and an event may follow it.
    while (stream.resume()) {
        for (std::span<const std::byte> ahead = stream.peek(kSearchStep);
             !ahead.empty() && stream.position() < kMaxDumpBytes; ahead = stream.peek(kSearchStep)) {
            const std::size_t places = std::min(ahead.size(), kSearchStep / 2);
            for (std::size_t at = 0; at < places; ++at) {
                if (surelyStartsEvent(ahead.subspan(at))) {
                    return true;
                }
            }
            stream.skip(places);
        }
    }
    return false;
}

Reader::Reader(const std::filesystem::path& path) : stream_(path) {
    if (const std::span<const std::byte> start = stream_.peek(kStartBytes);
        start.empty() ? !isMidasFile(path) : !looksLikeMidas(start)) {
        file().fail("is not a MIDAS file");
    }
}

std::optional<Event> Reader::next() {
    std::string damage;
    while (!ended_) {
        if (std::optional<Event> event = readEvent()) {
            if (!damage.empty()) {
                event->fault = fault_ = "events are missing, because " + damage;
            }
            return event;
        }
        damage = stream_.fault();
        ended_ = !resume();
    }
    return std::nullopt;
}

/// Moves to the first event after a damaged part of the compressed stream. Returns false if there is none.
bool Reader::resume() {
    while (stream_.resume()) {
        if (surelyStartsEvent(stream_.peek(kStartBytes + kNameBytes)) || skipToEvent()) {
            return true;
        }
    }
    return false;
}

std::optional<Event> Reader::readEvent() {
    if (const std::size_t left = stream_.peek(sizeof(EventHeader)).size(); left < sizeof(EventHeader)) {
        const std::string_view atBoundary = open_ ? "the run's last event is missing" : "";
        endAt(stream_.position(), left != 0 ? kCutShort : atBoundary);
        return std::nullopt;
    }
    Event event = peekEvent();
    fault_.clear();
    if (const std::string cause = mend(event); !cause.empty()) {
        endAt(event.offset, cause);
        return std::nullopt;
    }
    stream_.skip(sizeof(EventHeader));
    if (!readBody(event.header.size)) {
        endAt(event.offset, kCutShort);
        return std::nullopt;
    }
    const std::span<std::byte> body = std::span(body_).first(event.header.size);
    event.body = body;
    if (claimedBytes(body)) {
        idsWithBanks_.insert(event.header.id);
    }
    // An event id stands for one piece of equipment, whose events are all in one format.
    event.isFixed = event.holdsBanks() && !idsWithBanks_.contains(event.header.id) && !showsRemainsOfBanks(body);
    if (event.holdsBanks() && !event.isFixed) {
        event.banks = splitter_.split(body);
        event.fault = splitter_.fault();
        event.compressedBanks = splitter_.compressed();
    }
    event.fault = fault_.empty() ? event.fault : fault_;
    open_ = event.header.id == kFirstEvent || (open_ && event.header.id != kLastEvent);
    return event;
}

Event Reader::peekEvent() {
    const std::span<const std::byte> start = stream_.peek(kStartBytes);
    if (!startsEvent(start, swapped_) && startsEvent(start, !swapped_)) {
        swapped_ = !swapped_;
    }
    return {.header = loadHeader(start.data(), swapped_), .offset = stream_.position()};
}

/// Checks an event's size, and recovers from a wrong one. Only an event's own banks can confirm its size; without
/// banks, the size is believed unless another event starts within it. Returns why reading cannot go on, or an
/// empty text.
std::string Reader::mend(Event& event) {
    const std::span<const std::byte> start = stream_.peek(kStartBytes + kNameBytes);
    const std::optional<std::uint64_t> byBanks = claimedBytes(start.subspan(sizeof(EventHeader)));
    const std::uint32_t size = event.header.size;
    if (byBanks == size && event.holdsBanks() && surelyStartsEvent(start)) {
        return "";
    }
    const bool isBlank = textOf(start).find_first_not_of('\0') >= sizeof(EventHeader);
    if (const std::size_t end = sizeof(EventHeader) + byBanks.value_or(0);
        byBanks && byBanks != size && *byBanks <= kMaxDumpBytes && event.holdsBanks() &&
        distanceToEvent(end + 1) == end) {
        fault_ = fmt::format("an event's header claims {} bytes, and its banks have {}", size, *byBanks);
        event.header.size = static_cast<std::uint32_t>(*byBanks);
        return "";
    }
    if (!isBlank && size <= kMaxDumpBytes && stream_.mayHold(sizeof(EventHeader) + size) &&
        !distanceToEvent(sizeof(EventHeader) + size)) {
        return "";
    }
    if (!skipToEvent()) {
        if (size > kMaxDumpBytes) {
            return fmt::format("an event claims {} bytes, and one without banks may have {}", size, kMaxDumpBytes);
        }
        return std::string(isBlank ? "there are zeros, and no event after them" : kCutShort);
    }
    fault_ = fmt::format("an event follows {} bytes that belong to none", stream_.position() - event.offset);
    event = peekEvent();
    return "";
}

/// The distance from the stream's position to the start of the next event, if that is less than `within`.
std::optional<std::size_t> Reader::distanceToEvent(std::size_t within) {
    const std::uint64_t here = stream_.position();
    searched_ = std::max(searched_, here + 1);
    for (bool more = true; more && searched_ - here < within;) {
        const std::size_t end = std::min(within, searched_ - here + kSearchStep);
        const std::span<const std::byte> ahead = stream_.peek(end + kStartBytes + kNameBytes);
        for (; searched_ - here < std::min(end, ahead.size()); ++searched_) {
            if (surelyStartsEvent(ahead.subspan(searched_ - here))) {
                return searched_ - here;
            }
        }
        more = end <= ahead.size();
    }
    return std::nullopt;
}

/// Skips to the next event, without keeping the skipped bytes in memory.
bool Reader::skipToEvent() {
    for (;;) {
        if (const std::optional<std::size_t> distance = distanceToEvent(kSearchStep + 1)) {
            stream_.skip(*distance);
            return true;
        }
        if (stream_.peek(kSearchStep).size() < kSearchStep) {
            return false;
        }
        stream_.skip(kSearchStep);
    }
}

void Reader::endAt(std::uint64_t offset, std::string_view cause) {
    cause = stream_.fault().empty() ? cause : stream_.fault();
    if (cut_.empty() && !cause.empty()) {
        cut_ = fmt::format("{}, {}", stream_.place(offset), cause);
    }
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
