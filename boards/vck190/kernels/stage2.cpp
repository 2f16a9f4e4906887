#include "boards/vck190/kernels/stages.hpp"
#include "boards/vck190/kernels/vertices.hpp"

namespace beambench::vck190 {

LongToken Stage2::pass(const LongToken& token) {
    const auto& [g1, g2, top, antitop, g3] = token.externals;
    const Vector top1 = offShellTop(top, g1);
    const Vector top2 = offShellTop(top, g2);
    const Vector top3 = offShellTop(top, g3);
    const Vector antitop1 = offShellAntitop(antitop, g1);
    const Vector antitop2 = offShellAntitop(antitop, g2);
    const Vector antitop3 = offShellAntitop(antitop, g3);

    LongToken next = token;
    addDiagram<kFlow312, kFlow321>(next.flows, quarkVertex(top3, token.currents[kG12].wave, antitop.wave));
    addDiagram<kFlow123, kFlow213>(next.flows, quarkVertex(top.wave, token.currents[kG12].wave, antitop3));
    addDiagram<kFlow132>(next.flows, quarkVertex(top1, g3.wave, antitop2));
    addDiagram<kFlow123, kFlow132>(next.flows, quarkVertex(top1, token.currents[kG23].wave, antitop.wave));
    addDiagram<kFlow123>(next.flows, quarkVertex(top1, g2.wave, antitop3));
    addDiagram<kFlow231>(next.flows, quarkVertex(top2, g3.wave, antitop1));
    return next;
}

}  // namespace beambench::vck190

void meStage2(beambench::vck190::CascadeIn* in, beambench::vck190::CascadeOut* out) {
    beambench::vck190::runMiddle<beambench::vck190::Stage2>(in, out);
}
