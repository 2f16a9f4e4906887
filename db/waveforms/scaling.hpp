#pragma once

#include "db/sample_scale.hpp"
#include "db/waveforms/survey.hpp"

namespace beambench::db {

/// The scale in which 16 bits hold a recording's samples, whatever their order. It is exact if they lie on a grid
/// of up to 65,531 values, as an ADC's do; otherwise its step is at most 1/32,765 of their range. A few wild
/// samples are left out of that range, and count as saturated. Its ends are the ADC's, where those are known.
[[nodiscard]] SampleScale scaleFor(const WaveformContent& content);

}  // namespace beambench::db
