#include "drivers/utca/crate.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "beambench/errors.hpp"
#include "drivers/wire/amc13.hpp"

namespace beambench::utca {
namespace {

using wire::amc13::kSlots;

constexpr double kCrossingSeconds = 25e-9;
constexpr double kOrbitSeconds = wire::amc13::kCrossingsPerOrbit * kCrossingSeconds;
constexpr double kLongestSpacing = 65536;

std::optional<std::uint32_t> outsideAddressOf(const ip::Endpoint& endpoint) {
    in_addr address{};
    if (inet_pton(AF_INET, endpoint.resolved().host.c_str(), &address) != 1) {
        return std::nullopt;
    }
    const std::uint32_t number = ntohl(address.s_addr);
    return number >> 24 == IN_LOOPBACKNET ? std::nullopt : std::optional(number);
}

}  // namespace

CrateAddress CrateAddress::parse(std::string_view amc13, std::string_view link, std::string_view wfd5) {
    CrateAddress address{.amc13 = ip::Endpoint::parse(amc13, wire::ipbus::kPort)};
    address.link = ip::Endpoint::parse(link.empty() ? address.amc13.host : link, wire::amc13::kDataPort);
    constexpr std::string_view kSlot = "{slot}";
    const std::size_t at = wfd5.find(kSlot);
    if (!wfd5.empty() && at == std::string_view::npos) {
        throw InputError(
            fmt::format("crate.wfd5 is '{}', but must hold {} where the slot's number goes", wfd5, kSlot));
    }
    for (unsigned slot = 1; slot <= kSlots; ++slot) {
        address.boards.push_back(
            wfd5.empty() ? ip::Endpoint{address.amc13.host, static_cast<std::uint16_t>(address.amc13.port + slot)}
                         : ip::Endpoint::parse(
                               fmt::format("{}{}{}", wfd5.substr(0, at), slot, wfd5.substr(at + kSlot.size())),
                               wire::ipbus::kPort));
    }
    return address;
}

void CrateSetup::validate() const {
    int most = 0;
    for (unsigned slot = 1; slot <= kSlots; ++slot) {
        most = std::max(most, std::popcount(wire::channelsInSlot(map, slot)));
    }
    for (const auto& [name, shape] : {std::pair{"muon", muon}, {"laser", laser}, {"pedestal", pedestal}}) {
        const std::uint64_t words = wire::wfd5::kBoardWords + (shape.words() * static_cast<unsigned>(most));
        if (words > wire::wfd5::kMaxWords) {
            throw InputError(
                fmt::format("a {} event of {} x {} samples on {} channels is {} words, and a WFD5 sends "
                            "at most {}: record fewer samples",
                            name, shape.waveforms, shape.bursts * wire::wfd5::kBurstSamples, most, words,
                            wire::wfd5::kMaxWords));
        }
    }
}

Crate::Crate(const CrateAddress& address, RetryPolicy policy)
    : amc13_(address.amc13, AddressTable::amc13(), policy), linkAddress_(outsideAddressOf(address.link)) {
    const std::uint32_t ready = amc13_.read("slots.ready");
    for (unsigned slot = 1; slot <= kSlots; ++slot) {
        if ((ready >> (slot - 1) & 1U) != 0) {
            boards_.emplace(slot, Board(address.boards.at(slot - 1), AddressTable::wfd5(), policy));
        }
    }
}

void Crate::forgetPacketIds() {
    amc13_.client().forgetPacketId();
    for (auto& [slot, board] : boards_) {
        board.client().forgetPacketId();
    }
}

std::vector<unsigned> Crate::slots() const {
    std::vector<unsigned> slots;
    slots.reserve(boards_.size());
    for (const auto& [slot, unused] : boards_) {
        slots.push_back(slot);
    }
    return slots;
}

Board& Crate::board(unsigned slot) {
    const auto found = boards_.find(slot);
    if (found == boards_.end()) {
        throw DeviceError(
            fmt::format("the crate at {} has no board in slot {}: seat it, or change crate.channels or "
                        "the channel map",
                        amc13_.client().target().text(), slot));
    }
    return found->second;
}

std::vector<unsigned> Crate::slotsOf(const wire::ChannelMap& map) {
    std::vector<unsigned> slots;
    for (unsigned slot = 1; slot <= kSlots; ++slot) {
        if (wire::channelsInSlot(map, slot) != 0) {
            slots.push_back(slot);
        }
    }
    return slots;
}

std::uint32_t Crate::slotBitsOf(const CrateSetup& setup) {
    std::uint32_t bits = (1U << setup.trackerSlots) - 1;
    for (const unsigned slot : slotsOf(setup.map)) {
        bits |= 1U << (slot - 1);
    }
    return bits;
}

void Crate::setOffsets(unsigned slot, const std::map<unsigned, std::uint16_t>& codes) {
    OffsetCodes all{};
    for (unsigned channel = 0; channel < all.size(); ++channel) {
        all.at(channel) = codes.contains(channel) ? codes.at(channel) : offset(slot, channel);
    }
    offsets_[slot] = all;
    writeOffsets(slot);
}

std::uint16_t Crate::offset(unsigned slot, unsigned channel) const {
    return offsets_.contains(slot) ? offsets_.at(slot).at(channel) : wire::wfd5::offset_dac::kPowerUpCode;
}

// The strobe sends the words of all five channels. If it stayed at 1, the next reset would send those of power-up.
void Crate::writeOffsets(unsigned slot) {
    namespace dac = wire::wfd5::offset_dac;
    Board& wfd5 = board(slot);
    for (unsigned channel = 0; channel < wire::wfd5::kChannels; ++channel) {
        for (const dac::Output& output : dac::outputsFor(channel, offset(slot, channel))) {
            wfd5.write(Register{.name = "an offset DAC", .address = dac::kBase + output.offset}, output.word);
        }
    }
    for (const std::uint32_t strobe : {0U, 1U, 0U}) {
        wfd5.write("offset_dacs", strobe);
    }
}

// The AMC13 stays in run mode from its set-up on. While it listens to its local generator, which is idle, it takes
// none of the timing system's triggers.
void Crate::startTriggers() {
    constexpr std::chrono::seconds kPatience(2);
    if (!amc13_.await("slots.link_down", 0, kPatience)) {
        throw DeviceError(
            "the AMC13 reports that its data link is down: check the 10 Gbit Ethernet fibre, and that crate.link "
            "is in the network of the host's port");
    }
    amc13_.write("action.reset_counters", 1);
    amc13_.write("control.local_triggers", source_ == TriggerSource::Local ? 1 : 0);
}

void Crate::stopTriggers() {
    amc13_.write("control.local_triggers", 1);
}

void Crate::sendTrain(std::uint32_t triggers, std::chrono::duration<double> spacing) {
    const bool inOrbits = spacing.count() > kLongestSpacing * kCrossingSeconds;
    const double steps = std::round(spacing.count() / (inOrbits ? kOrbitSeconds : kCrossingSeconds));
    amc13_.write("local_trigger.kind", inOrbits ? 0 : 2);
    amc13_.write("local_trigger.spacing", static_cast<std::uint32_t>(std::clamp(steps, 1.0, kLongestSpacing)) - 1);
    amc13_.write("local_trigger.burst", triggers - 1);
    amc13_.write("action.send_burst", 1);
}

CrateCounters Crate::counters() {
    // The counters are read in this order so that the time between the reads is not counted as dead time.
    const auto running = static_cast<double>(amc13_.readCounter("run_time"));
    const auto ready = static_cast<double>(amc13_.readCounter("ready_time"));
    return {amc13_.readCounter("triggers"), running > ready ? 1 - (ready / running) : 0};
}

std::uint64_t Crate::retries() const {
    std::uint64_t total = amc13_.client().retries();
    for (const auto& [slot, wfd5] : boards_) {
        total += wfd5.client().retries();
    }
    return total;
}

}  // namespace beambench::utca
