// A commissioning procedure's progress, and each channel's verdict.

#include "gui/procedure_controls.hpp"

namespace beambench::gui {
namespace {

class ProceduresView final : public View {
public:
    explicit ProceduresView(Session& session)
        : session_(session), controls_(new ProcedureControls(session, ProcedureControls::Offers::Tests)) {
        auto* column = new QVBoxLayout(this);
        column->addWidget(controls_);
        column->addWidget(table_, 1);
    }

    // Runs the procedure twice, so that the Records view has two sets to compare.
    bool prepare(const bench::Snapshot& now) override {
        if (now.procedureIsRunning() || demonstrated_++ == 2) {
            return !now.procedureIsRunning();
        }
        controls_->names()->setCurrentText("pedestal");
        session_.send(bench::StartProcedure{session_.request.setup, "pedestal"});
        return false;
    }

    void record(const bench::Snapshot& now) override {
        if (const bench::ProcedureStatus* status = controls_->record(now)) {
            table_->display(status->channels);
        }
    }

    void draw(const bench::Snapshot& /*now*/) override {}

private:
    Session& session_;
    ProcedureControls* controls_;
    TableView* table_ =
        new TableView("verdicts", "Each channel's verdict, its verdict in each step, and what failed");
    int demonstrated_ = 0;
};

const bool proceduresIsRegistered = registerView<ProceduresView>(Workspace::Commission, 10, "Procedures");

}  // namespace
}  // namespace beambench::gui
