// An oscilloscope's table: a row for each sample time, and a column for each channel. A record ends where the time
// starts again or jumps ahead, or where the event's number changes.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "beambench/calo.hpp"
#include "db/io/text_rows.hpp"
#include "db/waveforms/readers.hpp"
#include "db/waveforms/scope_grid.hpp"
#include "db/waveforms/scope_layout.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

/// The value of one step in a number's last digit.
double resolutionOf(std::string_view cell) {
    const std::string_view number = withoutUnit(cell);
    const std::size_t e = std::min(number.find_first_of("eE"), number.size());
    const std::size_t point = std::min(number.find_first_of(".,"), e);
    const double exponent = parseDecimal(number.substr(std::min(e + 1, number.size()))).value_or(0);
    return std::pow(10.0, exponent - static_cast<double>(e - std::min(point + 1, e)));
}

class ScopeTable final : public WaveformFile {
public:
    explicit ScopeTable(const WaveformSource& source) : rows_(source.path) {}

    bool findStart() {
        constexpr std::size_t kPreviewedRows = 5000;
        std::optional<ScopeLayout> found = findScopeLayout(rows_.preview(kPreviewedRows, true));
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
        traces_.resize(layout_.channels.size());
        ownTraits() = {.form = "text", .sampleNs = layout_.statedNs, .unit = layout_.unit};
        std::ranges::transform(
            layout_.labels, std::back_inserter(ownTraits().columnsWithoutSamples),
            [](const Column& label) { return label.name.empty() ? describe(label) : label.name; });
        readRow();
        return true;
    }

    std::optional<RecordInfo> next(const TakeSamples& take) override {
        if (!hasRow_) {
            return std::nullopt;
        }
        const RecordInfo info{.trigger = eventNumber()};
        const Span span = readRecord(take);
        if (!isWhole(span)) {
            return std::nullopt;
        }
        requireSameChannels(span);
        if (records_++ == 0) {
            first_ = span;
            findPeriod(span);
        }
        return info;
    }

    [[nodiscard]] std::string nameOf(std::uint32_t channel) const override {
        return layout_.channels.at(channel).name;
    }

    [[nodiscard]] std::string unitOf(std::uint32_t channel) const override {
        return layout_.unitsDiffer ? layout_.channels.at(channel).sampleUnit : layout_.unit;
    }

private:
    using Column = ScopeLayout::Column;

    /// A channel's samples in the current record. Blank cells may come before and after them.
    struct Trace {
        std::vector<double> piece;
        std::uint64_t end = 0;  ///< the place after its last sample; 0 if it has none
        std::size_t lineOfBlank = 0;
        bool isRemark = false;
        bool wasInFirstRecord = false;
    };

    /// The rows of a record.
    struct Span {
        std::size_t line = 0;
        std::uint64_t rows = 0;
        std::uint64_t samples = 0;  ///< the number of rows, counted from the first that has a sample
        double time = 0;            ///< the time from the record's first row to its last
        double resolution = 0;      ///< the resolution of `time`
        double jump = 0;            ///< the time step to the next record, if only that step shows where it starts
    };

    Span readRecord(const TakeSamples& take) {
        constexpr std::size_t kPieceSamples = 1024;
        Span span{.line = rows_.line()};
        const double firstTime = time_;
        const std::string firstCell(timeCell(cells_));
        for (Trace& trace : traces_) {
            trace.end = trace.lineOfBlank = 0;
        }
        for (bool goesOn = true; goesOn;) {
            const bool hasSample = readSamples(span.samples);
            span.samples += hasSample || span.samples > 0 ? 1U : 0U;
            ownTraits().emptyRows += hasSample ? 0U : 1U;
            ++span.rows;
            span.time = time_ - firstTime;
            const double lastTime = time_;
            readRow();
            goesOn = hasRow_ && continues(time_ - lastTime, span);
            give(take, goesOn ? kPieceSamples : 1);
        }
        span.resolution = std::max(resolutionOf(firstCell), resolutionOf(timeCell(lastCells_)));
        return span;
    }

    void give(const TakeSamples& take, std::size_t fewest) {
        for (std::uint32_t c = 0; c < traces_.size(); ++c) {
            if (Trace& trace = traces_[c]; trace.piece.size() >= fewest) {
                take(c, trace.end - trace.piece.size(), trace.piece);
                trace.piece.clear();
            }
        }
    }

