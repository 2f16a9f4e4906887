#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QProgressBar>

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// Chooses, starts and signs off a procedure, and shows its progress and its verdict.
class ProcedureControls final : public QWidget {
public:
    enum class Offers : std::uint8_t { Tests, Scans };

    /// The object names of the scans' widgets begin with "scan_". `complete` may change the request before it is
    /// sent, or throw InputError.
    ProcedureControls(Session& session, Offers offers, std::function<void(bench::StartProcedure&)> complete = {});

    /// Has an item for each procedure, whose data are its description.
    [[nodiscard]] QComboBox* names() const { return name_; }
    /// What the chosen procedure sweeps, as lines for --sweep. Empty unless it comes with the bench.
    [[nodiscard]] QString sweeps() const { return name_->currentData(Qt::UserRole + 1).toString(); }
    /// Call it for every snapshot. Returns the procedure's status if that is new, and otherwise null.
    const bench::ProcedureStatus* record(const bench::Snapshot& now);

private:
    void offer(const bench::Table& shipped);
    void start();
    void display(const bench::ProcedureStatus& status);

    Session& session_;
    Offers offers_;
    std::function<void(bench::StartProcedure&)> complete_;
    QString prefix_;
    QComboBox* name_;
    QLineEdit* channels_;
    QLineEdit* signer_;
    QCheckBox* resume_;
    QCheckBox* prompts_;
    QPushButton* start_;
    QPushButton* abort_;
    QPushButton* report_;
    QPushButton* sign_;
    QProgressBar* progress_;
    Message* meaning_;
    Message* message_;
    Inquiry shipped_;
    Inquiry signing_;
    bool hasShipped_ = false;
    bool isBlockedByRun_ = false;
    std::shared_ptr<const bench::ProcedureStatus> shown_;
};

}  // namespace beambench::gui
