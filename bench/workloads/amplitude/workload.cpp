#include "bench/workloads/amplitude/workload.hpp"

#include "beambench/errors.hpp"
#include "bench/workloads/amplitude/aie_engine.hpp"
#include "bench/workloads/amplitude/reports.hpp"
#include "bench/workloads/amplitude/setup.hpp"
#include "drivers/vck190/board.hpp"
#include "drivers/vck190/self_test.hpp"

namespace beambench::bench {
namespace {

/// A board that the settings name must pass its self-test.
Finding checkVck190(const Settings& settings) {
    const auto aie = settings.sections.get<AieSettings>();
    if (aie.device != "emulator") {
        const std::unique_ptr<vck190::Device> device = openVck190(aie);
        vck190::selfTest(*device);
        return {.found = device->identity().text + ", whose 80 pipelines pass the self-test"};
    }
    constexpr Finding::Verdict kNote = Finding::Verdict::Note;
    try {
        return {.verdict = kNote,
                .found = vck190::findBoard(),
                .remedy = "to use this board in place of the emulator, set aie.device=xrt"};
    } catch (const BackendUnavailable& absent) {
        return {.verdict = kNote, .found = "none, so the aie backend uses its emulator", .remedy = absent.what()};
    }
}

Report computeAmplitudeFile(std::span<const std::filesystem::path> files, const std::filesystem::path& out,
                            db::Existing existing, const Settings& settings, Backend backend) {
    return writeMatrixElements(files.front(), out, existing, settings, backend).value_or(Report());
}

Workload amplitudeWorkload() {
    using enum SpeedOption::Kind;
    const std::vector<SpeedOption> options{
        {"--events", Count, "The number of events in a batch"},
        {"--tiles", Flag, "With --backend aie, also list the modelled load of each of the 400 tiles"},
        {"--csv", Flag, "Also time how fast one thread reads such events from a CSV file"},
        {"--peer", Text, "A shell command that runs MadGraph's check program, to compare its speed with",
         "COMMAND"},
        {"--process", Setting, "me.process", "gg_tt|gg_ttg|gg_ttgg|gg_ttggg"},
        {"--top-mass", Setting, "me.top_mass", "GEV"},
        {"--top-width", Setting, "me.top_width", "GEV"},
        {"--precision", Setting, "me.precision", "f32|f64"},
        {"--threads", Setting, "me.threads", "INT"},
    };
    return {
        .name = "me",
        .summary = "Matrix elements of g g -> t t~ with up to three more gluons",
        .item = "event",
        .backends = {Backend::Cpu, Backend::Cuda, Backend::Aie},
        .chooseBackend = chooseAmplitudeBackend,
        .speed = {reportAmplitudeSpeed, options, "--precision f32"},
        .beginLive = beginMatrixElements,
        .jobs = amplitudeJobs(),
        .checks = {{"vck190", checkVck190}},
        .files = {{"Events, as LHE or CSV"}, {".lhe", ".lhe.gz"}, ".csv", computeAmplitudeFile},
    };
}

const bool amplitudeWorkloadIsRegistered = registerWorkload(amplitudeWorkload());

}  // namespace
}  // namespace beambench::bench
