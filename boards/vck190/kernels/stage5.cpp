#include "boards/vck190/kernels/stages.hpp"
#include "boards/vck190/kernels/vertices.hpp"
#include "drivers/wire/vck190.hpp"

namespace beambench::vck190 {
namespace {

/// A row of the colour matrix, whose entries are ninths, with the average over the initial states folded in.
Vector colourRow(float a, float b, float c, float d, float e, float f) {
    constexpr float kUnit = 1.0F / (9 * 256);
    return vectorOf(a * kUnit, b * kUnit, c * kUnit, d * kUnit, e * kUnit, f * kUnit, 0, 0);
}

template <unsigned Flow>
void addColumn(Flows& weighted, const Flows& flows, const Vector& row) {
    constexpr std::uint32_t kOwn = partsOf(Flow % 4 * 0x1111, 0, 1);
    weighted[0] = mac(weighted[0], flows[Flow / 4], kOwn, row, 0x33221100, 0);
    weighted[1] = mac(weighted[1], flows[Flow / 4], kOwn, row, 0x77665544, 0);
}

std::uint32_t wordIn(const Vector& momentum) {
    return static_cast<std::uint32_t>(laneOf(momentum, kWordLane)) |
           (static_cast<std::uint32_t>(laneOf(momentum, kWordLane + 1)) << 16);
}

}  // namespace

void Stage5::take(const ShortToken& token) {
    const auto& [g1, g2, top, antitop, g3] = token.externals;
    // Each is the tops' gluon times one polarisation, and the other two times each other.
    const Vector row = scaled(times(top.wave, splat(0.5F)), top.momentum, kPairPoleLane);
    const Vector with1 =
        products<kEach, kEach>(quarkVertex(row, g1.wave, antitop.wave), twiceDot(g2.wave, g3.wave));
    const Vector with2 =
        products<kEach, kEach>(quarkVertex(row, g2.wave, antitop.wave), twiceDot(g1.wave, g3.wave));
    const Vector with3 =
        products<kEach, kEach>(quarkVertex(row, g3.wave, antitop.wave), twiceDot(g1.wave, g2.wave));
    Flows flows = token.flows;
    addForColour12(flows, minus(with2, with1));
    addForColour13(flows, minus(with3, with1));
    addForColour23(flows, minus(with2, with3));

    Flows weighted{splat(0), splat(0)};
    addColumn<0>(weighted, flows, colourRow(64, -8, -8, 1, 1, 10));
    addColumn<1>(weighted, flows, colourRow(-8, 64, 1, 10, -8, 1));
    addColumn<2>(weighted, flows, colourRow(-8, 1, 64, -8, 10, 1));
    addColumn<3>(weighted, flows, colourRow(1, 10, -8, 64, 1, -8));
    addColumn<4>(weighted, flows, colourRow(1, -8, 10, 1, 64, -8));
    addColumn<5>(weighted, flows, colourRow(10, 1, 1, -8, -8, 64));
    sum_ = addTimes(addTimes(sum_, flows[0], weighted[0]), flows[1], weighted[1]);
    top_ = top.momentum;
    antitop_ = antitop.momentum;
}

void Stage5::send(PacketOut* out) const {
    const Vector parts = total(sum_);
    const auto value =
        sameBits<std::uint32_t>(laneOf(scaled(add(parts, parts, only(1), 0), antitop_, kCouplingLane), 0));
    beginPacket(out);
    writeWord(out, wordIn(top_), false);
    writeWord(out, value, false);
    writeWord(out, sealOf(wordIn(antitop_), value), true);
}

}  // namespace beambench::vck190

void meStage5(beambench::vck190::CascadeIn* in, beambench::vck190::PacketOut* out) {
    beambench::vck190::runLast<beambench::vck190::Stage5>(in, out);
}
