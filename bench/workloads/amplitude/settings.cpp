#include "bench/workloads/amplitude/settings.hpp"

namespace beambench::bench {
namespace {

const bool matrixElementSettingsAreRegistered = registerSection<MatrixElementSettings>();
const bool aieSettingsAreRegistered = registerSection<AieSettings>();

}  // namespace

std::vector<Field> MatrixElementSettings::fields() {
    return {
        {"process", Choice(process, {"auto", "gg_tt", "gg_ttg", "gg_ttgg"}),
         "Evaluate only this process. With auto, each event of a file has its own, and generated events are "
         "gg_ttg"},
        {"precision", Choice(precision, {"auto", "f32", "f64"}),
         "The floating-point precision; auto is f64, but f32 on aie. In f32, unstable events are redone in f64"},
        {"top_mass", &topMass, "The mass of the top quark, in GeV", 1e-3, 1e5},
        {"top_width", &topWidth,
         "The width of the top quark in every top propagator, in GeV. Only 0 keeps gauge invariance", 0, 1e5},
        {"alpha_s", &alphaS,
         "The strong coupling. Unless you set it, the value in a file's event or header is used", 1e-6, 10},
        {"threads", &threads, "The number of threads on the CPU. With 0 there is one for each core", 0, 1024},
        {"sqrt_s", &sqrtS, "The centre-of-mass energy of generated events, in GeV", 1e-3, 1e7},
        {"max_sqrt_s", &maxSqrtS,
         "If this is above me.sqrt_s, generated energies are spread up to it, flat in the logarithm, in GeV", 0,
         1e7},
        {"max_rapidity", &maxRapidity,
         "Generated events are boosted along the beam by a random rapidity of up to this size", 0, 10},
    };
}

std::vector<Field> AieSettings::fields() {
    return {
        {"device", &device,
         "Where the VCK190 is: emulator, tcp:HOST[:PORT] for its server, or xrt when running on the board"},
        {"xclbin", PathText{&xclbin},
         "The compiled design that aie.device=xrt loads. Its packet_ids_c.h must be in the same folder"},
        {"timeout_ms", &timeoutMs,
         "How long to wait for a data transfer on the board, or for the server to answer, in ms", 200, 600000},
        {"faults", &faults,
         "Faults to inject into the emulated VCK190, such as \"reorder\" or \"stuck_tile@12:3\""},
        {"fused_multiply_add", Choice(fusedMultiplyAdd, {"off", "on"}),
         "Whether the emulated VCK190 rounds a multiply-add only once"},
        {"flush_subnormals", Choice(flushSubnormals, {"off", "on"}),
         "Whether the emulated VCK190 turns subnormal results into 0"},
        {"stage_cycles", &stageCycles,
         "The clock cycles that each of the 5 stages takes for one event in the timing model", 1, 1e9},
        {"clock_mhz", &clockMhz, "The clock of the AI Engine array in the timing model, in MHz", 1, 1e5},
        {"stream_mhz", &streamMhz,
         "The words that a stream into or out of the array carries each microsecond in the timing model", 1e-3,
         1e5},
        {"watts", &watts,
         "The power of the array, in W, for the modelled energy of an event. The default is the paper's estimate",
         0, 1e4},
    };
}

}  // namespace beambench::bench
