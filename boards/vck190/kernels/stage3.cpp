#include "boards/vck190/kernels/stages.hpp"
#include "boards/vck190/kernels/vertices.hpp"

namespace beambench::vck190 {

LongToken Stage3::pass(const LongToken& token) {
    const auto& [g1, g2, top, antitop, g3] = token.externals;
    const Vector top2 = offShellTop(top, g2);
    const Vector top3 = offShellTop(top, g3);
    const Vector antitop1 = offShellAntitop(antitop, g1);
    const Vector antitop2 = offShellAntitop(antitop, g2);
    const Vector antitop3 = offShellAntitop(antitop, g3);

    LongToken next = token;
    addDiagram<kFlow231, kFlow321>(next.flows, quarkVertex(top.wave, token.currents[kG23].wave, antitop1));
    addDiagram<kFlow321>(next.flows, quarkVertex(top3, g2.wave, antitop1));
    addDiagram<kFlow213, kFlow231>(next.flows, quarkVertex(top2, token.currents[kG13].wave, antitop.wave));
    addDiagram<kFlow132, kFlow312>(next.flows, quarkVertex(top.wave, token.currents[kG13].wave, antitop2));
    addDiagram<kFlow213>(next.flows, quarkVertex(top2, g1.wave, antitop3));
    addDiagram<kFlow312>(next.flows, quarkVertex(top3, g1.wave, antitop2));
    return next;
}

}  // namespace beambench::vck190

void meStage3(beambench::vck190::CascadeIn* in, beambench::vck190::CascadeOut* out) {
    beambench::vck190::runMiddle<beambench::vck190::Stage3>(in, out);
}
