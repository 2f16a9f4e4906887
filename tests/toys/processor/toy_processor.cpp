// A result that no reader or export knows of: the highest sample of each of the toy digitizer's channels.

#include <algorithm>

#include "bench/readout/processor.hpp"

namespace beambench::bench {
namespace {

const EventCounter maximumCount("toy_maxima", "Channels whose highest sample the toy processor has stored");

class ToyProcessor final : public Processor {
public:
    explicit ToyProcessor(std::size_t channels)
        : layout_{"maxima",
                  {{"channel", db::ColumnType::UInt32}, {"highest", db::ColumnType::Int16, "counts"}},
                  static_cast<std::uint32_t>(channels)},
          channels_(channels),
          highest_(channels),
          columns_{channels_, highest_} {}

    [[nodiscard]] std::span<const db::TableLayout> tables() const override { return {&layout_, 1}; }

    void process(Event& event) override {
        for (std::uint32_t c = 0; c < channels_.size(); ++c) {
            channels_[c] = c;
            highest_[c] = std::ranges::max(event.samples.channels[c]);
        }
        event.tables.push_back({&layout_, columns_});
        event.counts[maximumCount] = channels_.size();
    }

private:
    db::TableLayout layout_;
    std::vector<std::uint32_t> channels_;
    std::vector<std::int16_t> highest_;
    std::array<db::ColumnValues, 2> columns_;
};

std::unique_ptr<Processor> makeToyProcessor(const Settings& settings, const SourceInfo& source) {
    return settings.digitizer.kind == "toy" ? std::make_unique<ToyProcessor>(source.map.size()) : nullptr;
}

const bool toyProcessorIsRegistered = registerProcessor(makeToyProcessor);

}  // namespace
}  // namespace beambench::bench
