// A scan: its definition, and its result as it grows.

#include <QPlainTextEdit>

#include "beambench/errors.hpp"
#include "gui/procedure_controls.hpp"
#include "gui/scan_form.hpp"
#include "gui/scan_panel.hpp"

namespace beambench::gui {
namespace {

constexpr const char* kOwnScan = "your own scan";

class ScanView final : public View {
public:
    explicit ScanView(Session& session)
        : session_(session),
          controls_(new ProcedureControls(session, ProcedureControls::Offers::Scans,
                                          [this](bench::StartProcedure& request) { complete(request); })),
          panel_(new ScanPanel(session)) {
        connect(controls_->names(), &QComboBox::currentTextChanged, this, [this] { showChoice(); });
        controls_->names()->addItem(
            kOwnScan, "It is saved as a file in the folder of runs, which `beambench procedure` takes too.");
        auto* column = new QVBoxLayout(this);
        column->addWidget(controls_);
        column->addWidget(form_);
        column->addWidget(sweeps_);
        column->addWidget(panel_, 1);
        sweeps_->setFixedHeight((2 * fontMetrics().lineSpacing()) + 14);
        sweeps_->setTabChangesFocus(true);
    }

    void record(const bench::Snapshot& now) override {
        isAttached_ = !now.attachedTo.empty();
        if (const bench::ProcedureStatus* status = controls_->record(now)) {
            panel_->display(*status);
        }
    }

    void draw(const bench::Snapshot& /*now*/) override {}

private:
    void showChoice() {
        form_->setHidden(controls_->names()->currentText() != kOwnScan);
        sweeps_->setPlainText(controls_->sweeps().trimmed());
        sweeps_->setHidden(controls_->sweeps().isEmpty());
    }

    void complete(bench::StartProcedure& request) const {
        if (request.name == kOwnScan && isAttached_) {
            throw InputError("An attached window can start only the scans that come with the bench.");
        }
        if (request.name == kOwnScan) {
            request.name = form_->write(session_.request.setup.out).string();
        }
        const QStringList shipped = controls_->sweeps().split('\n');
        for (QString line : sweeps_->toPlainText().split('\n')) {
            if (!line.remove(' ').isEmpty() && !shipped.contains(line)) {
                request.sweeps.push_back(line.toStdString());
            }
        }
    }

    Session& session_;
    ScanForm* form_ = new ScanForm;
    QPlainTextEdit* sweeps_ =
        explained(named<QPlainTextEdit>("scan_sweeps"),
                  "The values that the scan goes through, with a line for each setting. You can change them");
    ProcedureControls* controls_;
    ScanPanel* panel_;
    bool isAttached_ = false;
};

const bool scanIsRegistered = registerView<ScanView>(Workspace::Scan, 10, "Scan");

}  // namespace
}  // namespace beambench::gui
