#include "drivers/utca/ipbus_client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::utca {
namespace {

using namespace wire::ipbus;

/// Status and resend requests must be big-endian, so everything is sent that way.
void swapBytes(std::span<std::uint32_t> words) {
    for (std::uint32_t& word : words) {
        word = __builtin_bswap32(word);
    }
}

/// Whether the packet id that a target expects is below one that was sent, and not because the ids wrapped round.
bool wentBack(std::uint32_t sent, std::uint32_t expected) {
    constexpr std::uint32_t kMostPacketsMeanwhile = 1000;
    return expected < sent && expected + 0xFFFF - sent > kMostPacketsMeanwhile;
}

std::string_view describe(Info info) {
    switch (info) {
        case Info::ReadError:
            return "bus error on read";
        case Info::WriteError:
            return "bus error on write";
        case Info::ReadTimeout:
        case Info::WriteTimeout:
            return "bus time-out";
        case Info::Success:
            return "a reply of the wrong length";
        default:
            return "the request was not understood";
    }
}

}  // namespace

// Transaction ids start at random, which tells our replies from those of another client of the same board.
IpbusClient::IpbusClient(const ip::Endpoint& target, RetryPolicy policy)
    : target_(target), policy_(policy), socket_(target), transactionId_(std::random_device()()) {}

std::vector<std::uint32_t> IpbusClient::read(std::uint32_t address, std::size_t count) {
    return readBlocks(Type::Read, address, count);
}

void IpbusClient::write(std::uint32_t address, std::span<const std::uint32_t> values) {
    writeBlocks(Type::Write, address, values);
}

std::vector<std::uint32_t> IpbusClient::readPort(std::uint32_t address, std::size_t count) {
    return readBlocks(Type::ReadPort, address, count);
}

void IpbusClient::writePort(std::uint32_t address, std::span<const std::uint32_t> values) {
    writeBlocks(Type::WritePort, address, values);
}

void IpbusClient::modifyBits(std::uint32_t address, std::uint32_t keep, std::uint32_t set) {
    require(transact(Type::ModifyBits, 1, address, std::array{keep, set}), address, 1);
}

std::optional<std::uint32_t> IpbusClient::readConfiguration(std::uint32_t address) {
    const Words reply = transact(Type::ReadConfiguration, 1, address, {});
    return reply.size() == 2 && !kInfo.isSet(reply[0]) ? std::optional(reply[1]) : std::nullopt;
}

void IpbusClient::requestRestart(std::uint32_t address, std::uint32_t bits) {
    restartRequest_ = {packetHeader(0, PacketType::Control),
                       transactionHeader(++transactionId_, 1, Type::ModifyBits, Info::Request), address,
                       UINT32_MAX, bits};
    packetId_.reset();
    send(restartRequest_);
}

bool IpbusClient::awaitRestart(std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (std::chrono::milliseconds timeout(2); std::chrono::steady_clock::now() < deadline;
         timeout = std::min(2 * timeout, policy_.timeout)) {
        const std::optional<std::uint32_t> next = askNextId(timeout);
        if (next == 1U) {
            packetId_ = next;
            return true;
        }
        if (next) {
            send(restartRequest_);
        }
    }
    return false;
}

IpbusClient::Words IpbusClient::readBlocks(Type type, std::uint32_t address, std::size_t count) {
    Words values;
    while (values.size() < count) {
        const std::size_t size = std::min<std::size_t>(count - values.size(), kMaxTransactionWords);
        const std::uint32_t at = address + static_cast<std::uint32_t>(type == Type::Read ? values.size() : 0);
        const Words block = require(transact(type, size, at, {}), at, size);
        values.insert(values.end(), block.begin(), block.end());
    }
    return values;
}

void IpbusClient::writeBlocks(Type type, std::uint32_t address, std::span<const std::uint32_t> values) {
    for (std::size_t done = 0; done < values.size(); done += kMaxTransactionWords) {
        const auto block = values.subspan(done, std::min<std::size_t>(values.size() - done, kMaxTransactionWords));
        const std::uint32_t at = address + static_cast<std::uint32_t>(type == Type::Write ? done : 0);
        require(transact(type, block.size(), at, block), at, 0);
    }
}

IpbusClient::Words IpbusClient::require(const Words& reply, std::uint32_t address, std::size_t expected) const {
    const auto info = kInfo.of<Info>(reply[0]);
    if (info != Info::Success || reply.size() != 1 + expected) {
        throw BusError(fmt::format("IPbus {}, address {:#x}: {}", target_.text(), address, describe(info)));
    }
    return {reply.begin() + 1, reply.end()};
}

