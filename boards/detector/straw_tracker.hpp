#pragma once

// Stations of straw tubes, with a scintillator in front of each that gives every particle's time.

#include <cstdint>
#include <vector>

#include "boards/detector/beam.hpp"
#include "boards/detector/defects.hpp"

namespace beambench::emulator {

struct StrawSettings {
    double hitsPerStraw = 10;  ///< in a fill, on average
    double offsetNs = 15;      ///< the straws' signals are early or late by up to this
};

/// What one station saw in a fill. Times count from the start of the record.
struct StationHits {
    struct Pulse {
        double timeNs = 0;
        double widthNs = 0;
    };

    std::vector<double> startsNs;
    std::vector<std::vector<Pulse>> straws;  ///< each straw's pulses, in time order; none overlap
};

class StrawTracker {
public:
    struct Shape {
        unsigned stations = 0;
        unsigned layers = 0;  ///< in each station
        unsigned strawsInLayer = 0;
        double recordNs = 0;
    };
    struct Seeds {
        std::uint64_t detector = 0;
        std::uint64_t beam = 0;
    };

    /// `sampleNs` turns the beam's injection sample into a time. Throws InputError for a defect that a straw
    /// cannot have.
    StrawTracker(const Shape& shape, const StrawSettings& settings, const std::vector<Defect>& defects,
                 const BeamSettings& beam, double sampleNs, Seeds seeds);

    [[nodiscard]] const Shape& shape() const { return shape_; }
    /// Straws are numbered from 0, layer after layer, and station after station.
    [[nodiscard]] double offsetNs(std::size_t straw) const { return straws_.at(straw).offsetNs; }

    /// Replaces `hits` with those of a station, counted from 0. Without beam there is only noise.
    void record(unsigned station, std::uint64_t fill, bool hasBeam, StationHits& hits) const;

private:
    struct Straw {
        double offsetNs = 0;
        double noiseHz = 0;
        bool isDead = false;
    };

    void addParticles(unsigned station, std::uint64_t fill, StationHits& hits) const;

    Shape shape_;
    BeamSettings beam_;
    double sampleNs_;
    std::uint64_t seed_;
    std::vector<Straw> straws_;
};

}  // namespace beambench::emulator