    /// Reads the current row's samples. Returns whether it has any.
    bool readSamples(std::uint64_t sample) {
        bool hasAny = false;
        for (std::size_t c = 0; c < traces_.size(); ++c) {
            Column& channel = layout_.channels[c];
            Trace& trace = traces_[c];
            const std::string& cell = cells_[channel.place];
            if (cell.empty()) {
                trace.lineOfBlank = trace.end > 0 && trace.lineOfBlank == 0 ? rows_.line() : trace.lineOfBlank;
                continue;
            }
            if (channel.mayBeText && !parseScopeCell(cell) && !parseNumberAndUnit(cell)) {
                trace.isRemark = true;
                continue;
            }
            if (trace.isRemark) {
                rows_.fail(fmt::format(
                    "{} has a number here, and text above: leave the column out, or make it all numbers",
                    describe(channel)));
            }
            if (trace.lineOfBlank != 0) {
                rows_.text().fail(trace.lineOfBlank, fmt::format("{} is blank here, and has samples above and "
                                                                 "below: fill the gap in, or cut the table there",
                                                                 describe(channel)));
            }
            channel.mayBeText = false;
            trace.piece.push_back(numberIn(channel));
            trace.end = sample + 1;
            hasAny = true;
        }
        return hasAny;
    }

    void readRow() {
        std::swap(cells_, lastCells_);
        const std::optional<std::string_view> row = rows_.next();
        const std::size_t written = row ? splitCells(*row, layout_.separator, cells_) : 0;
        std::size_t count = written;
        for (; count > 0 && cells_[count - 1].empty(); --count) {
        }
        cells_.resize(count);
        cells_.resize(std::max(count, layout_.width));
        const std::string& fault = rows_.text().stream().fault();
        const bool isCut = row && !rows_.hadLineEnd() && (!fault.empty() || looksCut(written));
        if (isCut || (!row && !fault.empty())) {
            setCut(fmt::format("at line {}, {}", rows_.line(), fault.empty() ? "a row is cut short" : fault));
        }
        hasRow_ = row && !isCut;
        if (hasRow_ && count > layout_.width) {
            rows_.fail("the row has more cells than those before it");
        }
        if (hasRow_) {
            readEvents();
        }
        if (hasRow_ && layout_.time) {
            readTimes(*layout_.time);
        }
    }

    /// Whether a last row without a line end was cut short. It has `written` cells, and must not lack a number
    /// that the row before had.
    [[nodiscard]] bool looksCut(std::size_t written) const {
        for (std::size_t column = 0; column < std::min(layout_.width, lastCells_.size()); ++column) {
            const auto isNumber = [](const std::string& cell) {
                return parseScopeCell(cell) || parseNumberAndUnit(cell);
            };
            if (isNumber(lastCells_[column]) && column + 1 >= written && !isNumber(cells_[column]) &&
                (column >= written || !cells_[column].empty())) {
                return true;
            }
        }
        return false;
    }

    /// A blank cell continues the event of the row above.
    void readEvents() {
        for (const Column& events : layout_.events) {
            if (cells_[events.place].empty() && !lastCells_.empty()) {
                cells_[events.place] = lastCells_[events.place];
            }
            if (!events.mayBeText && !std::isfinite(numberIn(events))) {
                rows_.fail("its event's number is not finite");
            }
        }
    }

    void readTimes(const Column& times) {
        time_ = numberIn(times);
        if (!std::isfinite(time_)) {
            rows_.fail("its time is not finite");
        }
        // A channel's own times may differ from the first channel's, but by less than one sample.
        for (const Column& own : layout_.otherTimes) {
            if (cells_[own.place].empty()) {
                continue;
            }
            const double apart = std::abs(numberIn(own) - time_);
            if (!(apart < layout_.timeStep)) {
                rows_.fail(
                    fmt::format("the times in cells {} and {} are {:.4g} samples apart, and a record's channels "
                                "must be sampled "
                                "together: save each group of columns in a file of its own",
                                times.place + 1, own.place + 1, apart / layout_.timeStep));
            }
        }
    }

    [[nodiscard]] const Column* changedAmong(const std::vector<Column>& columns) const {
        const auto found = std::ranges::find_if(columns, [&](const Column& column) {
            return !cells_[column.place].empty() && cells_[column.place] != lastCells_[column.place];
        });
        return found != columns.end() ? &*found : nullptr;
    }

    /// Whether the current row belongs to the same record. `step` is its time minus that of the row before.
    bool continues(double step, Span& span) const {
        if (const Column* number = changedAmong(layout_.channelNumbers)) {
            rows_.fail(
                fmt::format("{} changes here, so the channels share a column of samples: give each channel a "
                            "column of its own",
                            describe(*number)));
        }
        if (step < 0 || changedAmong(layout_.events) != nullptr || span.rows == layout_.segmentRows) {
            return false;
        }
        const Column* label = changedAmong(layout_.labels);
        if (layout_.time && !isEven(step)) {
            // A jump of only a few samples means that rows were lost, and not that the next trigger came.
            constexpr double kFewestSteps = 8;
            if (step < kFewestSteps * layout_.timeStep && label == nullptr) {
                failUneven(rows_.line(), step);
            }
            span.jump = label == nullptr ? step : 0;
            return false;
        }
        if (label != nullptr) {
            rows_.fail(
                fmt::format("{} was the same in each record so far, and changes within this one: call it a "
                            "channel or an event",
                            describe(*label)));
        }
        return true;
    }

