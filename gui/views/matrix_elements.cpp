// Matrix elements on each backend, side by side, and the VCK190's tiles.

#include "gui/engine_panel.hpp"

namespace beambench::gui {
namespace {

class MatrixElementsView final : public View {
public:
    explicit MatrixElementsView(Session& session)
        : engines_(session, "me", {Backend::Cpu, Backend::Cuda, Backend::Aie}, "event"),
          tileMap_(tiles_->addMap("% of the time")) {
        tileMap_->setDataRange({0, 100});
        tileMap_->data()->setSize(50, 8);
        tileMap_->data()->setRange({0, 49}, {0, 7});
        tileMap_->data()->fill(NAN);
        share_->addItems({"Busy", "Starved: waiting for input", "Blocked: waiting for room"});
        connect(share_, &QComboBox::currentIndexChanged, this, [this] { drawTiles(); });
        auto* grid = new QGridLayout(this);
        grid->addLayout(engines_.switches(), 0, 0, 1, 2);
        grid->addWidget(engines_.rates(), 1, 0);
        grid->addWidget(engines_.errors(), 1, 1);
        grid->addWidget(share_, 2, 0, Qt::AlignLeft);
        grid->addWidget(tiles_, 3, 0, 1, 2);
        grid->setRowStretch(1, 1);
        grid->setRowStretch(3, 1);
        drawTiles();
    }

    void demonstrate() override { engines_.startAll(); }
    void record(const bench::Snapshot& now) override { engines_.record(now); }

    void draw(const bench::Snapshot& now) override {
        for (const bench::EngineStatus* status : engines_.draw(now)) {
            if (!status->tiles.empty()) {
                loads_ = status->tiles;
                drawTiles();
            }
        }
    }

private:
    void drawTiles() {
        for (const bench::TileLoad& tile : loads_) {
            const double share = std::array{tile.busy, tile.starved, tile.blocked}.at(
                static_cast<std::size_t>(share_->currentIndex()));
            tileMap_->data()->setCell(static_cast<int>(tile.column), static_cast<int>(tile.row), 100 * share);
        }
        tiles_->setWholeRange({-0.5, 49.5});
        if (!loads_.empty()) {
            tiles_->refresh();
        }
    }

    EnginePanel engines_;
    Plot* tiles_ = new Plot("tiles", "The VCK190's tiles, modelled", "column", "row");
    QComboBox* share_ = explained(named<QComboBox>("tile_share"), "Which share of each tile's time the map shows");
    QCPColorMap* tileMap_;
    std::vector<bench::TileLoad> loads_;
};

const bool matrixElementsIsRegistered = registerWorkloadView<MatrixElementsView>(50, "Matrix elements", "me");

}  // namespace
}  // namespace beambench::gui
