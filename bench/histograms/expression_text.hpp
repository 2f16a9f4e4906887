#pragma once

// Turns an expression as users write it into one that muparser takes.

#include "beambench/errors.hpp"
#include "bench/histograms/terms.hpp"

namespace beambench::bench {

/// A mistake in an expression, at a byte of its text.
class ExpressionError : public InputError {
public:
    ExpressionError(std::size_t at, const std::string& cause) : InputError(cause), place(at) {}

    std::size_t place;
};

struct ExpressionText {
    static constexpr std::size_t kLongest = 2000;
    static constexpr std::size_t kDeepest = 32;  ///< brackets within brackets

    std::string formula;              ///< with the variable v0 for the first term, v1 for the second, and so on
    std::vector<std::size_t> places;  ///< for each byte of the formula, where it comes from in the user's text
    std::vector<Term> terms;
    /// Whether it only adds and subtracts terms and numbers, so that it has the unit of its terms.
    bool keepsUnit = true;
};

/// `functions` are the names of the mathematical ones. It refuses what muparser would take in another sense than
/// the user's: a single =, and a chain such as 1 < x < 2. Throws ExpressionError.
[[nodiscard]] ExpressionText translateExpression(std::string_view text, const std::vector<std::string>& functions);

}  // namespace beambench::bench
