// The lists of fields for live_plots.proto.

#include <cmath>

#include "bench/multicrate/status_fields.hpp"

namespace beambench::bench::net {

static void linkFields(Fields& field, std::vector<LiveFill::Island>& islands) {
    field.column("first_sample", islands, &LiveFill::Island::firstSample);
    field.column("length_samples", islands, &LiveFill::Island::length);
    field.column("height", islands, &LiveFill::Island::height);
}

static void linkFields(Fields& field, LiveFill::Trace& trace) {
    field("channel", trace.channel);
    field.bare("samples", trace.samples);
}

static void linkFields(Fields& field, std::vector<LiveFill::Picked::FitPoint>& points) {
    field.column("sample", points, &LiveFill::Picked::FitPoint::sample);
    field.column("value", points, &LiveFill::Picked::FitPoint::value);
}

static void linkFields(Fields& field, LiveFill::Picked& picked) {
    field("channel", picked.channel);
    field.bare("samples", picked.samples);
    field("islands_only", picked.islandsOnly);
    field("pedestal", picked.pedestal);
    field("threshold", picked.threshold);
    field("fit", picked.fit);
}

static void linkFields(Fields& field, std::vector<LiveFill::Truth::Pulse>& pulses) {
    field.column("sample", pulses, &LiveFill::Truth::Pulse::sample);
    field.column("height", pulses, &LiveFill::Truth::Pulse::height);
}

static void linkFields(Fields& field, LiveFill::Truth& truth) {
    field("pulses", truth.pulses);
    field("islands", truth.islands);
}

static void linkFields(Fields& field, Persistence& persistence) {
    field("fills", persistence.fills);
    field("islands", persistence.islands);
    field("samples_in_column", persistence.samplesInColumn);
    field("counts_in_row", persistence.countsInRow);
    field("first_row", persistence.firstRow);
    field.bare("cells", persistence.cells);
    constexpr auto kRows = static_cast<std::size_t>(Persistence::kRows);
    const std::size_t cells = persistence.cells.size();
    field.require(cells % kRows == 0 && cells / kRows <= Persistence::kMostColumns, "has a wrong number of cells");
    field.require(persistence.firstRow <= INT32_MAX - Persistence::kRows, "has its rows out of range");
}

void linkFields(Fields& field, LiveFill& fill) {
    field("fill", fill.fill);
    field("trigger", fill.trigger);
    field("waveform", fill.waveform);
    field("sample_ns", fill.sampleNs);
    field("samples_in_q_sum_bin", fill.sumDecimation);
    field.bare("q_sum", fill.qSum);
    field("islands", fill.islands);
    field("traces_first_sample", fill.tracesBegin);
    field("traces", fill.traces);
    field("picked", fill.picked);
    field("truth", fill.truth);
    field("persistence", fill.persistence);
    field("others", fill.others);
    field.require(std::isfinite(fill.sampleNs) && fill.sampleNs > 0, "has no sample period");
    const auto fits = [&](const LiveFill::Island& island) {
        return std::size_t{island.firstSample} + island.length <= fill.picked.samples.size();
    };
    field.require(fill.picked.samples.empty() || std::ranges::all_of(fill.islands, fits),
                  "has an island beyond its samples");
}

static void linkFields(Fields& field, std::vector<precession::Bin>& bins) {
    field.column("centre_us", bins, &precession::Bin::us);
    field.column("counts", bins, &precession::Bin::counts);
    field.column("variance", bins, &precession::Bin::variance);
    field.column("dispersion", bins, &precession::Bin::dispersion);
}

static void linkFields(Fields& field, std::vector<precession::EnergyBin>& bins) {
    field.column("centre_mev", bins, &precession::EnergyBin::mev);
    field.column("seen", bins, &precession::EnergyBin::seen);
    field.column("corrected", bins, &precession::EnergyBin::corrected);
}

static void linkFields(Fields& field, precession::Measured& measured) {
    field("value", measured.value);
    field("error", measured.error);
}

static void linkFields(Fields& field, precession::CboTerms& cbo) {
    field("amplitude", cbo.amplitude);
    field("rad_per_us", cbo.radPerUs);
    field("decay_per_us", cbo.decayPerUs);
    field("phase_rad", cbo.phase);
}

static void linkFields(Fields& field, std::vector<precession::Residual>& residuals) {
    field.column("centre_us", residuals, &precession::Residual::us);
    field.column("counts", residuals, &precession::Residual::counts);
    field.column("expected", residuals, &precession::Residual::expected);
    field.column("signal", residuals, &precession::Residual::signal);
    field.column("variance", residuals, &precession::Residual::variance);
}

static void linkFields(Fields& field, precession::Fit& fit) {
    field("r_ppm", fit.rPpm);
    field("counts", fit.counts);
    field("lifetime_us", fit.lifetimeUs);
    field("asymmetry", fit.asymmetry);
    field("phase_rad", fit.phase);
    field("cbo", fit.cbo);
    field("constant", fit.constant);
    field("chi2", fit.chi2);
    field("ndf", fit.ndf);
    field("p_value", fit.pValue);
    field("residuals", fit.residuals);
}

void linkFields(Fields& field, LiveWiggle& wiggle) {
    field("positrons", wiggle.positrons);
    field("times", wiggle.bins);
    field("energies", wiggle.energies);
    field("fit", wiggle.fit);
    field("why_no_fit", wiggle.whyNoFit);
    field("lacks_sag_correction", wiggle.lacksSagCorrection);
}

}  // namespace beambench::bench::net
