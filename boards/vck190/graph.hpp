#pragma once

// The ADF graph. link.cfg joins its ports to the movers.

#include <adf.h>

#include <array>
#include <string>

#include "boards/vck190/kernels/prototypes.hpp"
#include "drivers/wire/vck190.hpp"

namespace beambench::vck190 {

template <unsigned Groups, unsigned Rows>
class Pipelines : public adf::graph {
public:
    Pipelines() {
        for (unsigned group = 0; group < Groups; ++group) {
            const std::string number = std::to_string(group);
            points_[group] =
                adf::input_plio::create("points" + number, adf::plio_32_bits, "points" + number + ".txt");
            results_[group] =
                adf::output_plio::create("results" + number, adf::plio_32_bits, "results" + number + ".txt");
            splitters_[group] = adf::pktsplit<Rows>::create();
            mergers_[group] = adf::pktmerge<Rows>::create();
            adf::connect<adf::pktstream>(points_[group].out[0], splitters_[group].in[0]);
            adf::connect<adf::pktstream>(mergers_[group].out[0], results_[group].in[0]);
            for (unsigned row = 0; row < Rows; ++row) {
                addPipeline(group, row);
            }
        }
    }

private:
    /// Stage 1 keeps a point's wavefunctions, and the others a token or two, on the stack.
    static constexpr int kStackBytes = 8192;

    void addPipeline(unsigned group, unsigned row) {
        std::array<adf::kernel, kStages>& stages = kernels_[(group * Rows) + row];
        stages = {adf::kernel::create(meStage1), adf::kernel::create(meStage2), adf::kernel::create(meStage3),
                  adf::kernel::create(meStage4), adf::kernel::create(meStage5)};
        for (unsigned stage = 0; stage < kStages; ++stage) {
            adf::source(stages[stage]) = "boards/vck190/kernels/stage" + std::to_string(stage + 1) + ".cpp";
            adf::runtime<adf::ratio>(stages[stage]) = 1;
            adf::stack_size(stages[stage]) = kStackBytes;
            adf::location<adf::kernel>(stages[stage]) =
                adf::tile(static_cast<int>(columnOf(group, row, stage)), static_cast<int>(row));
            if (stage > 0) {
                adf::connect<adf::cascade>(stages[stage - 1].out[0], stages[stage].in[0]);
            }
        }
        adf::connect<adf::pktstream>(splitters_[group].out[row], stages.front().in[0]);
        adf::connect<adf::pktstream>(stages.back().out[0], mergers_[group].in[row]);
    }

    std::array<adf::input_plio, Groups> points_;
    std::array<adf::output_plio, Groups> results_;
    std::array<adf::pktsplit<Rows>, Groups> splitters_;
    std::array<adf::pktmerge<Rows>, Groups> mergers_;
    std::array<std::array<adf::kernel, kStages>, std::size_t{Groups} * Rows> kernels_;
};

}  // namespace beambench::vck190
