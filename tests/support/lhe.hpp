#pragma once

#include <fmt/core.h>

#include <string>

#include "support/amplitude_fixture.hpp"

namespace beambench::test {

struct LheLine {
    int id;
    int status;
    int mother;
    std::size_t momentum;  ///< its place among the event's momenta
};

inline std::string lheEvent(const Collisions& event, double alphaS, const std::vector<LheLine>& lines) {
    std::string text = fmt::format("<event n='1'>\n {} 1 1.0 173 0.0075 {}\n", lines.size(), alphaS);
    for (const LheLine& line : lines) {
        const Momentum& p = event.momenta.at(line.momentum);
        text += fmt::format("{:5} {} {} 0 501 502 {:+.17E} {:+.17E} {:+.17E} {:.17E} 0.0 0. 9.\n", line.id,
                            line.status, line.mother, p.x, p.y, p.z, p.e);
    }
    return text + "</event>\n";
}

/// Events 0, 2 and 4 are each process's first generated event, with its particles out of order. The others come
/// from quarks, and through a Higgs boson.
inline std::string mixedLhe() {
    std::string text =
        "<?xml version='1.0'?>\n<LesHouchesEvents version=\"3.0\">\n<!-- <event> -->\n"
        "<header>\nif a < b, an <event> follows\n</header>\n<init>\n2212 2212\n</init>\n<eventgroup>\n";
    const auto add = [&](amplitude::Process process, double alphaS, const std::vector<LheLine>& lines) {
        text += lheEvent(draw({.process = process}, 1), alphaS, lines);
    };
    using enum amplitude::Process;
    add(GgTtg, 0.1, {{21, -1, 0, 1}, {21, -1, 0, 0}, {21, 1, 1, 4}, {-6, 1, 1, 3}, {6, 1, 1, 2}});
    add(GgTt, 0.1, {{2, -1, 0, 0}, {-2, -1, 0, 1}, {6, 1, 1, 2}, {-6, 1, 1, 3}});
    add(GgTt, -1, {{21, -1, 0, 0}, {21, -1, 0, 1}, {6, 2, 1, 2}, {24, 1, 3, 0}, {21, 1, 3, 0}, {-6, 1, 1, 3}});
    add(GgTt, 0.1, {{21, -1, 0, 0}, {21, -1, 0, 1}, {25, 2, 1, 0}, {6, 1, 3, 2}, {-6, 1, 3, 3}});
    add(GgTtgg, 0.13, {{21, 1, 0, 5}, {21, -1, 0, 0}, {-6, 1, 2, 3}, {21, -1, 0, 1}, {21, 1, 2, 4}, {6, 1, 2, 2}});
    return text + "</eventgroup>\n</LesHouchesEvents>\n";
}

}  // namespace beambench::test
