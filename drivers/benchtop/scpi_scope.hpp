#pragma once

#include "drivers/benchtop/scope.hpp"

namespace beambench::benchtop {

/// An oscilloscope with the SCPI commands :CHANnel, :TRIGger:EDGE and :WAVeform, which several makers have in
/// common. Its samples are read as bytes.
class ScpiScope : public Scope {
public:
    bool disarm() final;
    void fetch(Records& into) final;

protected:
    /// The reply to :WAVeform:PREamble?, which says what the samples mean.
    struct Preamble {
        std::uint32_t points = 0;
        double xIncrement = 0;
        double xOrigin = 0;
        double xReference = 0;
        double yIncrement = 0;
        double yOrigin = 0;
        double yReference = 0;
    };

    /// With `offsetRaisesTrace`, the screen's centre is at minus the offset.
    ScpiScope(const ScopeRequest& request, const std::vector<std::string_view>& makers, bool offsetRaisesTrace);

    /// Asks for all of the stopped record, and not just for what the screen shows.
    virtual void chooseWholeRecord() = 0;
    /// The samples of the input that is the waveform's source. Both 0 and 255 must mean that the ADC is saturated.
    [[nodiscard]] virtual std::string readCodes(std::uint32_t points) = 0;
    [[nodiscard]] virtual double voltsOfCode(const Preamble& preamble, double code) const = 0;

    void prepare() final;
    [[nodiscard]] std::string commandFor(const Change& change) final;
    [[nodiscard]] std::string refusal() final;
    [[nodiscard]] std::string queryIsOn(unsigned input) const final;
    [[nodiscard]] std::vector<std::string> commandsForPresentTrigger() final;
    [[nodiscard]] std::vector<std::string> panelQueries() final;

private:
    [[nodiscard]] Preamble readPreamble();

    bool offsetRaisesTrace_;
};

}  // namespace beambench::benchtop
