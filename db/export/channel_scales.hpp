#pragma once

#include <optional>
#include <vector>

#include "db/midas/run_header.hpp"

namespace beambench::db {

/// The scale and the time axis of each channel of one crate in a stored run.
class ChannelScales {
public:
    /// A file without a header is one of g-2's: it holds ADC counts, at a WFD5's sample period.
    ChannelScales(const std::optional<RunHeader>& header, std::uint32_t crate);

    /// A channel that the header does not list has the run's common scale.
    [[nodiscard]] const SampleScale& of(std::size_t channel) const {
        return channel < scales_.size() ? scales_[channel] : common_;
    }
    /// The scale of a sum over all channels. It is plain counts if the channels differ in step, since
    /// the engine added up counts.
    [[nodiscard]] const SampleScale& ofSum() const { return ofSum_; }

    /// These two sample periods are NaN if they are not known.
    [[nodiscard]] double commonSampleNs() const { return commonSampleNs_; }
    [[nodiscard]] double sampleNs(std::size_t channel) const;
    [[nodiscard]] double firstSampleNs(std::size_t channel) const;
    [[nodiscard]] bool shareTimeAxis() const { return shareTimeAxis_; }

private:
    SampleScale common_;
    double commonSampleNs_;
    std::vector<ChannelDescription> channels_;
    std::vector<SampleScale> scales_;
    SampleScale ofSum_;
    bool shareTimeAxis_ = true;
};

}  // namespace beambench::db
