#include "db/waveforms/memory_waveforms.hpp"

namespace beambench::db {
namespace {

class MemoryWaveforms final : public WaveformFile {
public:
    explicit MemoryWaveforms(const WaveformArray& array) : array_(array) {
        ownTraits().isUnsigned = std::holds_alternative<std::span<const std::uint16_t>>(array.all);
    }

    std::optional<RecordInfo> next(const TakeSamples& take) override {
        if (next_ == array_.fills) {
            return std::nullopt;
        }
        for (std::uint32_t c = 0; c < array_.channels; ++c) {
            const std::uint64_t first = ((next_ * array_.channels) + c) * array_.samples;
            std::visit([&](auto all) { take(c, 0, all.subspan(first, array_.samples)); }, array_.all);
        }
        ++next_;
        return RecordInfo{};
    }

private:
    WaveformArray array_;
    std::uint64_t next_ = 0;
};

}  // namespace

std::unique_ptr<WaveformFile> openWaveformArray(const WaveformArray& array) {
    return std::make_unique<MemoryWaveforms>(array);
}

}  // namespace beambench::db
