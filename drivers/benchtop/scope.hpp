#pragma once

// What the drivers of all oscilloscopes share.

#include <functional>

#include "drivers/benchtop/device.hpp"
#include "drivers/instruments/transport.hpp"

namespace beambench::benchtop {

/// What the user asks of an oscilloscope's knobs. A list has one value for all inputs that are read, or one for
/// each. An empty list, or a 0, leaves a knob as it is.
struct Knobs {
    std::vector<double> mvPerDivision;
    std::vector<double> centreMv;
    double nsPerDivision = 0;
};

struct ScopeRequest {
    instruments::Address address;
    std::chrono::milliseconds timeout{};
    Knobs knobs;
};

class Scope : public Device {
public:
    [[nodiscard]] std::string identity() const final { return identity_; }
    [[nodiscard]] bool isEmulated() const final;
    std::vector<std::string> setUp(const Wishes& wishes) final;
    [[nodiscard]] Panel panel() final;
    void useExternalTrigger(bool on) final;

protected:
    using Connect = std::function<std::unique_ptr<instruments::Transport>()>;

    /// Connects, and throws DeviceError unless the reply to *IDN? has one of the makers' names, which are in
    /// capitals.
    Scope(Connect connect, Knobs knobs, const std::vector<std::string_view>& makers);
    /// Connects by plain TCP, USBTMC or a serial port, as the address says.
    [[nodiscard]] static Connect plainConnection(const ScopeRequest& request);

    /// One value that is to be set.
    struct Change {
        enum class What : std::uint8_t {
            On,
            VoltsPerDivision,
            CentreVolts,
            SecondsPerDivision,
            Source,
            LevelVolts,
            Falling
        };

        What what = What::On;
        unsigned input =
            0;  ///< for the trigger's level and edge, kExternal also stands for whichever is its source
        double value = 0;
    };

    /// Stops the acquisition, and chooses how waveforms are sent.
    virtual void prepare() = 0;
    [[nodiscard]] virtual std::string commandFor(const Change& change) = 0;
    /// Why the commands since the last call were refused. Empty if they were not.
    [[nodiscard]] virtual std::string refusal() = 0;
    [[nodiscard]] virtual std::string queryIsOn(unsigned input) const = 0;
    /// The commands that would bring back the trigger's present source.
    [[nodiscard]] virtual std::vector<std::string> commandsForPresentTrigger() = 0;
    /// The queries whose replies make up the panel.
    [[nodiscard]] virtual std::vector<std::string> panelQueries() = 0;

    void send(std::string_view command);
    [[nodiscard]] std::string ask(std::string_view query);
    /// For a query that not every model knows, and that an oscilloscope then leaves unanswered.
    [[nodiscard]] std::optional<std::string> askIfKnown(std::string_view query);
    [[nodiscard]] int askWhole(std::string_view query);
    [[nodiscard]] std::string askForData(std::string_view query);
    /// Sends a command, and throws InputError if it is refused.
    void sendChecked(std::string_view command);

    [[nodiscard]] const std::vector<unsigned>& inputs() const { return inputs_; }

private:
    void findInputsThatAreOn();
    void turnKnobs();

    Connect connect_;
    Knobs knobs_;
    std::unique_ptr<instruments::Transport> transport_;
    std::string identity_;
    std::vector<unsigned> inputs_;
    std::vector<std::string> backToOwnTrigger_;
};

}  // namespace beambench::benchtop
