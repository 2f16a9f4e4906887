#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "drivers/instruments/transport.hpp"

namespace beambench::instruments {

/// A conversation with an instrument, which threads may share. It connects when first used, and again after a
/// failure; an exchange that fails on an old connection is repeated once, so every command must be safe to repeat.
/// Failures throw DeviceError, with the address.
class Scpi {
public:
    /// Nothing but *IDN? is sent to an instrument whose model is not among `models`, unless that is empty. Throws
    /// InputError for a bad address.
    Scpi(std::string address, std::chrono::milliseconds timeout, std::vector<std::string> models = {});

    [[nodiscard]] const std::string& address() const { return text_; }
    /// Its reply to *IDN?.
    std::string identity();
    /// Which of the models it is.
    std::size_t model();

    /// Also throws what the instrument's error queue then holds.
    void send(std::string_view command);
    std::string ask(std::string_view query);
    double askNumber(std::string_view query);

    /// Closes the connection, since many instruments serve only one program at a time. The next use opens it
    /// again.
    void hangUp();
    /// From now on a serial port is used even if a program that does not respond has it locked.
    void barge();

private:
    void connect();
    std::string exchange(std::string_view query);
    void talk(std::string_view subject, const std::function<void()>& work);

    std::string text_;
    Address address_;
    std::chrono::milliseconds timeout_;
    std::vector<std::string> models_;

    std::mutex mutex_;
    std::unique_ptr<Transport> transport_;
    std::string identity_;
    std::size_t model_ = 0;
    bool errorsCleared_ = false;  ///< not before the first command: the error queue may be another program's
};

}  // namespace beambench::instruments
