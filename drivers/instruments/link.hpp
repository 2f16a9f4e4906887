#pragma once

#include <functional>
#include <mutex>

#include "drivers/instruments/instrument.hpp"
#include "drivers/instruments/transport.hpp"

namespace beambench::instruments {

/// Reads a line, without the blanks around it. What is not plain ASCII becomes a question mark.
[[nodiscard]] std::string readLine(Transport& transport);

/// The connection to an instrument. An exchange that fails on an old connection is repeated once on a new one, so
/// every command must be safe to repeat.
class Link final : public Instrument {
public:
    /// The first exchange on each connection. It returns the instrument's identity, or throws DeviceError if it is
    /// of the wrong kind.
    using Greeting = std::function<std::string(Transport&)>;

    /// Throws InputError for a bad address.
    Link(std::string address, UsualPort usual, std::chrono::milliseconds timeout, Greeting greeting);

    [[nodiscard]] const std::string& address() const { return text_; }
    std::string identity() override;
    void hangUp() override;
    void ignorePortLock() override;

    /// Runs `work` while no other thread uses the instrument. `subject` says in a message what was being done.
    void talk(std::string_view subject, const std::function<void(Transport&)>& work);

private:
    std::string text_;
    Address address_;
    std::chrono::milliseconds timeout_;
    Greeting greeting_;

    std::mutex mutex_;
    std::unique_ptr<Transport> transport_;
    std::string identity_;
};

}  // namespace beambench::instruments
