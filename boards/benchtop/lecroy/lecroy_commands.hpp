#pragma once

#include <map>

#include "boards/benchtop/scope_model.hpp"

namespace beambench::emulator {

/// LeCroy's remote commands, such as "C1:VOLT_DIV 0.05". Each has a long name and a short one.
class LecroyCommands {
public:
    explicit LecroyCommands(Inputs& inputs);

    [[nodiscard]] ScopeModel& scope() { return scope_; }
    /// Obeys one message, which may have several commands with ';' between them. Returns the replies to its
    /// queries.
    std::optional<std::string> handle(std::string_view message);

private:
    struct Command {
        std::string path;  ///< such as C1; empty if it has none
        std::string name;  ///< the short one
        std::string argument;
    };

    /// Returns nothing if it knows no such query.
    std::optional<std::string> ask(const Command& command);
    /// These return the code of the command's error, or 0.
    int obey(const Command& command);
    int acquire(const Command& command);
    int setSequence(std::string_view argument);
    /// The panel's number that a command stands for; null if it stands for none.
    [[nodiscard]] double* numberOf(const Command& command);
    [[nodiscard]] std::string waveform(std::size_t input, std::string_view part);
    void noteNewWaveform();

    ScopeModel scope_;
    std::int64_t startUnixNs_;
    /// The settings that are only kept as text, by their path and name.
    std::map<std::string, std::string, std::less<>> texts_;
    int error_ = 0;
    bool awaitsWaveform_ = false;
    bool hasNewWaveform_ = false;
};

}  // namespace beambench::emulator