IpbusClient::Words IpbusClient::transact(Type type, std::size_t count, std::uint32_t address,
                                         std::span<const std::uint32_t> data) {
    Words request{0, transactionHeader(++transactionId_, count, type, Info::Request), address};
    std::ranges::copy(data, std::back_inserter(request));

    const bool mayRepeat = type == Type::Read || type == Type::ReadConfiguration;
    const std::optional<Words> reply =
        mayRepeat && policy_.onlyLooks ? askUnnumbered(request) : askNumbered(request, mayRepeat);
    if (!reply) {
        throw DeviceError(
            fmt::format("no IPbus answer from {} in {} tries of {} ms: check the address, the cable and "
                        "the crate's power",
                        target_.text(), policy_.attempts, policy_.timeout.count()));
    }
    return {reply->begin() + 1, reply->end()};
}

std::optional<IpbusClient::Words> IpbusClient::askUnnumbered(Words request) {
    request[0] = packetHeader(0, PacketType::Control);
    for (unsigned attempt = 0; attempt < policy_.attempts; ++attempt, ++retries_) {
        if (auto reply = exchange(request, request[0], policy_.timeout, kTransactionId.of(request[1]))) {
            return reply;
        }
    }
    return std::nullopt;
}

std::optional<IpbusClient::Words> IpbusClient::askNumbered(Words request, bool mayRepeat) {
    // The packet id under which the target may have executed the request.
    std::optional<std::uint32_t> sentAs;
    std::optional<std::uint32_t> expected = std::exchange(packetId_, std::nullopt);
    for (unsigned attempt = 0; attempt < policy_.attempts; ++attempt, ++retries_, expected.reset()) {
        expected = expected ? expected : askNextId(policy_.timeout);
        if (!expected) {
            continue;
        }
        // A board keeps only its last few replies, and another client may have pushed ours out.
        if (sentAs && *sentAs != *expected && !mayRepeat) {
            auto stored = exchange({packetHeader(*sentAs, PacketType::Resend)}, request[0], policy_.timeout);
            if (!stored && wentBack(*sentAs, *expected)) {
                throw DeviceError(fmt::format(
                    "the board at {} has restarted, and forgotten its settings: it was reset, or lost power",
                    target_.text()));
            }
            if (!stored) {
                continue;
            }
            if (stored->size() >= 2 && kTransactionId.of((*stored)[1]) == kTransactionId.of(request[1])) {
                packetId_ = expected;
                return stored;
            }
            // Another client used that packet id, so the board dropped our request without executing it.
        }
        sentAs = expected;
        request[0] = packetHeader(*sentAs, PacketType::Control);
        if (auto reply = exchange(request, request[0], policy_.timeout); reply && reply->size() >= 2) {
            packetId_ = nextPacketId(*sentAs);
            return reply;
        }
    }
    return std::nullopt;
}

std::optional<std::uint32_t> IpbusClient::askNextId(std::chrono::milliseconds timeout) {
    Words request(kStatusWords);
    request[0] = packetHeader(0, PacketType::Status);
    const auto status = exchange(request, request[0], timeout);
    if (!status || status->size() != kStatusWords) {
        return std::nullopt;
    }
    return kPacketId.of((*status)[kStatusNextHeader]);
}

void IpbusClient::send(Words request) {
    swapBytes(request);
    socket_.send(std::as_bytes(std::span(request)));
}

std::optional<IpbusClient::Words> IpbusClient::exchange(Words request, std::uint32_t replyHeader,
                                                        std::chrono::milliseconds timeout,
                                                        std::optional<std::uint32_t> transaction) {
    send(std::move(request));
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    Words reply(kMaxPacketWords);
    // Late answers to earlier requests are passed over.
    while (const auto bytes = socket_.receive(std::as_writable_bytes(std::span(reply)), deadline)) {
        const bool isOurs = !transaction || (*bytes >= 2 * sizeof replyHeader &&
                                             kTransactionId.of(__builtin_bswap32(reply[1])) == *transaction);
        if (*bytes >= sizeof replyHeader && __builtin_bswap32(reply[0]) == replyHeader && isOurs) {
            reply.resize(*bytes / sizeof replyHeader);
            swapBytes(reply);
            return reply;
        }
    }
    return std::nullopt;
}

}  // namespace beambench::utca
