#include "engine/amplitude/plan.hpp"

namespace beambench::amplitude {
namespace {

template <unsigned Gluons>
const Plan& madeOnce() {
    // A constant here would make the compiler work out the plan, which is slow.
    unsigned gluons = Gluons;  // NOLINT(misc-const-correctness)
    static const Plan plan{Dictionary(gluons)};
    return plan;
}

}  // namespace

const Plan& planOf(unsigned gluons) {
    return std::array{madeOnce<2>, madeOnce<3>, madeOnce<4>, madeOnce<5>}.at(gluons - 2)();
}

}  // namespace beambench::amplitude
