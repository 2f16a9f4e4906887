#include "bench/tagger/tagger.hpp"

#include <fmt/core.h>

#include <condition_variable>
#include <utility>

#include "bench/support/host_clock.hpp"
#include "bench/support/log.hpp"
#include "bench/support/timing.hpp"
#include "bench/tagger/island_features.hpp"
#include "bench/tagger/models.hpp"
#include "db/model_file.hpp"
#include "db/utc.hpp"

namespace beambench::bench {

namespace {

using Mode = Settings::Infer::Tagger;

const EventCounter scoredCount("islands_scored", "Islands that the pile-up network has given a score");
const EventCounter taggedCount("islands_tagged", "Islands whose pile-up score is above infer.threshold");
const EventCounter invalidCount("scores_invalid", "Pile-up scores that are not numbers from 0 to 1");

}  // namespace

Tagger::Tagger(const Settings::Infer& settings, const Settings::Calib& calib, const SourceInfo& source,
               const calo::Config& config, Backend backend, const std::filesystem::path& database)
    : settings_(settings),
      config_(config),
      // Without NVRTC the network cannot run on a GPU.
      backend_(backend == Backend::Cuda ? Backend::Auto : backend),
      replay_(source.kind == "replay"),
      validity_{calib.tag, source.emulated} {
    status_.update([&](TaggerStatus& status) { status.threshold = settings_.threshold; });
    if (settings_.tagger == Mode::Off || config.islandForm == calo::IslandForm::PerCrystal) {
        return;
    }
    if (settings_.tagger == Mode::Auto) {
        database_.emplace(database);
    }
    look(source.unixNs);
    if (database_ && !replay_) {
        watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
    }
}

void Tagger::watch(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    const std::chrono::duration<double> pause(std::min(settings_.pollSeconds, 1e6));
    while (!std::condition_variable_any().wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
        look(0);
    }
}

void Tagger::look(std::int64_t unixNs) {
    std::string problem;
    try {
        validity_.time = db::utcText(unixNs != 0 ? unixNs : unixNowNs());
        const auto entry = database_ ? db::Models(*database_).inForce(kPileupRole, validity_) : std::nullopt;
        if (const std::int64_t id = entry ? entry->id : db::kBuiltinModel; std::exchange(tried_, id) != id) {
            try {
                offered_.update([loaded = load(entry)](Loaded& offered) { offered = loaded; });
                refusal_.clear();
            } catch (const std::exception& error) {
                refusal_ = error.what();
            }
        }
        problem = refusal_;
    } catch (const std::exception& error) {
        problem = error.what();
    }
    status_.update([&](TaggerStatus& status) { status.problem = problem; });
}

Tagger::Loaded Tagger::load(const std::optional<db::ModelEntry>& entry) {
    constexpr std::size_t kIslandsInBatch = 4096;
    Loaded loaded{db::kBuiltinModel, "the built-in model"};
    std::string onnx(pileupOnnx());
    if (entry && database_) {
        loaded = {entry->id, fmt::format("model {} ({}, by {})", entry->id, entry->file, entry->author)};
        onnx = db::Models(*database_).onnxOf(entry->id);
    } else if (!validity_.emulated && settings_.tagger != Mode::Builtin) {
        return {};  // the built-in model knows only the emulator's pulses
    }
    const inference::Model model(onnx, loaded.text, std::array{kIslandFeatures});
    requirePorts(model, loaded.text, kIslandFeatures, 1);
    db::KernelFolder cache;
    loaded.runner = std::make_shared<Runner>(
        model, inference::Config{.precision = settings_.precision, .cache = &cache}, backend_, kIslandsInBatch);
    return loaded;
}

void Tagger::takeOver(std::int64_t fill) {
    const Loaded offered = offered_.copy();
    if (offered.id == inUse_.id) {
        return;
    }
    inUse_ = offered;
    bool first = false;
    uses_.update([&](std::vector<db::ModelUse>& uses) {
        first = uses.empty();
        uses.push_back({fill, inUse_.id});
    });
    if (!first || inUse_.id != db::kBuiltinModel) {
        logInfo(fmt::format("from fill {}, {} tags pile-up", fill, inUse_.runner ? inUse_.text : "no model"));
    }
    scored_.update([](Scored& scored) { scored.bins = {}; });
    status_.update([&](TaggerStatus& status) {
        status.model = inUse_.text;

        if (inUse_.runner) {
            status.models.push_back(inUse_.id);
            status.backend = backendName(inUse_.runner->engine().backend());
        }
    });
}

void Tagger::process(Event& event) {
    if (replay_ && database_ && event.info.unixNs != 0) {
        look(event.info.unixNs);
    }
    takeOver(event.info.fill);
    if (!inUse_.runner) {
        return;
    }
    const double seconds = secondsFor([&] {
        describeIslands(config_, *event.banks.result, features_);
        inUse_.runner->apply(features_, scores_);
    });
    event.banks.pileup = {static_cast<std::int32_t>(inUse_.id), scores_};
    event.counts[scoredCount] = scores_.size();
    scored_.update([&](Scored& scored) {
        scored.seconds += seconds;
        for (const float score : scores_) {
            if (score >= 0 && score <= 1) {
                const auto bin = static_cast<std::size_t>(score * static_cast<float>(scored.bins.size()));
                ++scored.bins.at(std::min(bin, scored.bins.size() - 1));
                event.counts[taggedCount] += score > settings_.threshold ? 1 : 0;
            } else {
                ++event.counts[invalidCount];
            }
        }
    });
}

void Tagger::describe(RunStatus& status) const {
    const Scored scored = scored_.copy();
    status.tagger = status_.copy();
    status.monitoring.add({{{"tagger_seconds", "The total time that the pile-up network took, in seconds",
                             Counter::Kind::Seconds, scored.seconds}},
                           {{"pileup_score",
                             "The islands' pile-up scores, by the model in force",
                             "score",
                             0,
                             1,
                             {scored.bins.begin(), scored.bins.end()}}}});
}

}  // namespace beambench::bench
