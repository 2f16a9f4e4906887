#pragma once

#include <QComboBox>

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// Chooses an earlier run, and counts a histogram in it for comparison.
class EarlierRun final : public QComboBox {
public:
    EarlierRun(Session& session, Message* message);

    /// `section` is that of the histogram that is shown. Returns whether histogram() has changed.
    bool follow(const bench::Snapshot& now, bench::HistogramSettings section);
    /// Null while there is none.
    [[nodiscard]] const bench::Histogram* histogram() const {
        return counted_ && !counted_->defined.empty() ? &counted_->defined.front() : nullptr;
    }

private:
    void list(const bench::Table& runs);

    Inquiry listing_;
    Inquiry counting_;
    std::pair<QString, bench::HistogramSettings> asked_;
    std::shared_ptr<const bench::RunHistograms> counted_;
};

}  // namespace beambench::gui
