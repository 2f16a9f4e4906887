// A table of the channels' labels, thresholds and gates, in which many can be changed at once.

#include <fmt/core.h>

#include <QComboBox>
#include <QHeaderView>
#include <QStyledItemDelegate>
#include <cmath>
#include <utility>

#include "gui/inquiry.hpp"

namespace beambench::gui {
namespace {

struct ChannelColumn {
    const char* key;  ///< in a section [channel.NAME]
    const char* title;
    const char* usual;  ///< the value that leaves it to the settings for all channels
};

constexpr std::array<ChannelColumn, 8> kChannelColumns{{{"label", "label", ""},
                                                        {"polarity", "polarity", "usual"},
                                                        {"threshold", "threshold", "-1"},
                                                        {"gate", "gate follows", "usual"},
                                                        {"presamples", "samples before", "-1"},
                                                        {"short_samples", "tail starts", "-1"},
                                                        {"postsamples", "samples after stretch", "-1"},
                                                        {"long_samples", "samples after peak", "-1"}}};
constexpr int kEditedColumns = std::ssize(kChannelColumns);

constexpr int kUsualValue = Qt::UserRole;

/// Shows the usual value in grey while a cell is empty. A setting with a few values is chosen from a list.
class SettingDelegate final : public QStyledItemDelegate {
public:
    SettingDelegate(QStringList choices, QObject* parent)
        : QStyledItemDelegate(parent), choices_(std::move(choices)) {}

    QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& option,
                          const QModelIndex& index) const override {
        if (choices_.isEmpty()) {
            return QStyledItemDelegate::createEditor(parent, option, index);
        }
        auto* box = new QComboBox(parent);
        box->addItems(choices_);
        return box;
    }

private:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        if (option->text.isEmpty()) {
            option->text = index.data(kUsualValue).toString();
            option->features |= QStyleOptionViewItem::HasDisplay;
            option->palette.setColor(QPalette::Text, option->palette.color(QPalette::Disabled, QPalette::Text));
        }
    }

    QStringList choices_;
};

/// What a channel has in each column if its own section says nothing. `found` are the settings of its run, which
/// may have taken its threshold from the noise.
QStringList usualValuesOf(const bench::RunStatus& run, std::uint32_t channel, const bench::Settings& settings,
                          const bench::Settings& found) {
    const bench::PeakChoices peaks = settings.sections.get<bench::PeakSettings>().usual;
    const bench::Settings::Calo& calo = settings.hasDefaultThreshold() ? found.calo : settings.calo;
    const double ofIslands = channel < calo.thresholds.size() ? calo.thresholds[channel] : calo.engine.threshold;
    const bool goesDown = channel < run.channels.size() && run.channels[channel].negative;
    const auto either = [](auto given, auto usual) {
        return given >= 0 ? QString::number(given) : QString::number(usual);
    };
    return {text(channelOf(run, channel).label),
            goesDown ? "negative" : "positive",
            either(peaks.threshold, ofIslands),
            QStringList{"stretch", "peak", "trigger"}.value(static_cast<int>(peaks.gate)),
            either(peaks.presamples, settings.calo.engine.presamples),
            QString::number(peaks.shortSamples),
            either(peaks.postsamples, settings.calo.engine.postsamples),
            QString::number(peaks.longSamples)};
}

