// The stage and the bias supplies, beside a scan.

#include <QMessageBox>
#include <utility>

#include "bench/settings/instrument_settings.hpp"
#include "gui/bias_controls.hpp"

namespace beambench::gui {
namespace {

using StageAction = bench::DriveStage::Action;

class StageView final : public View {
public:
    explicit StageView(Session& session)
        : session_(session),
          bias_(new BiasControls(session, "scan_", true)),
          moving_(session, "stage", message_),
          stopping_(session, "stage_stop", message_) {
        mm_->setRange(-bench::AxisSettings::kFarthestMm, bench::AxisSettings::kFarthestMm);
        mm_->setDecimals(3);
        mm_->setSuffix(" mm");
        auto* controls = new QVBoxLayout(stage_);
        controls->setContentsMargins(0, 0, 0, 0);
        controls->addLayout(rowOf({axis_, mm_}));
        controls->addLayout(rowOf({button("move_to", "Move to", "Move the axis to this position",
                                          [this] { drive(StageAction::MoveTo); }),
                                   button("move_by", "Move by", "Move the axis this far from where it is",
                                          [this] { drive(StageAction::MoveBy); })}));
        controls->addLayout(
            rowOf({button("home", "Home", "Drive the axis to its reference mark, wherever its limits are",
                          [this] { home(); }),
                   button("stop_stage", "Stop", "Stop all axes now, whoever moves them", [this] {
                       moving_.cancel();
                       stopping_.ask(bench::DriveStage{StageAction::Stop});
                   })}));
        auto* column = new QVBoxLayout(this);
        column->addWidget(bias_);
        column->addWidget(heading("Stage"));
        column->addWidget(stage_);
        column->addWidget(noStage_);
        column->addWidget(message_);
        column->addWidget(readings_, 1);
        setMinimumWidth(290);
        setMaximumWidth(330);
    }

    [[nodiscard]] bool standsBeside() const override { return true; }

    void draw(const bench::Snapshot& now) override {
        constexpr int kPeriodMs = 250;
        bias_->draw(now);
        std::ignore = moving_.take(now);
        std::ignore = stopping_.take(now);
        if (std::exchange(revision_, session_.settings.revision()) != session_.settings.revision()) {
            listAxes();
        }
        if (drawn_.isValid() && !drawn_.hasExpired(kPeriodMs)) {
            return;
        }
        drawn_.start();
        bench::Table table{{"reading", "value", "age"}};
        const QDateTime time = benchTimeOf(now);
        for (const db::Reading& reading : session_.readings.all(time)) {
            table.rows.push_back({reading.name, QString::number(reading.value, 'f', 3).toStdString(),
                                  ageOf(reading, time).toStdString()});
        }
        readings_->display(table);
    }

private:
    void listAxes() {
        const QString chosen = axis_->currentText();
        axis_->clear();
        for (const auto& [name, own] : session_.settings.values().sections.named<bench::AxisSettings>()) {
            if (!own.isMovedByHand()) {
                axis_->addItem(text(name));
            }
        }
        axis_->setCurrentText(chosen);
        stage_->setVisible(axis_->count() > 0);
        noStage_->setVisible(axis_->count() == 0);
    }

    void drive(StageAction action) {
        if (moving_.isWaiting()) {
            return message_->warn("The stage is still moving.");
        }
        message_->tell("moving…");
        moving_.ask(bench::DriveStage{action, axis_->currentText().toStdString(), mm_->value()});
    }

    void home() {
        if (QMessageBox::question(this, "beambench",
                                  "Homing may take the axis over its whole travel. Is the way free?") ==
            QMessageBox::Yes) {
            drive(StageAction::Home);
        }
    }

    Session& session_;
    BiasControls* bias_;
    QWidget* stage_ = new QWidget;
    QComboBox* axis_ = explained(named<QComboBox>("axis"), "The axis to move");
    QDoubleSpinBox* mm_ =
        explained(named<QDoubleSpinBox>("stage_mm"), "The position to move to, or the distance to move by");
    QLabel* noStage_ =
        paragraph("no_stage", "To move a stage from here, describe each axis in a section such as [stage.x].");
    Message* message_ = new Message("stage_message");
    TableView* readings_ =
        new TableView("latest_readings", "The latest reading of each supply, axis and thermometer");
    Inquiry moving_;
    Inquiry stopping_;
    std::uint64_t revision_ = 0;
    QElapsedTimer drawn_;
};

const bool stageIsRegistered = registerView<StageView>(Workspace::Scan, 20, "Stage and supplies");

}  // namespace
}  // namespace beambench::gui
