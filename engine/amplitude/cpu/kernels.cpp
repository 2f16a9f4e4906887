#include "engine/amplitude/cpu/kernels.hpp"

#include <algorithm>

#include "engine/amplitude/recursion.hpp"

// Each instruction set takes long to compile, and these have no better floating-point arithmetic than older ones.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)

// The templates are compiled for no particular instruction set, so they use wide vectors only if they are all
// inlined. Only GCC's optimiser does that, and with a sanitizer it would take hours.
#if defined(__OPTIMIZE__) && !defined(__clang__) && !defined(BEAMBENCH_SANITIZED)
#define BEAMBENCH_FLATTENED __attribute__((flatten, noinline))
#else
#define BEAMBENCH_FLATTENED
#define HWY_COMPILE_ONLY_STATIC 1
#endif

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/amplitude/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace beambench::amplitude::cpu::HWY_NAMESPACE {
namespace {

// These are the compiler's own vectors, not Highway's, because their operators work in templates that are compiled
// for no particular instruction set.
constexpr std::size_t kBytes = HWY_TARGET == HWY_AVX3 ? 64 : (HWY_TARGET == HWY_AVX2 ? 32 : 16);

template <class Number, std::size_t Count>
struct Packed {
    using Type __attribute__((vector_size(Count * sizeof(Number)))) = Number;
};

template <class Number>
struct Lanes {
    static constexpr std::size_t kCount = kBytes / sizeof(Number);
    using Real = typename Packed<Number, kCount>::Type;
    using Wide = typename Packed<double, kCount>::Type;

    static Real narrow(const Wide& wide) { return __builtin_convertvector(wide, Real); }

    static Wide sign(const Wide& wide) {
        using Bits = typename Packed<std::uint64_t, kCount>::Type;
        constexpr std::uint64_t kSign = 1ULL << 63;
        constexpr std::uint64_t kOne = 0x3FFULL << 52;
        return reinterpret_cast<Wide>((reinterpret_cast<Bits>(wide) & kSign) | kOne);
    }
};

template <class Number, unsigned Gluons>
BEAMBENCH_FLATTENED std::size_t evaluateAs(const Task& task) {
    using Own = Lanes<Number>;
    constexpr std::size_t kParticles = Gluons + 2;
    const auto walk = [&] {
        if constexpr (Gluons <= kMaxUnrolledGluons) {
            return UnrolledWalk<Gluons>();
        } else {
            return LoopedWalk<Alone>(planOf(Gluons));
        }
    }();
    std::size_t unstable = 0;
    for (std::size_t first = 0; first < task.chosen.size(); first += Own::kCount) {
        const std::size_t count = std::min(Own::kCount, task.chosen.size() - first);
        std::array<Cartesian<typename Own::Wide>, kParticles> events;
        for (std::size_t lane = 0; lane < Own::kCount; ++lane) {
            const Momentum* event =
                &task.events.momenta[task.chosen[first + std::min(lane, count - 1)] * kParticles];
            for (std::size_t p = 0; p < kParticles; ++p) {
                events[p].e[lane] = event[p].e;
                events[p].x[lane] = event[p].x;
                events[p].y[lane] = event[p].y;
                events[p].z[lane] = event[p].z;
            }
        }
        const typename Own::Wide faults = faultsOf<Own>(events, task.model.topMassSquared);
        const Square<typename Own::Real> square = squareOf<Own, Gluons>(walk, events, task.model);
        for (std::size_t lane = 0; lane < count; ++lane) {
            const std::uint32_t index = task.chosen[first + lane];
            if constexpr (std::is_same_v<Number, float>) {
                if (!isStable(square.sum[lane], square.condition[lane])) {
                    task.unstable[unstable++] = index;
                    continue;
                }
            }
            const bool physical = faults[lane] == 0 &&
                                  hasPositiveEnergies(task.events.momenta.subspan(index * kParticles, kParticles));
            task.me2[index] = resultOf<Gluons>(square.sum[lane], square.condition[lane], physical,
                                               task.events.alphaS[index], task.model);
        }
    }
    return unstable;
}

template <class Number>
std::size_t evaluateIn(const Task& task) {
    return std::array{evaluateAs<Number, 2>, evaluateAs<Number, 3>, evaluateAs<Number, 4>, evaluateAs<Number, 5>}
        .at(static_cast<std::size_t>(task.process))(task);
}

std::size_t evaluate(const Task& task) {
    return task.precision == Precision::F32 ? evaluateIn<float>(task) : evaluateIn<double>(task);
}

const char* target() {
    return HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 ? "128-bit vectors" : hwy::TargetName(HWY_TARGET);
}

}  // namespace
}  // namespace beambench::amplitude::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beambench::amplitude::cpu {

HWY_EXPORT(evaluate);
HWY_EXPORT(target);

std::size_t evaluate(const Task& task) {
    return HWY_DYNAMIC_DISPATCH(evaluate)(task);
}

std::string instructionSet() {
    return HWY_DYNAMIC_DISPATCH(target)();
}

}  // namespace beambench::amplitude::cpu
#endif
