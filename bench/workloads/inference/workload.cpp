#include "bench/workloads/inference/workload.hpp"

#include "beambench/inference.hpp"
#include "bench/workloads/inference/reports.hpp"

namespace beambench::bench {
namespace {

Report computeInferenceFiles(std::span<const std::filesystem::path> files, const std::filesystem::path& out,
                             db::Existing existing, const Settings& settings, Backend backend) {
    return reportInference(
        {files.front(), {files.begin() + 1, files.end()}, out, existing, settings.infer.precision, backend});
}

Workload inferenceWorkload() {
    using enum SpeedOption::Kind;
    const std::vector<SpeedOption> options{
        {"MODEL", Text, "An ONNX file; by default the built-in TPC network, with layers of 246-128-128-7"},
        {"--rows", Count, "The number of rows in a batch; by default 262144, 40000 and 1 are timed in turn"},
        {"--suite", Flag, "Time 13 networks of different shapes, each at a large and a small batch"},
        {"--peer", Text,
         "A shell command to compare with. It is given MODEL ROWS PRECISION BACKEND, and must print the seconds "
         "that one call takes",
         "COMMAND"},
        {"--precision", Setting, "infer.precision", "f16|f32"},
    };
    return {
        .name = "infer",
        .summary = "Running a neural network from an ONNX file",
        .item = "row",
        .backends = {Backend::Cpu, Backend::Cuda},
        .chooseBackend = inference::chooseBackend,
        .speed = {reportInferenceSpeed, options, "--precision f16 --peer 'python3 tools/peer_infer.py'"},
        .beginLive = beginInference,
        .jobs = inferenceJobs(),
        .files = {{"The model, as ONNX", "Its input, as .npy, .npz or CSV"},
                  {".onnx"},
                  ".npy",
                  computeInferenceFiles},
    };
}

const bool inferenceWorkloadIsRegistered = registerWorkload(inferenceWorkload());

}  // namespace
}  // namespace beambench::bench
