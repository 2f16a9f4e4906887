#include "boards/vck190/kernels/tile.hpp"

#include <cmath>
#include <limits>

namespace beambench::vck190 {
namespace {

void note(bool isWrite) {
    core().transfers.push_back({core().vectorOps, isWrite});
}

template <class T>
T take(std::deque<T>* from) {
    if (from->empty()) {
        throw Starved();
    }
    note(false);
    const T value = from->front();
    from->pop_front();
    return value;
}

}  // namespace

Core& core() {
    thread_local Core own;
    return own;
}

Vector mac(const Vector& sum, const Vector& x, std::uint32_t xs, const Vector& z, std::uint32_t zs,
           std::uint32_t negated) {
    Core& own = core();
    ++own.vectorOps;
    Vector a;
    Vector b;
    for (unsigned lane = 0; lane < a.size(); ++lane) {
        a[lane] = sameBits<float>(sameBits<std::uint32_t>(x[xs >> (4 * lane) & 7U]) ^ (negated >> lane << 31));
        b[lane] = z[zs >> (4 * lane) & 7U];
    }
    const float least = own.arithmetic.flushesSubnormals ? std::numeric_limits<float>::min() : 0;
    const auto flushed = [least](float value) { return std::abs(value) < least ? 0 : value; };
    Vector result;
    if (own.arithmetic.fused) {
        for (unsigned lane = 0; lane < a.size(); ++lane) {
            result[lane] = flushed(std::fma(a[lane], b[lane], sum[lane]));
        }
    } else {
        for (unsigned lane = 0; lane < a.size(); ++lane) {
            result[lane] = flushed(sum[lane] + flushed(a[lane] * b[lane]));
        }
    }
    return result;
}

Vector mul(const Vector& x, std::uint32_t xs, const Vector& z, std::uint32_t zs, std::uint32_t negated) {
    return mac({}, x, xs, z, zs, negated);
}

Vector add(const Vector& sum, const Vector& x, std::uint32_t xs, std::uint32_t negated) {
    return mac(sum, x, xs, {1}, only(0), negated);
}

float inverse(float value) {
    return 1 / value;
}

float root(float value) {
    return std::sqrt(value);
}

Vector readBeat(CascadeIn* in) {
    return take(in);
}

void writeBeat(CascadeOut* out, const Vector& beat) {
    note(true);
    out->push_back(beat);
}

std::uint32_t readWord(PacketIn* in, bool& last) {
    const StreamWord word = take(in);
    last = word.last;
    return word.data;
}

void beginPacket(PacketOut* out) {
    writeWord(out, out->header, false);
}

void writeWord(PacketOut* out, std::uint32_t word, bool last) {
    note(true);
    out->words.push_back({word, last});
}

}  // namespace beambench::vck190
