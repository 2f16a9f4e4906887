#pragma once

// Stand-ins for as much of AMD's headers as boards/vck190 uses. They let its Vitis side compile and run here, and
// refuse what AMD's are known to refuse. Those in aie_api/ follow AMD's published headers of Vitis 2024.2. The
// others follow the manuals. They are not Vitis, and prove nothing of it.

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
struct accfloat {};

struct input_pktstream {
    std::deque<std::pair<std::int32_t, bool>> words;
};
struct output_pktstream {
    std::deque<std::pair<std::int32_t, bool>> words;
};

// Only aie_api/aie_adf.hpp can read and write these.
template <class T>
struct input_cascade {
    std::deque<std::array<float, 8>> beats;
};
template <class T>
struct output_cascade {
    std::deque<std::array<float, 8>> beats;
};

inline std::int32_t readincr(input_pktstream* in, bool& last) {
    const auto word = in->words.at(0);
    in->words.pop_front();
    last = word.second;
    return word.first;
}
inline void writeincr(output_pktstream* out, std::int32_t word, bool last) {
    out->words.emplace_back(word, last);
}
inline std::uint32_t getPacketid(output_pktstream* /*out*/, int /*index*/) {
    return 1;
}
inline void writeHeader(output_pktstream* out, unsigned /*type*/, std::uint32_t id) {
    writeincr(out, static_cast<std::int32_t>(id), false);
}

namespace adf {

struct Node {
    std::string name;
    double ratio = 0;
    int stack = 0;
    std::pair<int, int> tile{-1, -1};
    std::map<const Node*, bool> next;  ///< true for a cascade
};

/// Every node that was created.
inline std::deque<Node>& nodes() {
    static std::deque<Node> all;
    return all;
}

template <class Own, std::size_t Inputs, std::size_t Outputs>
struct Part {
    Node* node = nullptr;
    std::array<Node*, Inputs> in{};
    std::array<Node*, Outputs> out{};

    static Own make(const std::string& name) {
        Own own;
        own.node = &nodes().emplace_back();
        own.node->name = name;
        own.in.fill(own.node);
        own.out.fill(own.node);
        return own;
    }
};

struct kernel : Part<kernel, 1, 1> {
    template <class In, class Out>
    static kernel create(void (* /*function*/)(In*, Out*)) {
        return make("");
    }
};

enum plio_type { plio_32_bits };
template <std::size_t Inputs, std::size_t Outputs>
struct Plio : Part<Plio<Inputs, Outputs>, Inputs, Outputs> {
    static Plio create(const std::string& name, plio_type /*width*/, const std::string& /*file*/) {
        return Plio::make(name);
    }
};
using input_plio = Plio<0, 1>;
using output_plio = Plio<1, 0>;

template <std::size_t Inputs, std::size_t Outputs>
struct Switch : Part<Switch<Inputs, Outputs>, Inputs, Outputs> {
    static Switch create() { return Switch::make("switch"); }
};
template <std::size_t Ways>
using pktsplit = Switch<1, Ways>;
template <std::size_t Ways>
using pktmerge = Switch<Ways, 1>;

struct pktstream {};
struct cascade {};
struct ratio {};

template <class Kind>
void connect(Node* from, const Node* to) {
    from->next[to] = std::is_same_v<Kind, cascade>;
}
inline std::string& source(kernel& k) {
    return k.node->name;
}
template <class Kind>
double& runtime(kernel& k) {
    return k.node->ratio;
}
inline int& stack_size(kernel& k) {
    return k.node->stack;
}
template <class Kind>
std::pair<int, int>& location(kernel& k) {
    return k.node->tile;
}
inline std::pair<int, int> tile(int column, int row) {
    return {column, row};
}

struct graph {
    void init();
    void run(int iterations);
    void end();
};

}  // namespace adf
// NOLINTEND(readability-identifier-naming)
