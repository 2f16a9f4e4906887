#pragma once

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// Makes an energy scale from two lines of a spectrum, as `calib energy` does.
class EnergyPanel final : public QWidget {
public:
    /// `stored` gets the channel once its scale is in the database.
    EnergyPanel(Session& session, Message* message, std::function<void(const QString& channel)> stored);

    /// Says which spectrum is shown, and of which run. `file` is empty while that run goes on.
    void follow(const bench::HistogramSettings& spectrum, const std::filesystem::path& file);
    /// The user has clicked on a line there.
    void mark(double place);
    void record(const bench::Snapshot& now);

private:
    void store();

    Message* message_;
    std::function<void(const QString&)> stored_;
    Inquiry calibrating_;
    std::array<QLineEdit*, 2> places_{};
    std::array<QLineEdit*, 2> energies_{};
    std::size_t next_ = 0;  ///< the line that the next click marks
    bench::HistogramSettings spectrum_;
    std::filesystem::path file_;
    QString channel_;
};

}  // namespace beambench::gui
