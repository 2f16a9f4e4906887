#pragma once

#include <atomic>
#include <thread>

#include "bench/pipeline/engine_stage.hpp"
#include "bench/pipeline/fragment_source.hpp"
#include "bench/support/first_error.hpp"

namespace beambench::bench {

/// One crate's data flow: source -> reader -> ring -> engine -> ring. The reader and the engine each have a
/// thread.
///
/// A stage that fails stops the source, and then goes on emptying its ring and counts what it drops. So the
/// pipeline always drains, and its counts add up.
class CratePipeline final : public FragmentSource {
public:
    CratePipeline(Settings settings, std::unique_ptr<Source> source, const RunRequest& request,
                  LiveFills liveFills, db::Database& database, const std::function<bool()>& isCancelled = {});
    ~CratePipeline() override { stop(); }

    [[nodiscard]] db::RunHeader header() const override;
    [[nodiscard]] std::vector<LabPlug> labPlugs() const override { return source_->info().labPlugs; }
    void start() override;
    void stop() override { source_->stop(); }
    [[nodiscard]] bool inputEnded() const override { return inputEnded_; }
    [[nodiscard]] const Fragment* next() override;

    void describe(RunStatus& status) const override;
    void show(const Shown& shown) override { engine_.pick(shown.channel, shown.others); }
    [[nodiscard]] std::shared_ptr<const LiveFill> latestFill() override { return engine_.latestFill(*source_); }
    [[nodiscard]] std::shared_ptr<const LiveWiggle> latestWiggle(bool final) override {
        return engine_.latestWiggle(final);
    }

    [[nodiscard]] std::vector<CrateRecord> records() const override;
    [[nodiscard]] std::exception_ptr error() const override { return error_.get(); }

private:
    void read();
    void process();

    Settings settings_;
    Backend backend_;
    std::unique_ptr<Source> source_;
    Tuning tuning_;
    EngineStage engine_;
    Ring<RawEvent> rawRing_;
    Ring<Fragment> resultRing_;
    bool taken_ = false;
    std::atomic<double> readShare_ = 0;
    std::atomic<bool> inputEnded_ = false;
    FirstError error_;
    std::vector<std::jthread> threads_;
};

}  // namespace beambench::bench
