#pragma once

// A model's parameters in the form of the SUSY Les Houches Accord (SLHA), as MadGraph's parameter cards and the
// headers of LHE files have them.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace beambench::db {

/// The physics parameters that a card or an LHE file states. Masses and widths are in GeV.
struct LheModel {
    std::optional<double> topMass;   ///< from BLOCK MASS
    std::optional<double> topWidth;  ///< from DECAY 6
    std::optional<double> alphaS;    ///< from BLOCK SMINPUTS
    std::vector<double> topMasses;   ///< from the mass column of an LHE file's first events
};

class SlhaCard {
public:
    /// Takes the first line of a text, and returns how many bytes that and its end have. It returns 0 at the end
    /// of the text, and at the end of an LHE file's header.
    std::size_t takeLine(std::string_view text);

    /// It leaves `topMasses` empty.
    [[nodiscard]] const LheModel& model() const { return model_; }

private:
    LheModel model_;
    std::string block_;
};

/// Parses a number that may also have a plus sign, or Fortran's D for the exponent.
[[nodiscard]] std::optional<double> parseLheNumber(std::string_view word);

}  // namespace beambench::db
