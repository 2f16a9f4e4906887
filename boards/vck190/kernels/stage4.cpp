#include "boards/vck190/kernels/stages.hpp"
#include "boards/vck190/kernels/vertices.hpp"

namespace beambench::vck190 {
namespace {

/// Half of the gluon that the two tops come from, with its propagator.
Vector halfOffShellGluon(const Wavefunction& top, const Wavefunction& antitop) {
    const Vector first = products<0x0101, 0x2332>(top.wave, antitop.wave);
    return scaled(addProducts<0x3223, 0x1010, 0x0011>(first, top.wave, antitop.wave), top.momentum, kPairPoleLane);
}

}  // namespace

ShortToken Stage4::pass(const LongToken& token) {
    const auto& [g1, g2, top, antitop, g3] = token.externals;
    const Vector gluon = halfOffShellGluon(top, antitop);

    ShortToken next{token.externals, token.flows};
    addForColour12(next.flows, twiceDot(gluon, threeGluonVertex(token.currents[kG12], g3)));
    addForColour13(next.flows, twiceDot(gluon, threeGluonVertex(token.currents[kG13], g2)));
    addForColour23(next.flows, twiceDot(gluon, threeGluonVertex(g1, token.currents[kG23])));
    return next;
}

}  // namespace beambench::vck190

void meStage4(beambench::vck190::CascadeIn* in, beambench::vck190::CascadeOut* out) {
    beambench::vck190::runMiddle<beambench::vck190::Stage4>(in, out);
}
