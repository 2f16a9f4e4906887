#pragma once

#include <vector>

#include "beambench/calo.hpp"

namespace beambench::bench {

/// Judges whether the templates have the shape of the pulses. The fit explains a pulse of another shape by a heap
/// of templates, or leaves large residuals. So this adds up the height of the pulses that one template explains
/// alone. The built-in template is only a guess, so it must also not split pulses in two.
class TemplateCheck {
public:
    /// The share of the summed pulse height that a template must explain. Pile-up takes much of the rest.
    static constexpr double kLeastShare = 0.25;

    explicit TemplateCheck(const calo::Config& config);

    void add(const calo::Result& result);
    /// The number of pulses seen so far.
    [[nodiscard]] std::size_t evidence() const { return evidence_; }
    /// The channels whose template does not fit. One with few pulses is judged with all that share its template,
    /// and if those have fewer than `fewest` together, it is not judged.
    [[nodiscard]] std::vector<std::uint32_t> misfits(std::size_t fewest, double leastShare = kLeastShare) const;

private:
    struct Tally {
        std::size_t pulses = 0;
        double height = 0;
        double explained = 0;
        /// The numbers of pulses that have another within one pulse width, and two to three widths away. Pile-up
        /// alone gives no more of the first kind than of the second.
        double withClose = 0;
        double withDistant = 0;

        void add(const Tally& other);
    };
    struct Shape {
        double width = 0;
        double tolerance = 0;
        bool isBuiltIn = false;
    };

    void addChannel(std::span<const calo::Pulse> pulses, const Shape& shape, double variance);
    [[nodiscard]] bool showsSplitPulses(const Tally& tally) const;

    std::vector<calo::Channel> channels_;
    double threshold_;
    std::uint32_t pedestalSamples_;
    std::vector<Shape> shapes_;
    std::vector<Tally> tallies_;
    std::size_t evidence_ = 0;
};

}  // namespace beambench::bench
