// The crate's boards and their registers, and the commands for an emulated crate.

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <utility>

#include "gui/inquiry.hpp"
#include "gui/settings_form.hpp"

namespace beambench::gui {
namespace {

class CrateView final : public View {
public:
    explicit CrateView(Session& session)
        : form_(new SettingsForm(session, "emulated.", {"beam", "emulator"})),
          boardsAsked_(session, "boards", message_, {columnOf<std::int64_t>("slot")}),
          registersAsked_(session, "registers", message_, {columnOf<std::string>("register")}),
          emulator_(session, "emulator", told_) {
        chip_->addItems({"master chip", "channel chip 0", "channel chip 1", "channel chip 2", "channel chip 3",
                         "channel chip 4"});
        connect(chip_, &QComboBox::activated, this, [this] { access(); });
        connect(boards_, &TableView::itemSelectionChanged, this, [this] { access(); });
        connect(value_, &QLineEdit::returnPressed, this, [this] { write(); });
        connect(beam_, &QCheckBox::clicked, this,
                [this](bool on) { emulator_.ask(bench::TellEmulator{on ? "beam 1" : "beam 0"}); });
        beam_->setChecked(true);
        fault_->setEditable(true);
        explained(fault_,
                  "The fault to put into the next fill. The number after the colon is the slot, the bytes of "
                  "garbage, or the seconds of the stall");
        fault_->addItems({"bad_crc:1", "missing_board:1", "bad_checksum:1", "wrong_trigger:1", "skip_trigger",
                          "garbage:1001", "stall:3", "drop_link", "latched_error:1", "unlocked:1", "link_down",
                          "no_fibre"});
        const auto inject = [this] {
            emulator_.ask(bench::TellEmulator{"fault " + fault_->currentText().toStdString()});
        };

        auto* left = new QVBoxLayout;
        left->addLayout(rowOf({heading("Boards"), nullptr,
                               button("read_crate", "Read again",
                                      "Ask the crate for its boards and registers again", [this] { read(); })}));
        left->addWidget(boards_, 1);
        left->addLayout(rowOf({heading("The emulator"), beam_, nullptr, fault_,
                               button("inject", "Inject into the next fill",
                                      "Make the emulator give the next fill this fault", inject)}));
        left->addWidget(told_);
        left->addWidget(form_, 1);
        auto* right = new QVBoxLayout;
        right->addLayout(rowOf(
            {title_, chip_, value_,
             button("write", "Write", "Write this value to the selected register. That is refused during a run",
                    [this] { write(); })}));
        right->addWidget(registers_, 1);
        right->addWidget(message_);
        auto* both = new QHBoxLayout(this);
        both->addLayout(left, 1);
        both->addLayout(right, 1);
    }

    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.hasCrate; }

    void record(const bench::Snapshot& now) override {
        if (now.state == bench::State::Configuring) {
            beam_->setChecked(true);
        }
        std::ignore = emulator_.take(now);
    }

    void draw(const bench::Snapshot& now) override {
        form_->draw();
        const bool settled = now.state != bench::State::Configuring && !now.procedureIsRunning();
        if (settled && std::exchange(readIn_, now.state) != now.state) {
            read();
        }
        if (const bench::Reply* reply = boardsAsked_.take(now)) {
            boards_->display(reply->table);
            if (boards_->selectedItems().isEmpty()) {
                boards_->selectRow(1);
            } else {
                access();
            }
        }
        if (const bench::Reply* reply = registersAsked_.take(now);
            reply != nullptr && (reply->error.empty() || !wrote_)) {
            registers_->display(reply->table);
        }
    }

private:
    void read() { boardsAsked_.ask(bench::ListBoards{}); }

    void access(const std::string& name = {}, const std::string& value = {}) {
        const std::vector slots = boards_->selected<std::int64_t>("slot");
        if (slots.empty()) {
            return;
        }
        bench::Chip chip{static_cast<unsigned>(slots.front())};
        chip_->setEnabled(chip.slot != 0);
        if (chip.slot != 0 && chip_->currentIndex() > 0) {
            chip.channel = chip_->currentIndex() - 1;
        }
        title_->setText(chip.slot == 0 ? "Registers of the AMC13"
                                       : QString("Registers of slot %1").arg(chip.slot));
        wrote_ = !name.empty();
        registersAsked_.ask(bench::AccessRegisters{chip, name, value});
    }

    void write() {
        const std::vector names = registers_->selected<std::string>("register");
        if (names.empty() || registersAsked_.isWaiting()) {
            message_->warn("Select a register first.");
            return;
        }
        message_->tell({});
        access(names.front(), value_->text().trimmed().toStdString());
    }

    TableView* boards_ = new TableView("boards", "The crate's boards. Choose one to see its registers");
    TableView* registers_ = new TableView("registers", "The registers of the chosen board and chip");
    QLabel* title_ = heading("Registers");
    QComboBox* chip_ = explained(named<QComboBox>("chip"), "The board's chip whose registers are shown");
    QLineEdit* value_ =
        textField("register_value", "the selected register's new value", "A number, in decimal or as 0x…");
    Message* message_ = new Message("crate_message");
    QCheckBox* beam_ =
        explained(named<QCheckBox>("beam", "beam on"), "Switch the beam of the run's emulator on or off");
    QComboBox* fault_ = named<QComboBox>("fault");
    Message* told_ = new Message("emulator_message");
    SettingsForm* form_;
    Inquiry boardsAsked_;
    Inquiry registersAsked_;
    Inquiry emulator_;
    std::optional<bench::State> readIn_;
    bool wrote_ = false;
};

const bool crateIsRegistered = registerView<CrateView>(Workspace::Commission, 20, "Crate");

}  // namespace
}  // namespace beambench::gui
