#include "bench/multicrate/messages.hpp"

#include <random>

#include "beambench/version.hpp"
#include "bench/net/codec.hpp"

namespace beambench::bench::net {
namespace {

/// Raise it with any change to a struct that a message holds.
constexpr std::string_view kProtocol = "3";

std::string greeting() {
    return std::string("beambench ").append(kVersion).append(" ").append(kProtocol).append("\n");
}

}  // namespace

template <class Message>
std::string encode(const Message& message) {
    std::string bytes = greeting();
    codec::Writer(bytes).put(message);
    return bytes;
}

template <class Message>
Message decode(std::string_view bytes) {
    const std::string own = greeting();
    if (!bytes.starts_with(own)) {
        throw InputError(std::string("a message is not from beambench ")
                             .append(kVersion)
                             .append(": run one version everywhere"));
    }
    codec::Reader reader(bytes.substr(own.size()));
    auto message = reader.next<Message>();
    if (!reader.isAtEnd()) {
        throw InputError("a message is too long");
    }
    return message;
}

template std::string encode(const FromFrontEnd&);
template std::string encode(const RunOrder&);
template std::string encode(const Request&);
template std::string encode(const Response&);
template FromFrontEnd decode(std::string_view);
template RunOrder decode(std::string_view);
template Request decode(std::string_view);
template Response decode(std::string_view);

std::uint64_t freshToken() {
    std::random_device device;
    return (std::uint64_t{device()} << 32) | device() | 1;
}

}  // namespace beambench::bench::net
