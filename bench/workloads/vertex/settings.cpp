#include "bench/workloads/vertex/settings.hpp"

namespace beambench::bench {
namespace {

const bool vertexSettingsAreRegistered = registerSection<VertexSettings>();

}  // namespace

std::vector<Field> VertexSettings::fields() {
    return {
        {"preset", Choice(preset, {"auto", "default", "pp", "pbpb"}),
         "The set of cuts to start from. With auto, files get default, and generated frames follow vertex.frame"},
        {"max_z", &maxZ, "Drop lines that pass the beam further than this from z = 0, in mm. -1: as in the preset",
         -1, 1e4},
        {"max_impact", &maxImpact, "Drop lines that miss the beam by more than this, in mm. -1: as in the preset",
         -1, 1e4},
        {"window", &window,
         "Lines within this distance of a peak in z belong to that peak, in mm. -1: as in the preset", -1, 1e4},
        {"pair_cut", &pairCut,
         "A vertex keeps the lines that pass within this distance, in mm. -1: as in the preset", -1, 1e4},
        {"beam_radius", &beamRadius,
         "Reject a vertex that is further than this from the beam, in mm. -1: as in the preset", -1, 1e4},
        {"min_lines", &minLines, "Reject a vertex that has fewer lines than this. -1: as in the preset", -1, 1e6},
        {"duplicate_z", &duplicateZ,
         "Of simultaneous vertices closer than this in z, keep only the largest, in mm. -1: as in the preset", -1,
         1e4},
        {"debris_lines", &debrisLines,
         "A vertex with this many lines is never rejected as debris of a larger one. -1: as in the preset", -1,
         1e6},
        {"significance", &significance,
         "A vertex is no debris if it has over this many times sqrt(all lines at its time). -1: as in the preset",
         -1, 1e3},
        {"frame", Choice(frame, {"pbpb", "pp"}),
         "The kind of collisions in generated time frames: lead-lead or proton-proton"},
        {"frame_length", &frameLength, "The length of a generated time frame, as a multiple of 2.85 ms", 0.01, 20},
        {"multiplicity", &multiplicity, "Multiplies the number of lines of each generated collision", 0.01, 20},
    };
}

}  // namespace beambench::bench
