#include "bench/digitizers/utca/capture_source.hpp"

namespace beambench::bench {

CaptureSource::CaptureSource(utca::Capture& capture, utca::CrateSetup setup, const Acquisition& acquisition,
                             SourceInfo info, std::function<void(bool on)> laserSwitch)
    : capture_(capture),
      setup_(std::move(setup)),
      isLaser_(acquisition.trigger == Acquisition::Trigger::Laser),
      triggers_(static_cast<std::uint32_t>(acquisition.triggers.value_or(1))),
      info_(std::move(info)),
      laserSwitch_(std::move(laserSwitch)) {
    setup_.trigger = isLaser_ ? utca::TriggerSource::Ttc : utca::TriggerSource::Local;
    if (isLaser_) {
        setup_.muon = setup_.pedestal = {.bursts = 1};
    }
    info_.samples = (isLaser_ ? setup_.laser : setup_.muon).bursts * wire::wfd5::kBurstSamples;
}

void CaptureSource::read(const wire::Reserve& /*reserve*/, const std::function<void(const RawEvent&)>& deliver) {
    const std::uint32_t waveforms = (isLaser_ ? setup_.laser : setup_.muon).waveforms;
    const auto handOver = [&](const wire::CrateEvent& event) {
        // A source gives the samples as they were on the wire, but the capture has swapped their bytes.
        event.swapBigEndianSamples();
        fills_ += waveforms;
        deliver({.crate = event, .fills = waveforms});
    };
    if (!isLaser_) {
        capture_.take(setup_, triggers_, handOver);
        return;
    }
    laserSwitch_(true);
    bool came = false;
    try {
        came = capture_.take(setup_, triggers_, handOver);
    } catch (const utca::NoTimingSystem&) {
        laserSwitch_(false);
        throw NotAvailable(
            "no signal comes from the timing system, which fires the laser: move its fibre to the AMC13's TTC "
            "cage");
    } catch (const std::exception&) {
        laserSwitch_(false);
        throw;
    }
    laserSwitch_(false);
    if (!came) {
        throw NotAvailable("no laser trigger came");
    }
}

}  // namespace beambench::bench
