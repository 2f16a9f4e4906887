#pragma once

#include <string>
#include <vector>

#include "drivers/instruments/link.hpp"

namespace beambench::instruments {

/// An instrument that speaks SCPI, the text commands of most laboratory instruments. Every command must be safe to
/// repeat, as Link explains.
class Scpi final : public Instrument {
public:
    struct Model {
        std::string name;       ///< a part of the reply to *IDN?
        std::string otherName;  ///< what that reply may have instead; empty if nothing else will do
    };

    /// If `models` is not empty, an instrument of any other model is sent nothing but *IDN?. Throws InputError for
    /// a bad address.
    Scpi(std::string address, std::chrono::milliseconds timeout, std::vector<Model> models = {});

    [[nodiscard]] const std::string& address() const { return link_.address(); }
    /// The reply to *IDN?.
    std::string identity() override { return link_.identity(); }
    void hangUp() override { link_.hangUp(); }
    void ignorePortLock() override { link_.ignorePortLock(); }
    /// The index of the instrument's model in `models`.
    std::size_t model();

    /// Sends a command, and throws DeviceError if the instrument's error queue then holds an entry.
    void send(std::string_view command);
    std::string ask(std::string_view query);
    double askNumber(std::string_view query);
    /// The first numbers of a reply that is a list.
    std::vector<double> askNumbers(std::string_view query, std::size_t count);

private:
    [[nodiscard]] double numberFrom(std::string_view query, std::string_view reply) const;
    std::string greet(Transport& transport);

    std::vector<Model> models_;
    Link link_;
    // These two are used only within the link's exchanges.
    std::size_t model_ = 0;
    bool errorsCleared_ = false;  ///< only a command clears the error queue, since it may be another program's
};

}  // namespace beambench::instruments
