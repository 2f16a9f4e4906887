#include "bench/net/protocol.hpp"

#include <fmt/core.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/coded_stream.h>

#include <random>

#include "bench/support/log.hpp"

namespace beambench::bench::net {
namespace {

namespace protobuf = google::protobuf;

/// The types of all .proto files, from the description that cmake/Protocol.cmake makes of them.
class MessageTypes {
public:
    MessageTypes() {
        using namespace std::string_literals;
        const std::string description =
#include "protocol.inc"
            ""s;
        protobuf::FileDescriptorSet files;
        files.ParseFromString(description);
        for (const protobuf::FileDescriptorProto& file : files.file()) {
            pool_.BuildFile(file);
        }
    }

    const protobuf::Message& prototypeOf(std::string_view type) {
        const protobuf::Descriptor* found = pool_.FindMessageTypeByName(fmt::format("beambench.{}", type));
        if (found == nullptr) {
            throw std::logic_error(fmt::format("no .proto file declares the message {}", type));
        }
        return *factory_.GetPrototype(found);
    }

private:
    protobuf::DescriptorPool pool_;
    protobuf::DynamicMessageFactory factory_;
};

/// What a peer speaks, in words, from the first line of its message.
std::string protocolOf(std::string_view head) {
    constexpr std::string_view kName = "beambench ";
    constexpr std::size_t kMostLetters = 40;
    const std::string_view line = head.substr(0, std::min(head.find('\n'), kMostLetters));
    if (!line.starts_with(kName)) {
        return "no protocol of beambench";
    }
    // Up to protocol 3 the line was such as "beambench 0.1.0 3".
    const std::size_t space = line.rfind(' ');
    return printable(line.starts_with("beambench protocol ")
                         ? std::string(line.substr(kName.size()))
                         : fmt::format("protocol {} ({})", line.substr(space + 1), line.substr(0, space)));
}

void requireHeadFits(std::size_t bytes) {
    if (bytes > kMostHeadBytes) {
        throw InputError(
            fmt::format("a message is too long: it has {} bytes, and the limit is {}", bytes, kMostHeadBytes));
    }
}

}  // namespace

Packet refusalOf(const WrongVersion& error) {
    return {fmt::format("{}The server says: {}", kGreeting, error.what())};
}

const protobuf::Message& prototypeOf(std::string_view type) {
    static MessageTypes types;
    return types.prototypeOf(type);
}

Packet writePacket(std::string_view type, const std::function<void(Fields&)>& link) {
    protobuf::Arena arena;
    protobuf::Message& message = *prototypeOf(type).New(&arena);
    Transfer transfer;
    Fields fields(message, transfer);
    link(fields);
    std::string head(kGreeting);
    const bool isWritten = message.AppendToString(&head);
    requireHeadFits(isWritten ? head.size() : message.ByteSizeLong());
    return Packet::of(std::move(head), std::move(transfer.dataToSend));
}

void readPacket(const Packet& packet, std::string_view type, const std::function<void(Fields&)>& link) {
    constexpr int kMostDepth = 16;
    if (!packet.head.starts_with(kGreeting)) {
        throw WrongVersion(fmt::format(
            "the other end speaks {}, and this program speaks {}: run one version of beambench on every host",
            protocolOf(packet.head), protocolOf(kGreeting)));
    }
    requireHeadFits(packet.head.size());
    const std::string_view body = std::string_view(packet.head).substr(kGreeting.size());
    protobuf::io::CodedInputStream input(reinterpret_cast<const std::uint8_t*>(body.data()),
                                         static_cast<int>(body.size()));
    input.SetRecursionLimit(kMostDepth);
    protobuf::Arena arena;
    protobuf::Message& message = *prototypeOf(type).New(&arena);
    if (!message.ParseFromCodedStream(&input) || !input.ConsumedEntireMessage()) {
        throw InputError(
            fmt::format("a message is damaged: it is no {}, or is nested more than {} deep", type, kMostDepth));
    }
    Transfer transfer{.isReading = true, .receivedData = packet.data};
    Fields fields(message, transfer);
    link(fields);
}

void sendPacket(Cluster& cluster, int to, const Packet& packet) {
    cluster.send(to, packet.head);
    cluster.send(to, packet.data);
}

Packet receivePacket(Cluster& cluster, int from) {
    std::string head = cluster.receive(from);
    return Packet::of(std::move(head), cluster.receive(from));
}

std::uint64_t freshToken() {
    std::random_device device;
    return (std::uint64_t{device()} << 32) | device() | 1;
}

}  // namespace beambench::bench::net
