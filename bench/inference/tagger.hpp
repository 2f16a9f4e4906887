#pragma once

#include <thread>

#include "bench/guarded.hpp"
#include "bench/inference/runner.hpp"
#include "bench/sources/source.hpp"
#include "db/sqlite/models.hpp"

namespace beambench::bench {

inline constexpr std::string_view kPileupRole = "pileup";

/// Scores each island of a run for pile-up, with the model in force. For a live source a thread of its own watches
/// the database and compiles, so that the engine's thread only takes over a finished engine, between two fills.
class Tagger {
public:
    /// The configuration must outlive it.
    Tagger(const Settings& settings, const SourceInfo& source, const calo::Config& config, Backend backend,
           const std::filesystem::path& database);

    /// Valid until the next call. Nothing while no model is in force.
    [[nodiscard]] std::optional<db::Scores<std::span<const float>>> score(const db::EventInfo& info,
                                                                          const calo::Result& result);

    /// Another thread may call these.
    [[nodiscard]] TaggerStatus status() const { return status_.copy(); }
    [[nodiscard]] std::vector<db::ModelUse> uses() const { return uses_.copy(); }

private:
    struct Loaded {
        std::int64_t id = db::kNoModel;
        std::string text;
        std::shared_ptr<Runner> runner;
    };

    /// Offers the model in force at that time, if it is another. One that fails leaves the old one in force.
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
    std::string refusal_;  ///< of the model that was tried
    Guarded<Loaded> offered_;

    Loaded inUse_;
    std::vector<float> features_;
    std::vector<float> scores_;
    Guarded<TaggerStatus> status_;
    Guarded<std::vector<db::ModelUse>> uses_;
    std::jthread watcher_;
};

}  // namespace beambench::bench
