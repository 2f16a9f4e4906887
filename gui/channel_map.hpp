#pragma once

#include <set>

#include "gui/view.hpp"

namespace beambench::gui {

/// The crystals in their places. A click picks one, and a right click masks it from the next run on.
class ChannelMap final : public QWidget {
public:
    enum class Quantity : std::uint8_t { Rate, Height, Pedestal, Noise };

    explicit ChannelMap(Session& session);

    void setQuantity(Quantity quantity);
    void draw(const bench::RunStatus& run);
    void clear();
    [[nodiscard]] QRectF cellOf(std::size_t channel) const;

private:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    [[nodiscard]] double valueOf(std::size_t channel) const;
    void toggleMask(std::uint32_t channel);

    Session& session_;
    Quantity quantity_ = Quantity::Rate;
    wire::ChannelMap map_;
    std::vector<bench::ChannelStatus> channels_;
    QRect crystals_;
    std::int64_t runStarted_ = 0;
    std::set<std::uint32_t> toggled_;  ///< since this run began
};

}  // namespace beambench::gui
