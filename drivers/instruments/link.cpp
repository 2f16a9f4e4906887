#include "drivers/instruments/link.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"

namespace beambench::instruments {

std::string readLine(Transport& transport) {
    std::string line = transport.read();
    line.erase(line.find_last_not_of(" \r\n") + 1);
    line.erase(0, line.find_first_not_of(' '));
    std::ranges::replace_if(line, [](char c) { return c < ' ' || c > '~'; }, '?');
    return line;
}

Link::Link(std::string address, UsualPort usual, std::chrono::milliseconds timeout, Greeting greeting)
    : text_(std::move(address)),
      address_(parseAddress(text_, usual)),
      timeout_(timeout),
      greeting_(std::move(greeting)) {}

std::string Link::identity() {
    std::string identity;
    talk("the question for its model", [&](Transport& /*transport*/) { identity = identity_; });
    return identity;
}

void Link::hangUp() {
    const std::scoped_lock lock(mutex_);
    transport_.reset();
}

void Link::ignorePortLock() {
    const std::scoped_lock lock(mutex_);
    if (auto* serial = std::get_if<SerialAddress>(&address_)) {
        serial->ignoresLock = true;
    }
}

void Link::talk(std::string_view subject, const std::function<void(Transport&)>& work) {
    const std::scoped_lock lock(mutex_);
    for (;;) {
        const bool fresh = !transport_;
        try {
            if (fresh) {
                transport_ =
                    std::visit([&](const auto& address) { return openTransport(address, timeout_); }, address_);
                identity_ = greeting_(*transport_);
            }
            work(*transport_);
            return;
        } catch (const DeviceError& error) {
            transport_.reset();
            if (fresh) {
                throw DeviceError(fmt::format("{}, at {}: {}", text_, subject, error.what()));
            }
        }
    }
}

}  // namespace beambench::instruments
