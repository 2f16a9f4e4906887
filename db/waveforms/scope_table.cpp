// An oscilloscope's table: a row for each sample time, and a column for each channel. Where the time starts again,
// so does a record.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "beambench/calo.hpp"
#include "db/io/text_rows.hpp"
#include "db/waveforms/readers.hpp"
#include "db/waveforms/scope_layout.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

/// What the last digit of a number is worth.
double resolutionOf(std::string_view number) {
    const std::size_t e = std::min(number.find_first_of("eE"), number.size());
    const std::size_t point = std::min(number.find_first_of(".,"), e);
    const double exponent = parseDecimal(number.substr(std::min(e + 1, number.size()))).value_or(0);
    return std::pow(10.0, exponent - static_cast<double>(e - std::min(point + 1, e)));
}

class ScopeTable final : public WaveformFile {
public:
    explicit ScopeTable(const WaveformSource& source) : rows_(source.path) {}

    bool findStart() {
        constexpr std::size_t kPreviewedRows = 400;
        std::optional<ScopeLayout> found = findScopeLayout(rows_.preview(kPreviewedRows));
        if (!found) {
            return false;
        }
        layout_ = std::move(*found);
        for (std::size_t row = 0; row < layout_.rowsBefore; ++row) {
            std::ignore = rows_.next();
        }
        if (layout_.channels.size() > calo::kMaxChannels) {
            rows_.fail(fmt::format("it has more than the limit of {} channels", calo::kMaxChannels));
        }
        pieces_.resize(layout_.channels.size());
        ownTraits() = {.form = "text", .sampleNs = layout_.statedNs, .unit = layout_.unit};
        readRow();
        return true;
    }

    std::optional<RecordInfo> next(const TakeSamples& take) override {
        constexpr std::size_t kPieceSamples = 1024;
        const double firstTime = time_;
        double lastTime = time_;
        std::uint64_t done = 0;
        for (bool goesOn = hasRow_; goesOn;) {
            for (std::size_t c = 0; c < pieces_.size(); ++c) {
                pieces_[c].push_back(layout_.channels[c].factor * numberAt(layout_.channels[c].column));
            }
            lastTime = time_;
            readRow();
            goesOn = hasRow_ && time_ >= lastTime;
            if (goesOn) {
                requireEvenStep(time_ - lastTime);
            }
            if (const std::size_t count = pieces_.front().size(); !goesOn || count == kPieceSamples) {
                for (std::uint32_t c = 0; c < pieces_.size(); ++c) {
                    take(c, done, pieces_[c]);
                    pieces_[c].clear();
                }
                done += count;
            }
        }
        if (layout_.nsInTimeUnit && !traits().sampleNs && done > 1 && lastTime > firstTime) {
            const double ns = *layout_.nsInTimeUnit * (lastTime - firstTime) / static_cast<double>(done - 1);
            ownTraits().sampleNs = wire::parseNumber<double>(fmt::format("{:.7g}", ns));
        }
        return done > 0 ? std::optional(RecordInfo{}) : std::nullopt;
    }

    [[nodiscard]] std::string nameOf(std::uint32_t channel) const override {
        return layout_.channels.at(channel).name;
    }

private:
    void readRow() {
        const std::optional<std::string_view> row = rows_.next();
        count_ = row ? splitCells(*row, layout_.separator, cells_) : 0;
        for (; count_ > 0 && cells_[count_ - 1].empty(); --count_) {
        }
        const std::string& fault = rows_.text().stream().fault();
        const std::size_t last = std::max(layout_.channels.back().column, layout_.timeColumn.value_or(0));
        const bool isCut =
            row && !rows_.hadLineEnd() && (count_ <= last || !parseScopeCell(cells_[last]) || !fault.empty());
        if (isCut || (!row && !fault.empty())) {
            setCut(fmt::format("at line {}, {}", rows_.line(), fault.empty() ? "a row is cut short" : fault));
        }
        hasRow_ = row && !isCut;
        if (hasRow_ && count_ > layout_.width) {
            rows_.fail("the row has more cells than those before it");
        }
        time_ = hasRow_ && layout_.timeColumn ? numberAt(*layout_.timeColumn) : time_;
        if (!std::isfinite(time_)) {
            rows_.fail("its time is not finite");
        }
    }

    [[nodiscard]] double numberAt(std::size_t column) const {
        const std::string_view cell = column < count_ ? std::string_view(cells_[column]) : "";
        return rows_.requireNumber(parseScopeCell(cell), cell, column, layout_.decimalCommas);
    }

    /// Times that were rounded to a few digits pass, but not a missing row.
    void requireEvenStep(double step) const {
        const double excess = std::abs(step - layout_.timeStep) - (layout_.timeStep / 2);
        if (layout_.timeColumn && excess > 0 &&
            (!layout_.nsInTimeUnit || excess > resolutionOf(cells_[*layout_.timeColumn]))) {
            rows_.fail(
                fmt::format("the time steps by {:.4g} here, and by {:.4g} at first: samples must be evenly spaced",
                            step, layout_.timeStep));
        }
    }

    RowReader rows_;
    ScopeLayout layout_;
    std::vector<std::string> cells_;  ///< of the row that was read, and not yet used
    std::size_t count_ = 0;
    bool hasRow_ = false;
    double time_ = 0;
    std::vector<std::vector<double>> pieces_;
};

}  // namespace

std::unique_ptr<WaveformFile> tryScopeTable(const WaveformSource& source) {
    auto file = std::make_unique<ScopeTable>(source);
    return file->findStart() ? std::move(file) : nullptr;
}

}  // namespace beambench::db
