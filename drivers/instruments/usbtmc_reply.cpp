#include "drivers/instruments/usbtmc_reply.hpp"

#include "beambench/errors.hpp"
#include "drivers/instruments/transport.hpp"
#include "drivers/wire/data_block.hpp"
#include "drivers/wire/usbtmc.hpp"

namespace beambench::instruments {

std::string assembleReply(const std::function<std::uint8_t()>& request,
                          const std::function<void(std::vector<std::uint8_t>&)>& receive, bool newlineEnds,
                          bool isBlock) {
    using wire::usbtmc::Header;
    std::string reply;
    for (bool ended = false; !ended;) {
        const std::uint8_t tag = request();
        std::vector<std::uint8_t> bytes;
        std::optional<Header> header;
        // Some instruments send an empty packet first. A long transfer has only one header.
        while (!header || bytes.size() < Header::kBytes + header->size) {
            receive(bytes);
            header = Header::parse(bytes);
            if (bytes.size() >= Header::kBytes &&
                (!header || header->message != wire::usbtmc::kRead || header->tag != tag ||
                 reply.size() + header->size > (isBlock ? kMaxBlockReplyBytes : kMaxReplyBytes))) {
                throw DeviceError(isBlock
                                      ? "USB: the reply does not belong to this request, or is longer than 1 GB"
                                      : "USB: the reply does not belong to this request, or is longer than 1 MiB");
            }
        }
        reply.append(bytes.begin() + Header::kBytes, bytes.begin() + Header::kBytes + header->size);
        ended = newlineEnds ? reply.ends_with('\n') : header->endsMessage;
        if (ended && isBlock && newlineEnds) {
            const std::optional<wire::DataBlock> block = wire::DataBlock::findIn(reply);
            ended = block && reply.size() > block->end();
        }
    }
    return reply;
}

}  // namespace beambench::instruments
