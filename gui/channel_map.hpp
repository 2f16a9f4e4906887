#pragma once

#include <set>

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// The crystals in their places. A click picks one, and a right click masks it from the next run on.
class ChannelMap final : public QWidget {
public:
    enum class Quantity : std::uint8_t { Rate, Height, Pedestal, Noise };

    /// `message` shows the error if a mask cannot be changed.
    ChannelMap(Session& session, Message* message);

    void setQuantity(Quantity quantity);
    void draw(const bench::RunStatus& run);
    void clear();
    /// Keeps up with the bench's masks, which other windows may change too.
    void followMasks(const bench::Snapshot& now);
    /// Whether the bench masks the channel in later runs.
    [[nodiscard]] bool isMasked(std::size_t channel) const;
    [[nodiscard]] QRectF cellOf(std::size_t channel) const;

private:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    [[nodiscard]] double valueOf(std::size_t channel) const;
    [[nodiscard]] QString labelOf(std::size_t channel) const;
    void toggleMask(std::uint32_t channel);

    Session& session_;
    Quantity quantity_ = Quantity::Rate;
    wire::ChannelMap map_;
    std::vector<bench::ChannelStatus> channels_;
    QRect crystals_;
    std::vector<db::ChannelConstants> constants_;  ///< of the crate that is shown
    bool emulated_ = false;
    Inquiry masksAsked_;
    std::set<std::pair<std::string, bool>> masks_;  ///< sensors, and whether they are emulated
};

}  // namespace beambench::gui
