#include "boards/utca/ipbus_target.hpp"

#include <algorithm>
#include <cstring>

#include "drivers/wire/ipbus.hpp"

namespace beambench::emulator {
namespace {

using namespace wire::ipbus;

constexpr std::uint32_t kReplyBuffers = 16;

std::vector<std::uint32_t> swapIf(bool swap, std::vector<std::uint32_t> words) {
    for (std::uint32_t& word : words) {
        word = swap ? __builtin_bswap32(word) : word;
    }
    return words;
}

/// The number of words in a request after its header and address.
std::size_t operandCount(Type type, std::size_t count) {
    switch (type) {
        case Type::Write:
        case Type::WritePort:
            return count;
        case Type::ModifyBits:
            return 2;
        case Type::Add:
            return 1;
        default:
            return 0;
    }
}

/// Executes the `index`-th word of a transaction.
Info step(const Bus& bus, Type type, std::uint32_t address, std::uint32_t index,
          std::span<const std::uint32_t> operands, std::vector<std::uint32_t>& reply) {
    address += type == Type::ReadPort || type == Type::WritePort ? 0 : index;
    const bool writes = type == Type::Write || type == Type::WritePort;
    if (type != Type::ReadConfiguration && bus.timesOut && bus.timesOut(address)) {
        return writes ? Info::WriteTimeout : Info::ReadTimeout;
    }
    if (writes) {
        return bus.write(address, operands[index]) ? Info::Success : Info::WriteError;
    }
    const std::uint32_t configuration = address == 0 ? kEmulatorSignature : 0;
    const auto value = type == Type::ReadConfiguration ? configuration : bus.read(address);
    if (!value) {
        return Info::ReadError;
    }
    if ((type == Type::ModifyBits && !bus.write(address, (*value & operands[0]) | operands[1])) ||
        (type == Type::Add && !bus.write(address, *value + operands[0]))) {
        return Info::WriteError;
    }
    reply.push_back(*value);
    return Info::Success;
}

}  // namespace

std::vector<std::uint32_t> IpbusTarget::answer(std::span<const std::byte> datagram) {
    Words request(datagram.size() / sizeof(std::uint32_t));
    if (request.empty() || request.size() > kMaxPacketWords || datagram.size() % sizeof(std::uint32_t) != 0) {
        return {};
    }
    std::memcpy(request.data(), datagram.data(), datagram.size());
    const bool bigEndian = !isPacketHeader(request[0]);
    request = swapIf(bigEndian, request);
    if (!isPacketHeader(request[0])) {
        return {};
    }
    const auto type = kPacketType.of<PacketType>(request[0]);
    if (type == PacketType::Control) {
        return control(request, bigEndian);
    }
    if (bigEndian && request[0] == packetHeader(0, PacketType::Status) && request.size() == kStatusWords) {
        return swapIf(true, status());
    }
    const auto stored = std::ranges::find(stored_, kPacketId.of(request[0]), &Stored::id);
    return bigEndian && type == PacketType::Resend && stored != stored_.end() ? stored->reply : Words{};
}

IpbusTarget::Words IpbusTarget::control(const Words& request, bool swapped) {
    const std::uint32_t id = kPacketId.of(request[0]);
    if (id != 0 && id != nextId_) {
        return {};
    }
    Words reply{request[0]};
    for (auto rest = std::span(request).subspan(1); !rest.empty() && execute(rest, reply);) {
    }
    reply = swapIf(swapped, reply);
    std::ranges::rotate(lastHeaders_, lastHeaders_.begin() + 1);
    lastHeaders_.back() = request[0];
    if (id != 0) {
        nextId_ = nextPacketId(id);
        stored_.push_front({id, reply});
        stored_.resize(std::min<std::size_t>(stored_.size(), kReplyBuffers));
    }
    return reply;
}

IpbusTarget::Words IpbusTarget::status() const {
    Words reply{packetHeader(0, PacketType::Status), kMaxPacketWords * sizeof(std::uint32_t), kReplyBuffers,
                packetHeader(nextId_, PacketType::Control)};
    reply.resize(kStatusWords);
    // The status lists the last headers received, and then those sent. They are the same, since every packet that
    // is taken is answered.
    std::ranges::copy(lastHeaders_, std::ranges::copy(lastHeaders_, reply.begin() + 8).out);
    return reply;
}

bool IpbusTarget::execute(std::span<const std::uint32_t>& request, Words& reply) const {
    const std::uint32_t header = request[0];
    const auto type = kType.of<Type>(header);
    const std::uint32_t count = kWords.of(header);
    const std::size_t operands = operandCount(type, count);
    const bool modifies = type == Type::ModifyBits || type == Type::Add;
    const std::size_t replyWords = type == Type::Write || type == Type::WritePort ? 0 : count;
    const std::size_t place = reply.size();
    reply.push_back(0);

    Info info = Info::BadHeader;
    std::uint32_t done = 0;
    if (kVersion.of(header) == 2 && kInfo.of<Info>(header) == Info::Request && type <= Type::ReadConfiguration &&
        (!modifies || count == 1) && request.size() >= 2 + operands &&
        reply.size() + replyWords <= kMaxPacketWords) {
        info = Info::Success;
        while (done < count &&
               (info = step(bus_, type, request[1], done, request.subspan(2, operands), reply)) == Info::Success) {
            ++done;
        }
        request = request.subspan(2 + operands);
    }
    reply[place] = transactionHeader(kTransactionId.of(header), done, type, info);
    return info == Info::Success && reply.size() < kMaxPacketWords;
}

}  // namespace beambench::emulator
