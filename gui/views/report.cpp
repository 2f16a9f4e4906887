// A procedure's report, without a browser.

#include <QDesktopServices>
#include <utility>

#include "gui/inquiry.hpp"
#include "gui/page_view.hpp"

namespace beambench::gui {
namespace {

class ReportView final : public View {
public:
    explicit ReportView(Session& session) : session_(session), reading_(session, "report", message_) {
        message_->tell("Open a procedure's report from Records, or from Commission or Scan once it has ended.");
        browse_->setEnabled(false);
        QHBoxLayout* row = rowOf({message_, browse_});
        row->setStretchFactor(message_, 1);
        auto* column = new QVBoxLayout(this);
        column->addLayout(row);
        column->addWidget(page_, 1);
    }

    void record(const bench::Snapshot& now) override {
        if (session_.reportRun == 0 && isDemonstration_ && now.procedure) {
            session_.reportRun = now.procedure->run;
            isDemonstration_ = false;
        }
    }

    void demonstrate() override { isDemonstration_ = true; }

    void draw(const bench::Snapshot& now) override {
        if (const std::uint32_t run = std::exchange(session_.reportRun, 0); run != 0) {
            reading_.ask(bench::ReadReport{run});
        }
        if (const bench::Reply* reply = reading_.take(now)) {
            page_->showReport(text(reply->content));
            file_ = text(reply->note);
            browse_->setEnabled(reply->error.empty() && now.attachedTo.empty());
        }
    }

private:
    Session& session_;
    Message* message_ = new Message("report_message");
    QPushButton* browse_ =
        button("browse_report", "Open in a browser", "Show this report in your web browser, to print it", [this] {
            if (!QDesktopServices::openUrl(QUrl::fromLocalFile(file_))) {
                message_->warn("No browser could open " + file_);
            }
        });
    PageView* page_ = new PageView("report_page", "A procedure's report");
    Inquiry reading_;
    QString file_;
    bool isDemonstration_ = false;
};

const bool reportIsRegistered = registerView<ReportView>(Workspace::Records, 30, "Report");

}  // namespace
}  // namespace beambench::gui