    /// Whether a time step is the usual one. Times that were rounded to a few digits are accepted, but a missing
    /// row is not.
    [[nodiscard]] bool isEven(double step) const {
        const double excess = std::abs(step - layout_.timeStep);
        if (excess <= layout_.timeStep / 2) {
            return true;
        }
        // A number whose last zeros were left out looks coarser than it is.
        const double resolution =
            std::min(resolutionOf(timeCell(cells_)), 10 * resolutionOf(timeCell(lastCells_)));
        return excess < (layout_.timeStep < 0.9 * resolution ? 1.1 : 0.9) * resolution;
    }

    [[noreturn]] void failUneven(std::size_t line, double step) const {
        rows_.text().fail(
            line, fmt::format(
                      "the time steps by {:.4g} here, and by {:.4g} elsewhere: samples must be evenly spaced, and "
                      "segments equally long",
                      step, layout_.timeStep));
    }

    /// Segments that only a jump in time separates must be equally long, unless the last is cut short.
    bool isWhole(const Span& span) {
        const double jumpBefore = std::exchange(jumpBefore_, span.jump);
        if (records_ == 0 || (jumpBefore == 0 && span.jump == 0) || span.rows == first_.rows) {
            return true;
        }
        if (hasRow_ || span.rows > first_.rows || (records_ == 1 && cut().empty())) {
            failUneven(jumpBefore != 0 ? span.line : rows_.line(), jumpBefore != 0 ? jumpBefore : span.jump);
        }
        setCut(fmt::format("at line {}, segment {} is cut short", span.line, records_));
        return false;
    }

    void requireSameChannels(const Span& span) {
        if (span.samples == 0) {
            rows_.text().fail(span.line,
                              "the rows from here on have times, and no samples: the channels' cells are blank. "
                              "Was the channel switched off?");
        }
        for (std::size_t c = 0; c < traces_.size(); ++c) {
            Trace& trace = traces_[c];
            const Column& channel = layout_.channels[c];
            if (records_ == 0) {
                trace.wasInFirstRecord = trace.end > 0;
            } else if (trace.wasInFirstRecord != (trace.end > 0)) {
                rows_.text().fail(span.line, fmt::format("{} is blank in only one of this record and the first: "
                                                         "each record needs the same channels",
                                                         describe(channel)));
            }
            if (records_ == 0 && trace.end == 0 && !channel.name.empty() &&
                (trace.isRemark || !channel.mayBeText)) {
                ownTraits().columnsWithoutSamples.push_back(channel.name);
            }
        }
    }

    /// The column of times overrules the preamble's sample period. The preamble is used only if it agrees and has
    /// more digits.
    void findPeriod(const Span& span) {
        if (!layout_.nsInTimeUnit || span.time <= 0) {
            return;
        }
        const double ns = *layout_.nsInTimeUnit * span.time / static_cast<double>(span.rows - 1);
        const double stated = layout_.statedNs.value_or(0);
        const bool agrees = std::abs(stated - ns) <= ns * std::min(span.resolution / span.time, 0.01);
        ownTraits().sampleNs = wire::parseNumber<double>(fmt::format("{:.7g}", agrees ? stated : ns));
    }

    [[nodiscard]] std::optional<std::int64_t> eventNumber() const {
        return layout_.events.size() == 1 ? wire::parseNumber<std::int64_t>(cells_[layout_.events.front().place])
                                          : std::nullopt;
    }

    [[nodiscard]] std::string_view timeCell(const std::vector<std::string>& cells) const {
        return layout_.time ? std::string_view(cells[layout_.time->place]) : "";
    }

    [[nodiscard]] double numberIn(const Column& column) const {
        const std::string_view cell = cells_[column.place];
        const std::optional<double> plain = parseScopeCell(cell);
        if (const auto own = plain ? std::nullopt : parseNumberAndUnit(cell);
            own && column.unit && own->unit.base == column.unit->base) {
            return column.factor * (own->unit.factor / column.unit->factor) *
                   rows_.requireNumber(own->number, withoutUnit(cell), column.place, layout_.decimalCommas);
        }
        return column.factor * rows_.requireNumber(plain, cell, column.place, layout_.decimalCommas);
    }

    static std::string describe(const Column& column) {
        return column.name.empty() ? fmt::format("column {}", column.place + 1)
                                   : fmt::format("the column '{:.40}'", column.name);
    }

    RowReader rows_;
    ScopeLayout layout_;
    std::vector<std::string> cells_;  ///< the cells of the row that was read, and not yet used
    std::vector<std::string> lastCells_;
    bool hasRow_ = false;
    double time_ = 0;
    std::vector<Trace> traces_;
    std::uint64_t records_ = 0;
    Span first_;
    double jumpBefore_ = 0;
};

}  // namespace

std::unique_ptr<WaveformFile> tryScopeTable(const WaveformSource& source) {
    auto file = std::make_unique<ScopeTable>(source);
    return file->findStart() ? std::move(file) : nullptr;
}

}  // namespace beambench::db
