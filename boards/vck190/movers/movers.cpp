// The movers as Vitis HLS takes them. drivers/vck190/xrt_device.cpp sets their arguments by position.

#include "boards/vck190/movers/movers.hpp"

#include <ap_axi_sdata.h>
#include <hls_stream.h>

using AxiWord = ap_axiu<32, 0, 0, 0>;

extern "C" void pointsIn(const unsigned* points, unsigned count, unsigned long long ids,
                         hls::stream<AxiWord>& out) {
    beambench::vck190::sendPoints<AxiWord>(points, count, ids, out);
}

extern "C" void resultsOut(unsigned* replies, unsigned count, unsigned patience, hls::stream<AxiWord>& in) {
    beambench::vck190::receiveResults<AxiWord>(in, replies, count, patience);
}
