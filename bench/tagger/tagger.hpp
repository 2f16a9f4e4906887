#pragma once

#include <thread>

#include "bench/readout/processor.hpp"
#include "bench/readout/source.hpp"
#include "bench/support/guarded.hpp"
#include "bench/tagger/runner.hpp"
#include "db/sqlite/models.hpp"

namespace beambench::bench {

inline constexpr std::string_view kPileupRole = "pileup";

/// Scores each island of a run for pile-up, with the model in force. For a live source a thread of its own watches
/// the database and compiles, so that the engine's thread only takes over a finished engine, between two fills.
class Tagger final : public Processor {
public:
    /// The configuration must outlive it.
    Tagger(const Settings::Infer& settings, const Settings::Calib& calib, const SourceInfo& source,
           const calo::Config& config, Backend backend, const std::filesystem::path& database);

    void process(Event& event) override;
    void describe(RunStatus& status) const override;
    /// Which model scored which fills. Any thread may ask.
    [[nodiscard]] std::vector<db::ModelUse> uses() const { return uses_.copy(); }

private:
    struct Scored {
        double seconds = 0;
        std::array<std::uint64_t, 50> bins{};  ///< the scores of the latest model, from 0 to 1
    };
    struct Loaded {
        std::int64_t id = db::kNoModel;
        std::string text;
        std::shared_ptr<Runner> runner;
    };

    /// Loads the model in force at that time, if it has changed. If the new one fails, the old one stays in use.
    void look(std::int64_t unixNs);
    [[nodiscard]] Loaded load(const std::optional<db::ModelEntry>& entry);
    void watch(const std::stop_token& stop);
    void takeOver(std::int64_t fill);

    Settings::Infer settings_;
    const calo::Config& config_;
    Backend backend_;
    bool replay_;
    db::Validity validity_;
    std::optional<db::Database> database_;
    std::optional<std::int64_t> tried_;
    std::string refusal_;  ///< why the last model that was tried was refused
    Guarded<Loaded> offered_;

    Loaded inUse_;
    std::vector<float> features_;
    std::vector<float> scores_;
    Guarded<TaggerStatus> status_;
    Guarded<Scored> scored_;
    Guarded<std::vector<db::ModelUse>> uses_;
    std::jthread watcher_;
};

}  // namespace beambench::bench
