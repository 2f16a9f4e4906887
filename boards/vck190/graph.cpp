// The top of the design for the AI Engine compiler. main() is only for its simulators.

#include "boards/vck190/graph.hpp"

// The compiler finds the graph as a global, and XRT by that global's name.
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
#ifdef BEAMBENCH_ONE_PIPELINE
beambench::vck190::Pipelines<1, 1> ggttg;
#else
beambench::vck190::Pipelines<beambench::vck190::kGroups, beambench::vck190::kRows> ggttg;
#endif
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

int main() {
    ggttg.init();
    ggttg.run(beambench::vck190::kSimulatedPoints);
    ggttg.end();
    return 0;
}
