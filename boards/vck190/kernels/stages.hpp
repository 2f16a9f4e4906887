#pragma once

// g g -> t t~ g in five stages, split as in arXiv:2605.02481. Diagrams have MadGraph's numbers.

#include "boards/vck190/kernels/contract.hpp"
#include "boards/vck190/kernels/tokens.hpp"

namespace beambench::vck190 {

/// Computes ten wavefunctions for each point, and for each helicity the three currents of two gluons.
class Stage1 : public Ports<Packet, LongToken, kHelicities> {
public:
    explicit Stage1(PacketIn* in);
    [[nodiscard]] Output make(unsigned helicity) const;

private:
    std::array<Vector, 5> momenta_;
    std::array<std::array<Vector, 2>, 5> waves_;
    Vector gluonPoles_;
};

/// Diagrams 2 to 7.
struct Stage2 : Ports<LongToken, LongToken, kHelicities> {
    static Output pass(const Input& token);
};

/// Diagrams 8 to 11, 13 and 14.
struct Stage3 : Ports<LongToken, LongToken, kHelicities> {
    static Output pass(const Input& token);
};

/// The off-shell gluon of the two tops, and diagrams 1, 12 and 15.
struct Stage4 : Ports<LongToken, ShortToken, kHelicities> {
    static Output pass(const Input& token);
};

/// Diagram 16, and the sum over colours and helicities.
class Stage5 : public Ports<ShortToken, Packet, kHelicities> {
public:
    void take(const Input& token);
    void send(PacketOut* out) const;

private:
    Vector sum_ = splat(0);
    Vector top_ = splat(0);
    Vector antitop_ = splat(0);
};

static_assert(keepsContract<Stage1, Stage2, Stage3, Stage4, Stage5>());

}  // namespace beambench::vck190

// The graph's kernels. Each call takes one point.
void meStage1(beambench::vck190::PacketIn* in, beambench::vck190::CascadeOut* out);
void meStage2(beambench::vck190::CascadeIn* in, beambench::vck190::CascadeOut* out);
void meStage3(beambench::vck190::CascadeIn* in, beambench::vck190::CascadeOut* out);
void meStage4(beambench::vck190::CascadeIn* in, beambench::vck190::CascadeOut* out);
void meStage5(beambench::vck190::CascadeIn* in, beambench::vck190::PacketOut* out);
