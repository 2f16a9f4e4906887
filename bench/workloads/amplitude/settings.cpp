#include "bench/workloads/amplitude/settings.hpp"

namespace beambench::bench {
namespace {

const bool matrixElementSettingsAreRegistered = registerSection<MatrixElementSettings>();
const bool aieSettingsAreRegistered = registerSection<AieSettings>();

}  // namespace

std::vector<Field> MatrixElementSettings::fields() {
    return {
        {"process", Choice(process, {"auto", "gg_tt", "gg_ttg", "gg_ttgg", "gg_ttggg"}),
         "The only process whose matrix elements are computed. With auto, each event in a file is taken as the "
         "process that it is, and generated events are gg_ttg"},
        {"precision", Choice(precision, {"auto", "f32", "f64"}),
         "The floating-point precision of matrix elements. With auto it is f64, but f32 on the backend aie. "
         "Events for which f32 is too coarse are done again in f64"},
        {"top_mass", &topMass,
         "The mass of the top quark, in GeV. Unless you change it, an LHE file gives its own", 1e-3, 1e5},
        {"top_width", &topWidth,
         "The width of the top quark in every propagator, in GeV. 0 keeps the result gauge invariant. Unless you "
         "change it, an LHE file gives its own",
         0, 1e5},
        {"alpha_s", &alphaS,
         "The strong coupling constant. Unless you change it, a file's events or its header give their own", 1e-6,
         10},
        {"threads", &threads, "The number of CPU threads that compute matrix elements. 0 means one for each core",
         0, 1024},
        {"sqrt_s", &sqrtS, "The centre-of-mass energy of generated events, in GeV", 1e-3, 1e7},
        {"max_sqrt_s", &maxSqrtS,
         "If this is above me.sqrt_s, the energies of generated events are spread between the two, evenly in "
         "their logarithm. It is in GeV",
         0, 1e7},
        {"max_rapidity", &maxRapidity,
         "Generated events are boosted along the beam by a random rapidity of up to this size, in either "
         "direction",
         0, 10},
    };
}

std::vector<Field> AieSettings::fields() {
    return {
        {"device", &device,
         "Which VCK190 the backend aie uses: emulator, tcp:HOST[:PORT] for a board's server, or xrt if this "
         "program runs on the board itself"},
        {"xclbin", PathText{&xclbin},
         "The file with the compiled design that is loaded if aie.device is xrt. Its packet_ids_c.h must be in "
         "the same folder"},
        {"timeout_ms", &timeoutMs,
         "How long to wait for the VCK190's data movers, or for a message from its server, in ms", 200, 600000},
        {"faults", &faults,
         "Faults for the VCK190's emulator to show, such as \"reorder\" or \"stuck_tile@12:3\""},
        {"fused_multiply_add", Choice(fusedMultiplyAdd, {"off", "on"}),
         "Whether the VCK190's emulator rounds a multiplication followed by an addition only once"},
        {"flush_subnormals", Choice(flushSubnormals, {"off", "on"}),
         "Whether the VCK190's emulator replaces results that are too small for a normal float with 0"},
        {"stage_cycles", &stageCycles,
         "The clock cycles that each of the five stages takes for one event, in the VCK190's timing model. The "
         "defaults are from the source repository of arXiv:2605.02481, and give a rate 12 % above the paper's",
         1, 1e9},
        {"clock_mhz", &clockMhz, "The clock frequency of the AI Engines in the VCK190's timing model, in MHz", 1,
         1e5},
        {"stream_mhz", &streamMhz,
         "The number of 32-bit words that a data mover carries in each µs, in the VCK190's timing model", 1e-3,
         1e5},
        {"link_mb_per_s", &linkMbPerS,
         "The data rate of the network to a VCK190's server in its timing model, in MB/s. The default is that of "
         "TCP on gigabit Ethernet",
         1e-3, 1e6},
        {"watts", &watts,
         "The power that the AI Engines use in the VCK190's timing model, in W. The default is the estimate of "
         "arXiv:2605.02481",
         0, 1e4},
    };
}

}  // namespace beambench::bench
