#pragma once

#include "bench/peaks/peak_measurer.hpp"
#include "bench/readout/processor.hpp"

namespace beambench::bench {

/// Adds the table of peaks to each fill. It comes after the calorimeter's engine, whose pedestals it uses.
class PeakProcessor final : public Processor {
public:
    PeakProcessor(const Settings& settings, const calo::Config& config, const Detector& detector,
                  const db::RunConstants& constants)
        : measurer_(settings, config, detector, constants) {}

    [[nodiscard]] std::span<const db::TableLayout> tables() const override { return {&measurer_.layout(), 1}; }
    void process(Event& event) override;

private:
    PeakMeasurer measurer_;
};

}  // namespace beambench::bench
