#include "gui/channel_map.hpp"

#include <utility>

#include "gui/plot.hpp"

namespace beambench::gui {

using bench::ChannelHealth;

ChannelMap::ChannelMap(Session& session, Message* message)
    : session_(session),
      masksAsked_(session, "masks", message, {columnOf<std::string>("sensor"), columnOf<bool>("emulated")}) {
    setObjectName("map");
    setMinimumSize(280, 160);
    explained(this,
              "Click on a channel, or use the arrow keys, to pick it. Right-click or press M to mask or unmask it "
              "from the next run on");
    setFocusPolicy(Qt::StrongFocus);
}

void ChannelMap::setQuantity(Quantity quantity) {
    quantity_ = quantity;
    update();
}

void ChannelMap::draw(const bench::RunStatus& run) {
    const auto crate = std::ranges::find(run.header.crates, run.shownCrate, &db::CrateEntry::number);
    const bool isOneOfMany = crate != run.header.crates.end();
    map_ = isOneOfMany ? crate->map : run.header.map;
    constants_ = (isOneOfMany ? crate->constants : run.header.constants).channels;
    emulated_ = run.header.emulated;
    crystals_ = {};
    for (const wire::Cable& cable : map_) {
        crystals_ |= QRect(cable.x, cable.y, 1, 1);
    }
    channels_ = run.channels;
    update();
}

void ChannelMap::followMasks(const bench::Snapshot& now) {
    if (const bench::Reply* reply = masksAsked_.take(now); reply != nullptr && reply->error.empty()) {
        masks_.clear();
        for (const bench::Table::Row& row : reply->table.rows) {
            masks_.emplace(std::get<std::string>(reply->table.at(row, "sensor")),
                           std::get<bool>(reply->table.at(row, "emulated")));
        }
        update();
    }
    if (!channels_.empty() && masksAsked_.isDue(1000)) {
        masksAsked_.ask(bench::ChangeMask{});
    }
}

bool ChannelMap::isMasked(std::size_t channel) const {
    return channel < constants_.size() && masks_.contains({constants_[channel].sensor, emulated_});
}

void ChannelMap::clear() {
    channels_.clear();
    update();
}

QRectF ChannelMap::cellOf(std::size_t channel) const {
    const QSizeF size(width() / static_cast<double>(crystals_.width()),
                      height() / static_cast<double>(crystals_.height()));
    return {QPointF((map_.at(channel).x - crystals_.left()) * size.width(),
                    (crystals_.bottom() - map_.at(channel).y) * size.height()),
            size};
}

double ChannelMap::valueOf(std::size_t channel) const {
    const bench::ChannelStatus& own = channels_[channel];
    return std::array{own.hitsPerFill, own.meanHeight, own.pedestal, own.noise}.at(
        static_cast<std::size_t>(quantity_));
}

QString ChannelMap::labelOf(std::size_t channel) const {
    if (channel < constants_.size() && constants_[channel].masked != isMasked(channel)) {
        return isMasked(channel) ? "to mask" : "unmask";
    }
    const ChannelHealth health = channels_[channel].health;
    const double value = valueOf(channel);
    if (health != ChannelHealth::Ok || !std::isfinite(value)) {
        return std::array{"–", "masked", "absent", "dead", "hot", "drift"}.at(static_cast<std::size_t>(health));
    }
    return std::abs(value) < 1 ? QString::number(value, 'g', 2)
                               : QString::number(value, 'f', std::abs(value) < 100 ? 1 : 0);
}

void ChannelMap::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    if (channels_.empty()) {
        painter.drawText(rect(), Qt::AlignCenter, "Press Start, or drop a recording here.");
        return;
    }
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        least = std::fmin(least, valueOf(c));
        most = std::fmax(most, valueOf(c));
    }
    QCPColorGradient gradient = evenGradient();
    QFont small = font();
    small.setPixelSize(std::clamp(static_cast<int>(cellOf(0).height() / 3), 8, 14));
    painter.setFont(small);
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        const ChannelHealth health = channels_[c].health;
        const double value = valueOf(c);
        const bool known = health == ChannelHealth::Ok && std::isfinite(value);
        const double share = known && most > least ? (value - least) / (most - least) : 0;
        const QColor fill = known ? QColor(gradient.color(share, {0, 1}))
                                  : QColor(health > ChannelHealth::Masked ? 0xD55E00 : 0x555555);
        const QRectF cell = cellOf(c).adjusted(1, 1, -1, -1);
        painter.fillRect(cell, fill);
        painter.setPen(share > 0.55 ? Qt::black : Qt::white);

        painter.drawText(cell.adjusted(2, 0, 0, 0), Qt::AlignLeft | Qt::AlignTop, QString::number(c));
        painter.drawText(cell.adjusted(0, 0, -2, 0), Qt::AlignRight | Qt::AlignBottom, labelOf(c));
        if (c == session_.channel) {
            painter.setPen(QPen(QColor(0xCC79A7), 3));
            painter.drawRect(cell.adjusted(1, 1, -1, -1));
        }
    }
}

void ChannelMap::toggleMask(std::uint32_t channel) {
    if (channel < constants_.size()) {
        masksAsked_.ask(bench::ChangeMask{constants_[channel].sensor, emulated_, !isMasked(channel)});
    }
}

void ChannelMap::keyPressEvent(QKeyEvent* event) {
    const std::map<int, QPoint> steps{
        {Qt::Key_Left, {-1, 0}}, {Qt::Key_Right, {1, 0}}, {Qt::Key_Up, {0, 1}}, {Qt::Key_Down, {0, -1}}};
    if (event->key() == Qt::Key_M) {
        return toggleMask(session_.channel);
    }
    if (!steps.contains(event->key()) || session_.channel >= channels_.size()) {
        return QWidget::keyPressEvent(event);
    }
    const auto placeOf = [](const wire::Cable& cable) { return QPoint(cable.x, cable.y); };
    const auto next =
        std::ranges::find(map_, placeOf(map_.at(session_.channel)) + steps.at(event->key()), placeOf);
    if (next != map_.end()) {
        session_.pick(static_cast<std::uint32_t>(next - map_.begin()), session_.others);
        update();
    }
}

void ChannelMap::mousePressEvent(QMouseEvent* event) {
    for (std::uint32_t c = 0; c < channels_.size(); ++c) {
        if (!cellOf(c).contains(event->position())) {
            continue;
        }
        if (event->button() == Qt::RightButton) {
            toggleMask(c);
        } else {
            session_.pick(c, session_.others);
        }
        update();
        return;
    }
}

}  // namespace beambench::gui
