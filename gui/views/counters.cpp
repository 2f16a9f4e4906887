// Every counter of the run, by name.

#include <QElapsedTimer>
#include <QVBoxLayout>

#include "bench/api/run_counters.hpp"
#include "gui/inquiry.hpp"

namespace beambench::gui {
namespace {

class CountersView final : public View {
public:
    explicit CountersView(Session& /*session*/) { (new QVBoxLayout(this))->addWidget(table_); }

    void draw(const bench::Snapshot& now) override {
        constexpr int kPeriodMs = 250;
        if (drawn_.isValid() && drawn_.elapsed() < kPeriodMs) {
            return;
        }
        drawn_.start();
        bench::Table table{{"counter", "value", "meaning"}};
        for (const bench::Counter& counter : now.run ? countersOf(*now.run) : std::vector<bench::Counter>()) {
            table.rows.push_back({counter.name, cellOf(counter), counter.help});
        }
        table_->display(table);
    }

private:
    TableView* table_ = new TableView("counters", "Every counter of the run, with the name that it has in JSON");
    QElapsedTimer drawn_;
};

const bool countersAreRegistered = registerView<CountersView>(Workspace::TakeData, 40, "Counters");

}  // namespace
}  // namespace beambench::gui
