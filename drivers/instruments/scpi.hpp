#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/instruments/instrument.hpp"
#include "drivers/instruments/transport.hpp"

namespace beambench::instruments {

/// An instrument that speaks SCPI, the text commands of most laboratory instruments. An exchange that fails on an
/// old connection is repeated once on a new one, so every command must be safe to repeat.
class Scpi final : public Instrument {
public:
    struct Model {
        std::string name;       ///< a part of the reply to *IDN?
        std::string otherName;  ///< what that reply may have instead; empty if nothing else will do
    };

    /// If `models` is not empty, an instrument of any other model is sent nothing but *IDN?. Throws InputError for
    /// a bad address.
    Scpi(std::string address, std::chrono::milliseconds timeout, std::vector<Model> models = {});

    [[nodiscard]] const std::string& address() const { return text_; }
    /// The reply to *IDN?.
    std::string identity() override;
    void hangUp() override;
    void ignorePortLock() override;
    /// The index of the instrument's model in `models`.
    std::size_t model();

    /// Sends a command, and throws DeviceError if the instrument's error queue then holds an entry.
    void send(std::string_view command);
    std::string ask(std::string_view query);
    double askNumber(std::string_view query);

private:
    void connect();
    std::string exchange(std::string_view query);
    void talk(std::string_view subject, const std::function<void()>& work);

    std::string text_;
    Address address_;
    std::chrono::milliseconds timeout_;
    std::vector<Model> models_;

    std::mutex mutex_;
    std::unique_ptr<Transport> transport_;
    std::string identity_;
    std::size_t model_ = 0;
    bool errorsCleared_ = false;  ///< only a command clears the error queue, since it may be another program's
};

}  // namespace beambench::instruments