class ChannelsView final : public View {
public:
    explicit ChannelsView(Session& session) : session_(session) {
        table_->setColumnCount(kEditedColumns + 3);
        bench::ChannelSettings example;
        const std::vector<bench::Field> fields = example.fields();
        for (int column = 0; const ChannelColumn& own : kChannelColumns) {
            const bench::Field& field = *std::ranges::find(fields, own.key, &bench::Field::key);
            QStringList names;
            if (const auto* choice = std::get_if<bench::Choice>(&field.target)) {
                std::ranges::transform(choice->names, std::back_inserter(names), text);
            }
            table_->setItemDelegateForColumn(column, new SettingDelegate(names, this));
            auto* title = new QTableWidgetItem(own.title);
            title->setToolTip("<p>" + text(field.meaning).toHtmlEscaped());
            table_->setHorizontalHeaderItem(column++, title);
        }
        for (int column = kEditedColumns; const char* title : {"pedestal", "noise (rms)", "hits in an event"}) {
            table_->setHorizontalHeaderItem(column++, new QTableWidgetItem(title));
        }
        table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
        table_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::Alignment(Qt::TextWordWrap));
        table_->horizontalHeader()->setMinimumHeight((2 * fontMetrics().height()) + 6);
        table_->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
        table_->setTabKeyNavigation(false);
        connect(table_, &QTableWidget::itemChanged, this, [this](const QTableWidgetItem* item) { edit(*item); });
        auto* column = new QVBoxLayout(this);
        column->addWidget(
            paragraph("channels_hint",
                      "Grey values are the usual ones. To change many channels at once, select their cells, "
                      "and then type or press F2. In a label, # stands for the channel's number."));
        column->addWidget(table_, 1);
        column->addWidget(message_);
    }

    [[nodiscard]] bool showsFiles() const override { return true; }
    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.hasWaveforms; }

    void draw(const bench::Snapshot& now) override {
        constexpr int kPeriodMs = 500;
        if (!now.run ||
            (drawn_.isValid() && drawn_.elapsed() < kPeriodMs && revision_ == session_.settings.revision())) {
            return;
        }
        drawn_.start();
        const bench::RunStatus& run = *now.run;
        std::vector<std::string> keys;
        for (std::uint32_t c = 0; c < run.header.map.size() && run.header.samples > 0; ++c) {
            keys.push_back(channelKeyOf(run, c));
        }
        const QSignalBlocker quiet(table_);
        const bool areOthers = std::exchange(keys_, keys) != keys;
        if (std::exchange(revision_, session_.settings.revision()) != session_.settings.revision() || areOthers) {
            message_->attempt([&] { drawSettings(run); });
        }
        if (std::exchange(runIdentity_, run.header.identity) != run.header.identity) {
            ofRun_ = settingsFrom(run.header.settings);
        }
        for (int row = 0; row < table_->rowCount() && row < std::ssize(run.channels); ++row) {
            for (int column = 0; const QString& usual : usualValuesOf(run, static_cast<std::uint32_t>(row),
                                                                      session_.settings.values(), ofRun_)) {
                itemAt(row, column++).setData(kUsualValue, usual);
            }
            const bench::ChannelStatus& own = run.channels[static_cast<std::size_t>(row)];
            for (int column = kEditedColumns; const double value : {own.pedestal, own.noise, own.hitsPerFill}) {
                QTableWidgetItem& item = itemAt(row, column++);
                item.setFlags(Qt::ItemIsEnabled);
                item.setText(std::isfinite(value) ? QString::number(value, 'g', 4) : QString());
            }
        }
    }

private:
    QTableWidgetItem& itemAt(int row, int column) {
        if (table_->item(row, column) == nullptr) {
            table_->setItem(row, column, new QTableWidgetItem);
        }
        return *table_->item(row, column);
    }

    void drawSettings(const bench::RunStatus& run) {
        const bench::Settings& settings = session_.settings.values();
        table_->setRowCount(static_cast<int>(keys_.size()));
        QStringList names;
        for (bench::ChannelSettings& own : bench::settingsOfChannels(
                 settings.sections.named<bench::ChannelSettings>(),
                 run.crates.empty() ? settings.crate.number : run.shownCrate, keys_.size())) {
            const auto row = static_cast<int>(names.size());
            names << "channel " + text(keys_[static_cast<std::size_t>(row)]);
            const std::vector<bench::Field> fields = own.fields();
            for (int column = 0; const ChannelColumn& each : kChannelColumns) {
                const QString value = text(assignmentOf(*std::ranges::find(fields, each.key, &bench::Field::key)))
                                          .section('=', 1)
                                          .remove('"');
                itemAt(row, column++).setText(value == each.usual ? "" : value);
            }
            itemAt(row, 0).setText(text(own.label));
        }
        table_->setVerticalHeaderLabels(names);
        table_->horizontalHeaderItem(2)->setText(QString("threshold (%1)").arg(unitOf(run, 0)));
    }

    void edit(const QTableWidgetItem& edited) {
        const ChannelColumn& column = kChannelColumns.at(static_cast<std::size_t>(edited.column()));
        std::vector<std::string> assignments;
        for (int row = 0; const std::string& key : keys_) {
            if (row == edited.row() || itemAt(row, edited.column()).isSelected()) {
                const QString value = edited.text().trimmed().replace('#', QString::number(row));
                const std::string written =
                    edited.column() == 0 ? bench::quotedText(value.toStdString()) : value.toStdString();
                assignments.push_back(
                    fmt::format("channel.{}.{}={}", key, column.key, value.isEmpty() ? column.usual : written));
            }
            ++row;
        }
        if (message_->attempt([&] { session_.settings.setForSource(assignments); })) {
            message_->tell({});
        }
        revision_ = 0;  // a refused value gives way to the one in force
    }

    Session& session_;
    QTableWidget* table_ = explained(named<QTableWidget>("channel_table"),
                                     "Each channel's own settings, and what the run has measured of it");
    Message* message_ = new Message("channels_message");
    std::vector<std::string> keys_;  ///< the names of the channels' sections
    std::uint64_t revision_ = 0;
    std::string runIdentity_;
    bench::Settings ofRun_;
    QElapsedTimer drawn_;
};

const bool channelsAreRegistered = registerView<ChannelsView>(Workspace::Look, 20, "Channels");

}  // namespace
}  // namespace beambench::gui
