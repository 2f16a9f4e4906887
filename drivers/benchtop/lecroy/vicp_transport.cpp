#include "drivers/benchtop/lecroy/vicp_transport.hpp"

#include "drivers/wire/data_block.hpp"
#include "drivers/wire/lecroy/vicp.hpp"

namespace beambench::benchtop {

namespace vicp = wire::vicp;

void VicpTransport::write(std::string_view message) {
    sequence_ = static_cast<std::uint8_t>((sequence_ % 255) + 1);
    const vicp::Header header{vicp::kData | vicp::kEnd, sequence_, static_cast<std::uint32_t>(message.size())};
    const std::string bytes = header.bytes().append(message);
    stream_.write(std::as_bytes(std::span(bytes)), timeout_);
}

std::string VicpTransport::read() {
    return readMessage(instruments::kMaxReplyBytes);
}

std::string VicpTransport::readBlock() {
    return wire::DataBlock::contentOf(readMessage(instruments::kMaxBlockReplyBytes));
}

std::string VicpTransport::readMessage(std::size_t mostBytes) {
    constexpr std::size_t kPieceBytes = 1 << 20;
    std::string message;
    for (std::size_t received = 0;;) {
        std::array<std::byte, vicp::Header::kBytes> bytes{};
        stream_.receive(bytes, timeout_);
        const vicp::Header header = vicp::Header::parse(bytes);
        received += header.size + std::size_t{1};
        if (header.version != vicp::kVersion || received > mostBytes) {
            throw DeviceError(
                fmt::format("the reply is not in the protocol VICP, or is longer than {} bytes", mostBytes));
        }
        const std::size_t start = message.size();
        // Memory is taken as the bytes come, and not as the header claims.
        while (message.size() < start + header.size) {
            const std::size_t had = message.size();
            message.resize(std::min(start + header.size, had + kPieceBytes));
            stream_.receive(std::as_writable_bytes(std::span(message)).subspan(had), timeout_);
        }
        // A block without data is a request for service. One of another sequence answers an earlier client.
        if ((header.flags & vicp::kData) == 0 || (header.sequence != 0 && header.sequence != sequence_)) {
            message.resize(start);
        } else if ((header.flags & vicp::kEnd) != 0) {
            return message;
        }
    }
}

}  // namespace beambench::benchtop
