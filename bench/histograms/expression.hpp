#pragma once

#include <memory>

#include "bench/histograms/expression_text.hpp"

namespace mu {
class Parser;
}  // namespace mu

namespace beambench::bench {

/// A formula of an event's peaks and clusters. Its errors are InputError, with the place in the text.
class Expression {
public:
    /// `origin` says where the user wrote it, such as "--cut".
    Expression(std::string text, std::string origin);
    Expression(Expression&& other) noexcept;
    Expression& operator=(Expression&& other) noexcept;
    ~Expression();

    [[nodiscard]] const std::string& text() const { return text_; }
    /// The kind of entry that its variables belong to.
    [[nodiscard]] Each needs() const;
    /// Refuses variables that entries of this kind do not have.
    void require(Each each) const;
    void bind(const DataChannels& channels);

    /// Once it is bound: its unit, or an empty text. For a peak's variables, `own` are the channels that it may be
    /// of.
    [[nodiscard]] std::string unitIn(const DataChannels& channels, std::span<const DataChannel> own) const;
    /// Likewise: the size of an ADC count if it is a plain height, and otherwise 0.
    [[nodiscard]] double stepIn(const DataChannels& channels, std::span<const DataChannel> own) const;

    /// Nothing if the entry lacks one of its terms.
    [[nodiscard]] std::optional<double> valueFor(Entry& entry);

private:
    [[noreturn]] void fail(std::size_t place, std::string_view cause) const;
    void compile();

    std::string text_;
    std::string origin_;
    ExpressionText parts_;
    std::vector<double> values_;
    std::unique_ptr<mu::Parser> parser_;  ///< null if the expression is just one term
};

}  // namespace beambench::bench
