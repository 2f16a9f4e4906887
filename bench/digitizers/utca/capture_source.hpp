#pragma once

#include "bench/readout/digitizer.hpp"
#include "drivers/utca/capture.hpp"

namespace beambench::bench {

/// A few events of a crate that stays set up from one measurement to the next.
class CaptureSource final : public Source {
public:
    /// `laserSwitch` starts and stops the laser's triggers, where the bench can do that. The capture must outlive
    /// the source.
    CaptureSource(utca::Capture& capture, utca::CrateSetup setup, const Acquisition& acquisition, SourceInfo info,
                  std::function<void(bool on)> laserSwitch);

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    /// The events stay in the capture's own buffer, so each is valid only until `deliver` returns.
    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) override;
    void stop() override {}
    [[nodiscard]] SourceCounts counts() const override { return {.triggered = fills_}; }

private:
    utca::Capture& capture_;
    utca::CrateSetup setup_;
    bool isLaser_;
    std::uint32_t triggers_;
    SourceInfo info_;
    std::function<void(bool)> laserSwitch_;
    std::atomic<std::uint64_t> fills_ = 0;
};

}  // namespace beambench::bench
