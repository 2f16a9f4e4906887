#include "boards/benchtop/lecroy/lecroy_model.hpp"

#include "boards/benchtop/lecroy/lecroy_commands.hpp"
#include "drivers/wire/lecroy/vicp.hpp"

namespace beambench::emulator {
namespace {

namespace vicp = wire::vicp;

/// A long reply is sent in many blocks, and its newline in one of its own.
std::string inBlocks(std::string_view reply, std::uint8_t sequence) {
    constexpr std::size_t kBlockBytes = 1 << 16;
    constexpr std::size_t kShortReply = 256;
    std::string bytes;
    bytes.reserve(reply.size() + (reply.size() / 1000) + 32);
    const bool isLong = reply.size() > kShortReply;
    for (; isLong && !reply.empty(); reply.remove_prefix(std::min(reply.size(), kBlockBytes))) {
        const std::string_view piece = reply.substr(0, kBlockBytes);
        bytes.append(vicp::Header{vicp::kData, sequence, static_cast<std::uint32_t>(piece.size())}.bytes())
            .append(piece);
    }
    bytes.append(
        vicp::Header{vicp::kData | vicp::kEnd, sequence, static_cast<std::uint32_t>(reply.size() + 1)}.bytes());
    bytes.append(reply).append("\n");
    return bytes;
}

LineServer::Answer answerVicp(LecroyCommands& commands, std::string_view unread) {
    constexpr std::size_t kLongestMessage = 1 << 16;
    std::string message;
    for (std::size_t used = 0; used + vicp::Header::kBytes <= unread.size();) {
        const vicp::Header header = vicp::Header::parse(std::as_bytes(std::span(unread)).subspan(used));
        const std::size_t start = used + vicp::Header::kBytes;
        used = start + header.size;
        if (header.version != vicp::kVersion || used > kLongestMessage) {
            return {.hangsUp = true};
        }
        if (used > unread.size()) {
            break;
        }
        if ((header.flags & vicp::kClear) != 0 && header.size == 0) {
            return {used};
        }
        message += unread.substr(start, header.size);
        if ((header.flags & vicp::kEnd) != 0) {
            const std::optional<std::string> reply = commands.handle(message);
            return {used, reply ? inBlocks(*reply, header.sequence) : ""};
        }
    }
    return {};
}

}  // namespace

LineServer::ByteHandler emulateLecroy(Inputs& inputs) {
    return [commands = std::make_shared<LecroyCommands>(inputs)](std::string_view unread) {
        return commands->scope().answer([&](std::string_view bytes) { return answerVicp(*commands, bytes); },
                                        unread);
    };
}

}  // namespace beambench::emulator
