#include <fmt/core.h>

#include "bench/workloads/amplitude/aie_model.hpp"
#include "bench/workloads/amplitude/batch.hpp"
#include "bench/workloads/amplitude/setup.hpp"
#include "bench/workloads/amplitude/workload.hpp"
#include "engine/amplitude/backends.hpp"

namespace beambench::bench {
namespace {

using namespace amplitude;

class LiveMatrixElements {
public:
    LiveMatrixElements(const MatrixElementSettings& me, const AieSettings& aie, std::int64_t seed, Backend backend)
        : backend_(backend),
          source_(phaseSpaceOf(me, seed)),
          config_(withOneThread(amplitudeConfigOf(me, source_.process, backend))),
          opened_(openEngine(aie, config_, backend)),
          reference_(makeEngine(config_, Backend::Reference)),
          batch_(backend, backend == Backend::Cuda, source_.process, batchSize()),
          checked_(backend, false, source_.process, asLongAs(16, source_.process)),
          meter_(backend) {}

    void describe(const AieSettings& aie, EngineStatus& status) const {
        status.device = opened_.engine->device();
        status.task = fmt::format("{} in {}", processName(config_.process), precisionName(config_.precision));
        status.modelled = opened_.emulated;
        if (backend_ != Backend::Aie) {
            return;
        }
        const ModelledRun model = modelProfile(aie);
        const double cycles = model.timing.cycles;
        for (const vck190::TileTime& t : model.timing.tiles) {
            status.tiles.push_back({t.column, t.row, t.busy / cycles, t.starved / cycles, t.blocked / cycles});
        }
        if (status.modelled) {
            status.itemsPerS = model.pointsPerS;
            status.joulesPerItem = model.joulesPerPoint;
        }
    }

    void turn(EngineStatus& status) {
        generate(source_, status.items, batch_.points);
        // A tenth of a second is long enough for most of the energy to be the evaluation's. This machine's energy
        // counters say nothing about a VCK190.
        repeatAndCount(status, backend_ == Backend::Aie ? nullptr : &meter_, 0.1, batch_.me2.size(), [&] {
            status.invalid += opened_.engine->evaluate(batch_.points.events(), batch_.me2).invalid;
        });
        check(status);
    }

private:
    static Config withOneThread(Config config) {
        config.threads = std::max(config.threads, 1U);
        return config;
    }

    [[nodiscard]] std::size_t batchSize() const {
        if (opened_.emulated || backend_ == Backend::Reference) {
            return asLongAs(vck190::kPipelines, source_.process);
        }
        return asLongAs(backend_ == Backend::Cuda ? 1U << 21 : 1U << 14, source_.process);
    }

    void check(EngineStatus& status) {
        const std::size_t count = checked_.me2.size();
        const auto fetch = [&]<class T>(const T* from, std::span<T> to) {
            if (batch_.points.onDevice) {
                cuda::copyToHost(from, std::as_writable_bytes(to));
            } else {
                std::copy_n(from, to.size(), to.begin());
            }
        };
        fetch(batch_.points.momenta.data(), checked_.points.momenta);
        fetch(batch_.points.alphaS.data(), checked_.points.alphaS);
        fetch(batch_.me2.data(), checked_.me2);
        std::vector<double> expected(count);
        std::ignore = reference_->evaluate(checked_.points.events(), expected);
        for (std::size_t i = 0; i < count; ++i) {
            status.addError(relativeDifference(checked_.me2[i], expected[i]));
        }
    }

    Backend backend_;
    Source source_;
    Config config_;
    OpenEngine opened_;
    std::unique_ptr<Engine> reference_;
    Batch batch_;
    Batch checked_;
    EnergyMeter meter_;
};

}  // namespace

Turn beginMatrixElements(const Settings& settings, Backend backend, EngineStatus& status) {
    const auto aie = settings.sections.get<AieSettings>();
    const auto live = std::make_shared<LiveMatrixElements>(settings.sections.get<MatrixElementSettings>(), aie,
                                                           settings.seed, backend);
    live->describe(aie, status);
    return [live](EngineStatus& own) { live->turn(own); };
}

}  // namespace beambench::bench
