// The workloads on a user's own files: events for matrix elements, a model and its input, or tracks.

#include <QCheckBox>
#include <QDir>
#include <QFormLayout>
#include <QTabWidget>

#include "gui/inquiry.hpp"

namespace beambench::gui {
namespace {

/// The form for one workload's files.
class FileJobForm final : public QWidget {
public:
    FileJobForm(Session& session, bench::WorkloadInfo workload)
        : workload_(std::move(workload)),
          message_(new Message(nameOf("files_message"))),
          table_(new TableView(nameOf("files_report"), "What the command for this workload reports")),
          out_(textField(nameOf("out"), {}, "The file to write the results to")),
          replaces_(explained(named<QCheckBox>(nameOf("replaces"), "replace it"),
                              "Write the results even if a file of that name exists")),
          computing_(session, workload_.name + "_files", message_) {
        auto* form = new QFormLayout;
        for (const std::string& input : workload_.inputs) {
            const QString name = nameOf(QString("input_%1").arg(inputs_.size() + 1));
            QLineEdit* field = inputs_.emplace_back(textField(
                name, {}, "The file to read. If the last of these must be several, put | between their names"));
            form->addRow(text(input),
                         rowOf({field, button(name + "_choose", "Choose…", "Choose this file", [this, field] {
                                    chooseFileToOpen(this, "Open", {},
                                                     [field](const QString& file) { field->setText(file); });
                                })}));
        }
        connect(inputs_.front(), &QLineEdit::textChanged, this, [this](const QString& file) {
            const QFileInfo first(file);
            out_->setText(
                first.dir().filePath(first.baseName() + '_' + text(workload_.name + workload_.outputEnding)));
        });
        form->addRow("The results", rowOf({out_, replaces_}));
        start_ = button(nameOf("compute"), "Compute",
                        "Run the workload on these files, with its settings from Take data, Settings",
                        [this] { compute(); });
        auto* column = new QVBoxLayout(this);
        column->addWidget(paragraph(nameOf("files_summary"), text(workload_.summary)));
        column->addLayout(form);
        QHBoxLayout* row = rowOf({start_, message_});
        row->setStretchFactor(message_, 1);
        column->addLayout(row);
        column->addWidget(table_, 1);
    }

    /// Returns whether the file's name is like those of the workload's files.
    bool take(const QString& file) {
        const auto endsIt = [&](const std::string& ending) {
            return file.endsWith(text(ending), Qt::CaseInsensitive);
        };
        const bool isOwn = std::ranges::any_of(workload_.endings, endsIt);
        if (isOwn) {
            inputs_.front()->setText(file);
        }
        return isOwn;
    }

    void record(const bench::Snapshot& now) {
        if (const bench::Reply* reply = computing_.take(now)) {
            table_->display(reply->table);
        }
        start_->setEnabled(!computing_.isWaiting());
    }

private:
    [[nodiscard]] QString nameOf(const QString& part) const { return text(workload_.name) + '_' + part; }

    void compute() {
        bench::ComputeFiles files{
            .workload = workload_.name, .out = out_->text().toStdString(), .replaces = replaces_->isChecked()};
        for (const QLineEdit* field : inputs_) {
            for (const QString& file : field->text().split('|', Qt::SkipEmptyParts)) {
                files.inputs.emplace_back(file.trimmed().toStdString());
            }
        }
        message_->tell("computing…");
        table_->display({});
        computing_.ask(files);
    }

    bench::WorkloadInfo workload_;
    Message* message_;
    TableView* table_;
    QList<QLineEdit*> inputs_;
    QLineEdit* out_;
    QCheckBox* replaces_;
    QPushButton* start_ = nullptr;
    Inquiry computing_;
};

class OwnFilesView final : public View {
public:
    explicit OwnFilesView(Session& session) : session_(session) { (new QVBoxLayout(this))->addWidget(tabs_); }

    void record(const bench::Snapshot& now) override {
        for (const bench::WorkloadInfo& workload : now.workloads) {
            if (!workload.inputs.empty() && !forms_.contains(workload.name)) {
                tabs_->addTab(forms_[workload.name] = new FileJobForm(session_, workload), text(workload.name));
                tabs_->setTabToolTip(tabs_->count() - 1, "<p>" + text(workload.summary).toHtmlEscaped());
            }
        }
        for (const auto& [name, form] : forms_) {
            form->record(now);
        }
    }

    void draw(const bench::Snapshot& /*now*/) override {}

    bool takeFile(const QString& file) override {
        const auto found = std::ranges::find_if(forms_, [&](const auto& own) { return own.second->take(file); });
        if (found != forms_.end()) {
            tabs_->setCurrentWidget(found->second);
        }
        return found != forms_.end();
    }

private:
    Session& session_;
    QTabWidget* tabs_ = named<QTabWidget>("own_files");
    std::map<std::string, FileJobForm*> forms_;
};

const bool ownFilesAreRegistered = registerView<OwnFilesView>(Workspace::Engines, 100, "Your files");

}  // namespace
}  // namespace beambench::gui
