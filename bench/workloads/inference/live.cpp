#include <fmt/core.h>

#include "bench/tagger/models.hpp"
#include "bench/tagger/runner.hpp"
#include "bench/workloads/inference/tpc_clusters.hpp"
#include "bench/workloads/inference/workload.hpp"
#include "db/model_file.hpp"

namespace beambench::bench {
namespace {

constexpr std::size_t kOutputs = TpcClusters::kOutputs.size();
constexpr std::size_t kFresh = 64;  ///< clusters in each turn; the generator is far slower than the network

class LiveInference {
public:
    LiveInference(inference::Precision precision, std::int64_t seed, Backend backend)
        : seed_(seed),
          model_(modelOr("", tpcOnnx())),
          runner_(model_, {.precision = precision, .cache = &cache_}, backend,
                  backend == Backend::Cuda ? 40000 : (backend == Backend::Cpu ? 4096 : kFresh)),
          reference_(model_, {}, Backend::Reference, kFresh),
          meter_(backend) {
        runner_.load(0, TpcClusters(seed_, 0, runner_.capacity()).features);
    }

    [[nodiscard]] std::string device() const { return runner_.engine().device(); }

    void turn(EngineStatus& status) {
        const TpcClusters fresh(seed_, status.items, kFresh);
        runner_.load(0, fresh.features);
        repeatAndCount(status, &meter_, 0.1, runner_.capacity(), [&] {
            runner_.run(runner_.capacity());
            runner_.wait();
        });

        std::vector<float> found(kFresh * kOutputs);
        std::vector<float> expected;
        runner_.fetch(0, found);
        reference_.apply(fresh.features, expected);
        for (std::size_t first = 0; first < found.size(); first += kOutputs) {
            status.addError(errorOfScale(std::span(found).subspan(first, kOutputs),
                                         std::span(expected).subspan(first, kOutputs)));
        }
    }

private:
    std::uint64_t seed_;
    inference::Model model_;
    db::KernelFolder cache_;
    Runner runner_;
    Runner reference_;
    EnergyMeter meter_;
};

}  // namespace

Turn beginInference(const Settings& settings, Backend backend, EngineStatus& status) {
    const auto live = std::make_shared<LiveInference>(settings.infer.precision, settings.seed, backend);
    status.device = live->device();
    status.task = fmt::format("246-128-128-7 in {}", precisionName(settings.infer.precision));
    return [live](EngineStatus& own) { live->turn(own); };
}

}  // namespace beambench::bench
