#include "bench/workloads/vertex/settings.hpp"

namespace beambench::bench {
namespace {

const bool vertexSettingsAreRegistered = registerSection<VertexSettings>();

}  // namespace

std::vector<Field> VertexSettings::fields() {
    return {
        {"preset", Choice(preset, {"auto", "default", "pp", "pbpb"}),
         "The set of cuts that the vertexer uses. With auto it is default for files, and the one for vertex.frame "
         "for generated frames. A cut that is set to -1 takes its value from this set"},
        {"max_z", &maxZ,
         "Drop a track that passes the beam further than this from z = 0, in mm. -1 takes the value from "
         "vertex.preset",
         -1, 1e4},
        {"max_impact", &maxImpact,
         "Drop a track that misses the beam by more than this, in mm. -1 takes the value from vertex.preset", -1,
         1e4},
        {"window", &window,
         "Tracks that pass the beam within this distance of each other in z, in mm, may start a vertex. -1 takes "
         "the value from vertex.preset",
         -1, 1e4},
        {"pair_cut", &pairCut,
         "A vertex keeps the tracks that pass within this distance of it, in mm. -1 takes the value from "
         "vertex.preset",
         -1, 1e4},
        {"beam_radius", &beamRadius,
         "Reject a vertex that is further than this from the beam, in mm. -1 takes the value from vertex.preset",
         -1, 1e4},
        {"min_lines", &minLines,
         "Reject a vertex that has fewer tracks than this. -1 takes the value from vertex.preset", -1, 1e6},
        {"duplicate_z", &duplicateZ,
         "Of simultaneous vertices that are closer than this in z, in mm, keep only the one with the most tracks. "
         "-1 takes the value from vertex.preset",
         -1, 1e4},
        {"debris_lines", &debrisLines,
         "A vertex with at least this many tracks is never rejected as debris of a larger one. -1 takes the value "
         "from vertex.preset",
         -1, 1e6},
        {"significance", &significance,
         "A vertex is not debris if it has more tracks than this times the square root of all vertices' tracks at "
         "its time. 0 turns this off, and -1 takes the value from vertex.preset",
         -1, 1e3},
        {"frame", Choice(frame, {"pbpb", "pp"}),
         "Whether generated time frames have lead-lead (pbpb) or proton-proton (pp) collisions"},
        {"frame_length", &frameLength, "The length of a generated time frame, as a multiple of 2.85 ms", 0.01, 20},
        {"multiplicity", &multiplicity,
         "The factor by which the number of tracks in each generated collision is multiplied", 0.01, 20},
    };
}

}  // namespace beambench::bench
