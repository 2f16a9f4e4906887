#pragma once

// Turns structs into packets and back, as docs/protocol.md describes.

#include "beambench/errors.hpp"
#include "bench/net/fields.hpp"
#include "bench/net/packet.hpp"
#include "bench/support/cluster.hpp"

namespace beambench::bench::net {

/// Every message begins with this line. Raise its number when a program that knows only the old messages would
/// misunderstand the new ones. A new field that such a program may ignore needs no new number.
inline constexpr std::string_view kGreeting = "beambench protocol 4\n";

/// The other end speaks another version of the protocol, or another protocol. The message names both.
class WrongVersion : public InputError {
public:
    using InputError::InputError;
};

/// The answer to a peer of another version. In every version it is the greeting, and then a sentence in plain
/// text.
[[nodiscard]] Packet refusalOf(const WrongVersion& error);

/// An empty message of a type that a .proto file declares, such as "Request".
[[nodiscard]] const google::protobuf::Message& prototypeOf(std::string_view type);

[[nodiscard]] Packet writePacket(std::string_view type, const std::function<void(Fields&)>& link);
void readPacket(const Packet& packet, std::string_view type, const std::function<void(Fields&)>& link);

/// Throws InputError if the message is too large to send.
template <class T>
[[nodiscard]] Packet encodeAs(std::string_view type, const T& value) {
    return writePacket(type, [&](Fields& fields) { fields.linkAll(Fields::forWriting(value)); });
}

/// Throws WrongVersion, or InputError for a message that is damaged or too large.
template <class T>
[[nodiscard]] T decodeAs(std::string_view type, const Packet& packet) {
    T value{};
    readPacket(packet, type, [&](Fields& fields) { fields.linkAll(value); });
    return value;
}

/// Between the ranks of an MPI job, each of a packet's frames is one MPI message.
void sendPacket(Cluster& cluster, int to, const Packet& packet);
[[nodiscard]] Packet receivePacket(Cluster& cluster, int from);

/// A random number that names a process or a run. It is never 0.
[[nodiscard]] std::uint64_t freshToken();

}  // namespace beambench::bench::net
